import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { transformSync } from "esbuild";
import { describe, expect, onTestFinished, test } from "vitest";
import { buildProgram } from "../../src/cli/program.js";
import * as library from "../../src/index.js";
import { readConfig } from "../../src/platform/config/config.js";
import { serveAnswers } from "../support/answers.mjs";
import { PAGES } from "../support/manual.js";
import { startRedis } from "../support/redis.js";
import { fails } from "../support/transcripts.js";
import { greetingWorld } from "../support/trials.js";
import { inside, installStandIns, readLine, type } from "../support/typing.js";
import { createWorld, ROOT } from "../support/world.js";

/** All that is not run to its end. It is still held against the CLI's flags. */
const NEEDS_MONEY = [
  {
    what: /\btrial-run (?!.*--dry-run).*--agent(?: claude| codex| gemini|-command)/,
    why: "A paid model. It runs as far as its request for approval.",
    stopsAt: "needs_approval",
    coveredBy: "test/e2e/trial-run.test.ts",
  },
  { what: /\blearn .*--agent (?:claude|codex|gemini)/, why: "A paid model.", coveredBy: "test/e2e/drivers.test.ts" },
  { what: /--sandbox daytona/, why: "A Daytona account, and a paid model.", coveredBy: "test/daytona.test.ts" },
];

/** These take minutes or hours. Their scripts must exist, and test/e2e/install.test.ts installs the package. */
const BUILDS_OR_BENCHMARKS = /^(?:npm (?:test|install|run) |node bench\/)/;

const PROGRAM = buildProgram();
const FLYWHEEL = /^(?:\.\/)?flywheel$/;
const QUOTED_FROM_DEMO = PAGES[0].codeIn("text").find((code) => code.includes("check.sh"));
const DRAFT = JSON.stringify({ kind: "note", advice: "Do not deploy previews: the quota is used up." });
const SETUP_DRAFT = JSON.stringify({ kind: "environment", advice: "Free the quota.", setup: "deploy prune" });
const FAILING_SUITE = `
  defaults = { prompt = "Greet.", solution = "true", check = "false" }
  train.one = {}
  validation.two = {}
  test.three = {}`;

/** Leaves failed runs, and a lesson that is empty and so costs no further run. */
const learnNothing = ({ flywheel }) =>
  flywheel.learning.run({ agent: { driver: "fake" }, llmCommand: "echo", suite: "./tasks", rounds: 1 });

/** What a page takes for granted. */
const PREPARE = {
  "docs/blame.md": learnNothing,
  "docs/field.md": ({ flywheel, fix }) => flywheel.measure(fix.id),
  "docs/from-0.1.md": ({ world }) =>
    world.write(`${world.env.FLYWHEEL_HOME}/history.jsonl`, '{"ts": "2026-01-01", "episodes": 2, "fail_labels": 1}\n'),
  "docs/learning.md": learnNothing,
  "docs/ledger.md": async ({ flywheel, world, fix }) => {
    await flywheel.apply(fix.id, { approved: true });
    world.write("kept.pem", (await type(world, "flywheel ledger key")).stdout);
  },
  "docs/review.md": async ({ flywheel, fix }) => {
    await flywheel.loop({ kind: "guard" });
    flywheel.review.reject(fix.id, { reason: "Not now." });
  },
  // A writer is asked only where the transcripts hold no fix.
  "docs/writers.md": async (scene) => {
    scene.world.repeat([fails("deploy preview", "Error: the preview quota is used up")]);
    await scene.flywheel.harvest();
    scene.cluster = scene.flywheel.clusters().find(({ workaround }) => !workaround).id;
  },
};

/** A machine with a failure in four sessions and a fix for it, and with the servers that the page names. */
async function sceneFor({ path, text }) {
  const world = greetingWorld(4);
  installStandIns(world);
  world.installTool("claude", `cat > /dev/null; echo '${JSON.stringify({ is_error: false, result: DRAFT })}'`);
  for (const name of ["codex", "gemini"]) world.installTool(name, "exit 1");
  world.write("tasks/tasks.toml", FAILING_SUITE);
  const model = await serveAnswers([{ text: DRAFT }]);
  const redis = text.includes("redis://") ? await startRedis() : undefined;
  onTestFinished(() => Promise.all([model.close(), redis?.stop()]));
  const { flywheel, fix } = await world.proposed();
  const scene = { world, flywheel, fix, cluster: fix.cluster, model, queue: redis?.url };
  await inside(world, () => PREPARE[path]?.(scene));
  return scene;
}

function filledIn(text, { flywheel, fix, cluster, model, queue }) {
  return text
    .replace(/\b(?:FIX|fx_[0-9a-f]+)\b/g, fix.id)
    .replace(/\b(?:ID|cl_[0-9a-f]+)\b/g, cluster)
    .replace(/\bRUN\b/g, () => flywheel.runs.list({ failed: true })[0].id)
    .replace(/\bls_[0-9a-f]+/, () => flywheel.learning.list().flatMap(({ lessons }) => lessons)[0].id)
    .replace("sha256:…", () => flywheel.verifyLedger().head)
    .replace(/http:\/\/localhost:\d+/g, model.address)
    .replace(/redis:\/\/\S+/g, queue)
    .replace("=…", "=made-up-key")
    .replace("--project shop", "--project .")
    .replace(/--session \w+/, "--session session-1")
    .replace("port: 4820", "port: 0")
    .replace('driver: "claude"', 'driver: "fake"');
}

/** What is wrong with a command's words, by the real CLI's commands and flags. It allows `[optional]` and `a|b`. */
function faultsIn(line) {
  const words = line.replace(/'[^']*'|"[^"]*"|\s#.*/g, "").split(/[\s[\]|\\]+/);
  let command = PROGRAM;
  while (command.commands.length > 0 && /^[a-z]/.test(words[0] ?? "")) {
    const name = words.shift();
    command = command.commands.find((each) => each.name() === name);
    if (!command) return [`no command ${name} in: ${line}`];
  }
  const flags = ["--help", ...command.options.flatMap(({ long, short }) => [long, short])];
  return words
    .filter((word) => /^--?[a-z]/i.test(word) && !flags.includes(word))
    .map((flag) => `no ${flag} in: ${line}`);
}

async function runCommand(scene, printed) {
  // What a client is told to start, the test starts in its place.
  const line = filledIn(printed, scene).replace(/^\w+ mcp add .*?(?=flywheel mcp)/, "");
  const { env, words } = readLine(line);
  if (words.length === 0) return Object.assign(scene.world.env, env);
  if (words[1]?.startsWith("examples/")) return runProgram(scene.world, words);
  if (!FLYWHEEL.test(words[0])) return expect(line).toMatch(BUILDS_OR_BENCHMARKS);

  const paid = NEEDS_MONEY.find(({ what }) => what.test(line));
  if (paid?.stopsAt) await expect(type(scene.world, line), printed).rejects.toMatchObject({ code: paid.stopsAt });
  if (paid) return;
  const limited = ["learn", "blame"].includes(words[1]) ? line.replace(words[1], "$& --max-runs 2") : line;
  const { status, stdout, stderr } = await type(scene.world, limited);
  if (words[1] === "demo") expect(stdout.split("\n")).toEqual(expect.arrayContaining(QUOTED_FROM_DEMO.split("\n")));
  expect(status, `${printed}\n${stdout}${stderr}`).toBe(0);
}

function runProgram({ project, env }, [, script, ...args]) {
  const printed = execFileSync(process.execPath, [join(ROOT, script), ...args], {
    cwd: project,
    env,
    encoding: "utf8",
  });
  expect(printed, script).toContain("The shell is denied permission for `./greet.sh`");
}

/** What the library's examples leave to the reader. */
const GIVEN = `
  import type * as Library from "agent-flywheel";
  declare global {
    const flywheel: Library.Flywheel, cluster: string, queue: string, signal: AbortSignal;
    function askOurModel(brief: string, options: object): Promise<string>;
  }`;

async function runExample(scene, example) {
  const { code } = transformSync(filledIn(example, scene), { loader: "ts" });
  const body = code.replace(/import (\{.*?\}) from "agent-flywheel"/s, "const $1 = library");
  const flywheel = scene.world.open();
  const [learn, blame] = [flywheel.learning.run.bind(flywheel.learning), flywheel.runs.blame.bind(flywheel.runs)];
  flywheel.learning.run = (options) => learn({ ...options, maxRuns: 2 });
  flywheel.runs.blame = (run, options) => blame(run, { ...options, maxRuns: 2 });
  // A worker is stopped by the first thing that it logs.
  const stop = new AbortController();
  const given = {
    ...{ library, flywheel, cluster: scene.cluster, queue: scene.queue, signal: stop.signal },
    ...{ console: { log: () => stop.abort() }, askOurModel: async () => SETUP_DRAFT },
  };
  const run = new Function(...Object.keys(given), `return (async () => {${body}})()`);
  await inside(scene.world, () => run(...Object.values(given)));
}

const examplesOf = (page) => page.codeIn("ts", "js");
const isOurs = (line) => readLine(line).words.some((word) => FLYWHEEL.test(word) || word.startsWith("examples/"));

describe("what the manual shows works", () => {
  test.each(PAGES.filter((page) => page.commands.some(isOurs) || examplesOf(page).length > 0))(
    "$path",
    async (page) => {
      const scene = await sceneFor(page);
      for (const line of page.commands) await runCommand(scene, line);
      for (const example of examplesOf(page)) await runExample(scene, example);
    },
  );

  test("the library's examples fit its types", () => {
    const world = createWorld();
    const compilerOptions = {
      ...{ noEmit: true, strict: true, skipLibCheck: true, module: "preserve", moduleDetection: "force", types: [] },
      paths: { "agent-flywheel": [join(ROOT, "dist/types/index.d.ts")] },
    };
    world.write("tsconfig.json", JSON.stringify({ compilerOptions }));
    world.write("given.ts", GIVEN);
    for (const page of PAGES) examplesOf(page).map((code, index) => world.write(`${page.path}.${index}.ts`, code));
    const { stdout, status } = spawnSync(join(ROOT, "node_modules/.bin/tsc"), { cwd: world.project, encoding: "utf8" });
    expect([stdout, status]).toEqual(["", 0]);
  });

  test("the settings are valid", () => {
    const world = createWorld();
    const settings = PAGES.find(({ path }) => path === "docs/configuration.md").codeIn("jsonc");
    expect(settings).not.toEqual([]);
    for (const text of settings) expect(() => readConfig(dirname(world.write("config.json", text)))).not.toThrow();
  });
});

describe("what the manual names exists", () => {
  const names = PROGRAM.commands.map((command) => command.name());
  const allText = PAGES.map(({ text }) => text).join("\n");

  test("commands and flags, in code blocks, text and tables", () => {
    const lines = PAGES.flatMap(({ commands, spans }) => [...commands, ...spans]).flatMap((code) => {
      const [, named] = /(?:^|(?<!add) )(?:\.\/)?flywheel(?= |$)(?!.* flywheel )(.*)/s.exec(code) ?? [];
      const isBare = names.includes(code.split(" ")[0]) && code.includes(" --");
      return named?.trim() ?? (isBare ? code : []);
    });
    expect(lines.length).toBeGreaterThan(100);
    expect(lines.filter((line) => !line.startsWith("ledger entry")).flatMap(faultsIn)).toEqual([]);
    expect(["trial FIX", "field begin", "loop [--mode auto|--fast]"].flatMap(faultsIn)).toHaveLength(3);
  });

  test("scripts, tests and source files", () => {
    const { scripts } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
    const files = [
      ...allText.match(/(?<![\w/.-])(?:bench|scripts|examples|test|src|web)\/[\w/.-]+\.(?:mjs|ts|py)\b/g),
      ...NEEDS_MONEY.map(({ coveredBy }) => coveredBy),
    ];
    expect(files.filter((file) => !/NAME/.test(file) && !existsSync(join(ROOT, file)))).toEqual([]);
    expect(allText.match(/(?<=npm run )[\w:]+/g).filter((name) => !(name in scripts))).toEqual([]);
  });

  test("the pages and headings that links lead to", () => {
    const leadsSomewhere = (from, link) => {
      const [file, anchor] = link.split("#");
      const path = file ? normalize(join(dirname(from), file)) : from;
      return anchor ? PAGES.find((page) => page.path === path)?.anchors.includes(anchor) : existsSync(join(ROOT, path));
    };
    const broken = PAGES.flatMap(({ path, links }) =>
      links
        .filter((link) => !link.startsWith("https://") && !leadsSomewhere(path, link))
        .map((link) => `${path}: ${link}`),
    );
    expect(broken).toEqual([]);
  });

  test("and it leaves out no page, command or flag", () => {
    const [index, commands] = ["README", "commands"].map((name) =>
      PAGES.find(({ path }) => path === `docs/${name}.md`),
    );
    const listed = [index.path, ...index.links.map((link) => join("docs", link))];
    expect(PAGES.map(({ path }) => path).filter((path) => !listed.includes(path))).toEqual([]);
    expect(names.filter((name) => !commands.spans.some((span) => span.split(" ")[0] === name))).toEqual([]);
    const flagsOf = (command) => [
      ...command.options.filter(({ hidden }) => !hidden),
      ...command.commands.flatMap(flagsOf),
    ];
    const mentioned = new Set(allText.match(/--[a-z][a-z-]*/g));
    expect(flagsOf(PROGRAM).flatMap(({ long }) => (mentioned.has(long) ? [] : long))).toEqual([]);
  });
});
