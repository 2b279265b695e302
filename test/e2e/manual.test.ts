import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";
import { transformSync } from "esbuild";
import { describe, expect, onTestFinished, test } from "vitest";
import { renderCommandReference } from "../../scripts/command-reference.mjs";
import { buildProgram } from "../../src/cli/program.js";
import * as library from "../../src/index.js";
import { readConfig } from "../../src/platform/config/config.js";
import { serveAnswers } from "../support/answers.mjs";
import { installStandIns, readLine, runLine } from "../support/command-lines.js";
import { inside } from "../support/in-process.js";
import { PAGES } from "../support/manual.js";
import { startRedis } from "../support/redis.js";
import { commit } from "../support/trials.js";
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
  {
    what: /--sandbox daytona/,
    why: "A Daytona account, and a paid model.",
    coveredBy: "test/integration/platform/sandbox/daytona.test.ts",
  },
];

/** These build or change the machine. npm's scripts must exist, and test/e2e/install.test.ts installs the package. */
const NOT_RUN = /^(?:npm (?:test|install|run) |node bench\/|sudo )/;

const PROGRAM = buildProgram();
const FLYWHEEL = /^(?:\.\/)?flywheel$/;
const DRAFT = JSON.stringify({ kind: "note", advice: "Do not deploy previews: the quota is used up." });
const SETUP_DRAFT = JSON.stringify({ kind: "environment", advice: "Free the quota.", setup: "deploy prune" });
const FAILING_SUITE = `
  defaults = { prompt = "Greet.", solution = "true", check = "false" }
  train.one = {}
  validation.two = {}
  test.three = {}`;

const pageAt = (path) => PAGES.find((page) => page.path === path);

/** What a page takes for granted. */
const PREPARE = {
  // Failed runs, for `blame`. The lesson is empty, and so costs no further run.
  "docs/learning.md": ({ flywheel }) =>
    flywheel.learning.run({ agent: { driver: "fake" }, llmCommand: "echo", suite: "./tasks", rounds: 1 }),
  "docs/safety.md": ({ flywheel, fix }) => flywheel.review.reject(fix.id),
  "docs/setup.md": ({ world }) =>
    world.write(`${world.env.FLYWHEEL_HOME}/history.jsonl`, '{"ts": "2026-01-01", "episodes": 2, "fail_labels": 1}\n'),
  "docs/trials.md": ({ flywheel, fix }) => flywheel.measure(fix.id),
};

/** A machine with the project and the transcripts in samples/, on which the manual's output was made. */
function sampleWorld() {
  const world = createWorld();
  cpSync(join(ROOT, "samples/project"), world.project, { recursive: true });
  commit(world, "2026-01-01T00:00:00Z");
  for (const [client, folder] of Object.entries({ "claude-code": ".claude/projects/shop", codex: ".codex/sessions" })) {
    for (const name of readdirSync(join(ROOT, "samples", client))) {
      const transcript = readFileSync(join(ROOT, "samples", client, name), "utf8");
      world.write(join(world.home, folder, name), transcript.replaceAll("/sample/shop", world.project));
    }
  }
  return world;
}

/** That machine with the servers that the page names. Only the README starts without a fix for the top failure. */
async function sceneFor({ path, text }) {
  const world = sampleWorld();
  installStandIns(world);
  world.installTool("claude", `cat > /dev/null; echo '${JSON.stringify({ is_error: false, result: DRAFT })}'`);
  for (const name of ["codex", "gemini"]) world.installTool(name, "exit 1");
  world.write("tasks/tasks.toml", FAILING_SUITE);
  const model = await serveAnswers([{ text: DRAFT }]);
  const redis = text.includes("redis://") ? await startRedis() : undefined;
  onTestFinished(() => Promise.all([model.close(), redis?.stop()]));
  const { flywheel, fix } = path === "README.md" ? { flywheel: world.open() } : await world.proposed();
  const scene = { world, flywheel, fix, model, queue: redis?.url };
  await inside(world, () => PREPARE[path]?.(scene));
  return scene;
}

/** Puts this machine's ids and servers in for the manual's. A cluster's id is the same on every machine. */
function filledIn(text, { flywheel, fix, model, queue }) {
  return text
    .replace(/\b(?:FIX|fx_[0-9a-f]+)\b/g, () => fix.id)
    .replace(/\bRUN\b/g, () => flywheel.runs.list({ failed: true })[0].id)
    .replace("sha256:…", () => flywheel.verifyLedger().head)
    .replace(/http:\/\/localhost:\d+/g, model.address)
    .replace(/redis:\/\/\S+/g, queue)
    .replace("=…", "=made-up-key")
    .replace("--project shop", "--project .");
}

/** Output without what differs from one machine to the next. */
const comparable = (line, { project, home }) =>
  line
    .replaceAll(project, "/home/ann/shop")
    .replaceAll(home, "/home/ann")
    .replace(/\b(fx|tr)_[0-9a-f]+/g, "$1_…");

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

async function runCommand(scene, { line: printed, output }) {
  // What a client is told to start, the test starts in its place.
  const line = filledIn(printed, scene).replace(/^\w+ mcp add .*?(?=flywheel mcp)/, "");
  const { env, words } = readLine(line);
  if (words.length === 0) return Object.assign(scene.world.env, env);
  if (words[1]?.startsWith("examples/")) return runProgram(scene.world, words);
  if (!FLYWHEEL.test(words[0])) return expect(line).toMatch(NOT_RUN);

  const paid = NEEDS_MONEY.find(({ what }) => what.test(line));
  if (paid?.stopsAt) await expect(runLine(scene.world, line), printed).rejects.toMatchObject({ code: paid.stopsAt });
  if (paid) return;
  const runsAgent = ["learn", "blame", "trial-run"].includes(words[1]);
  const { status, stdout, stderr } = await runLine(
    scene.world,
    runsAgent ? line.replace(words[1], "$& --max-runs 2") : line,
  );
  expect(status, `${printed}\n${stdout}${stderr}`).toBe(0);
  const [shown, actual] = [output, stdout.split("\n")].map((lines) =>
    lines.map((each) => comparable(each, scene.world)),
  );
  expect(
    shown.filter((each) => !actual.includes(each)),
    `${printed}\n${stdout}`,
  ).toEqual([]);
}

function runProgram({ project, env }, [, script, ...args]) {
  const printed = execFileSync(process.execPath, [join(ROOT, script), ...args], {
    cwd: project,
    env,
    encoding: "utf8",
  });
  expect(printed, script).toContain("The shell is denied permission for `./scripts/check.sh`");
}

/** What the library's examples leave to the reader. */
const GIVEN = `
  import type * as Library from "agent-flywheel";
  declare global {
    const flywheel: Library.Flywheel, cluster: string;
    function askOurModel(brief: string, options: object): Promise<string>;
  }`;

async function runExample(scene, page, example) {
  const { code } = transformSync(filledIn(example, scene), { loader: "ts" });
  const body = code.replace(/import (\{.*?\}) from "agent-flywheel"/s, "const $1 = library");
  const given = {
    library,
    flywheel: scene.world.open(),
    cluster: scene.flywheel.clusters().find(({ workaround }) => !workaround).id,
    console: { log: (...words) => expect(page.text).toContain(words.join(" ")) },
    askOurModel: async () => SETUP_DRAFT,
  };
  const run = new Function(...Object.keys(given), `return (async () => {${body}})()`);
  await inside(scene.world, () => run(...Object.values(given)));
}

const examplesOf = (page) => page.codeIn("ts", "js");
const isOurs = ({ line }) => readLine(line).words.some((word) => FLYWHEEL.test(word) || word.startsWith("examples/"));

describe("what the manual shows works", () => {
  test.each(PAGES.filter((page) => page.commands.some(isOurs) || examplesOf(page).length > 0))(
    "$path",
    async (page) => {
      const scene = await sceneFor(page);
      for (const command of page.commands) await runCommand(scene, command);
      for (const example of examplesOf(page)) await runExample(scene, page, example);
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

  test("the suite is valid", async () => {
    const world = sampleWorld();
    const suite = world.write("tasks/tasks.toml", pageAt("docs/learning.md").codeIn("toml")[0]);
    const { flywheel, fix } = await world.proposed();
    const { tasks } = await flywheel.trials.plan({ fix: fix.id, suite });
    expect(tasks).toHaveLength(3);
  });

  test("the settings are valid", () => {
    const world = createWorld();
    const settings = pageAt("docs/reference.md").codeIn("jsonc");
    expect(settings).not.toEqual([]);
    for (const text of settings) expect(() => readConfig(dirname(world.write("config.json", text)))).not.toThrow();
  });
});

describe("what the manual names exists", () => {
  const names = PROGRAM.commands.map((command) => command.name());
  const allText = PAGES.map(({ text }) => text).join("\n");

  test("commands and flags, in code blocks, text and tables", () => {
    const lines = PAGES.flatMap(({ commands, spans }) => [...commands.map(({ line }) => line), ...spans]).flatMap(
      (code) => {
        const [, named] = /(?:^|(?<!add) )(?:\.\/)?flywheel(?= |$)(?!.* flywheel )(.*)/s.exec(code) ?? [];
        const isBare = names.includes(code.split(" ")[0]) && code.includes(" --");
        return named?.trim() ?? (isBare ? code : []);
      },
    );
    expect(lines.length).toBeGreaterThan(50);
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
      return anchor ? pageAt(path)?.anchors.includes(anchor) : existsSync(join(ROOT, path));
    };
    const broken = PAGES.flatMap(({ path, links }) =>
      links
        .filter((link) => !link.startsWith("https://") && !leadsSomewhere(path, link))
        .map((link) => `${path}: ${link}`),
    );
    expect(broken).toEqual([]);
  });

  test("the pages that messages and comments name", () => {
    const folders = ["src", "web", "bench", "suites", "examples", "scripts"];
    const found = execFileSync("grep", ["-rhoE", "docs/[a-z0-9.-]+\\.md", ...folders], { cwd: ROOT, encoding: "utf8" });
    expect(found.split("\n").filter((path) => path && !pageAt(path))).toEqual([]);
  });
});

describe("the manual is complete", () => {
  test("the README leads to every page", () => {
    const { path, links } = pageAt("README.md");
    expect(PAGES.map((page) => page.path).filter((each) => each !== path && !links.includes(each))).toEqual([]);
  });

  test("the reference of commands is current; `npm run docs` writes it again", () => {
    expect(pageAt("docs/commands.md").text).toBe(renderCommandReference(PROGRAM));
  });
});
