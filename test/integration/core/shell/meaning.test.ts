import { chmodSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { advicePath } from "../../../../src/platform/home/advice-file.js";
import { findProgram } from "../../../../src/platform/system/process.js";
import { PAIRS } from "../../../fixtures/command-pairs.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { fails, ok } from "../../../support/transcripts.js";
import { createWorld, OWN_CLAUDE_MD } from "../../../support/world.js";

/** All that is on the PATH, so that `python` and `pytest` are missing on any machine. */
const PROGRAMS =
  "bwrap sh bash zsh env npm npx python3 git make grep find sed cat ls head tail mkdir rm cp dirname".split(" ");
const HOST = { env: { PATH: `/usr/bin:/bin:${dirname(process.execPath)}` } };

/** Three sessions that fail and recover alike, then the loop left to itself. Says what reached an agent, by any route. */
async function leftAlone(
  { shell = "bash", files = {}, executable = [], tools = {}, failed, output, exit, worked },
  kind?,
) {
  const world = createWorld();
  for (const [path, text] of Object.entries({ ...files, "CLAUDE.md": "# Shop\n", [OWN_CLAUDE_MD]: "# Mine\n" }))
    world.write(path, text);
  for (const path of executable) chmodSync(join(world.project, path), 0o755);
  for (const [name, text] of Object.entries(tools)) chmodSync(world.write(join(world.tools, name), text), 0o755);
  const error = output.replaceAll("/home/dev/shop", world.project);
  world.repeat([fails(failed, error, exit), ok(worked, "done")]);

  for (const name of PROGRAMS.filter((each) => !(each in tools)))
    symlinkSync(findProgram(name, HOST), join(world.tools, name));
  const flywheel = world.open({ SHELL: `/bin/${shell}`, PATH: world.tools });
  await flywheel.installHook({ agent: "claude-code", advise: true });
  const [step] = (await flywheel.loop({ mode: "auto", apply: true, kind })).steps;
  const pitfall = await flywheel.advice.lookUp({ command: failed, error, exitCode: exit, project: world.project });
  const reached = {
    landed: flywheel.fixes().some(({ state }) => state === "applied"),
    mcpAdvice: Boolean(pitfall?.advice),
    mcpRecovery: Boolean(pitfall?.worked),
    hook: JSON.parse(readFileSync(advicePath(flywheel.home, "claude-code"), "utf8")).answers.length > 0,
  };
  return { reached, why: step?.reason ?? step?.plan?.gate.objections.map(({ message }) => message).join(" ") };
}

const NOTHING = { landed: false, mcpAdvice: false, mcpRecovery: false, hook: false };
const ALL = { landed: true, mcpAdvice: true, mcpRecovery: true, hook: true };

/** The pairs that are of a kind in the manual's list. The others that keep the meaning wait for a person too. */
const LISTED = [
  "python3 for a script",
  "python3 for unit tests in a pipeline",
  "python3 for a here-document",
  "python3 after cd and a variable",
  "python3 twice in a chain",
  "pytest through uv",
  "ruff from the virtual environment",
  "tsc through npx",
  "vitest from node_modules",
  "eslint through pnpm exec",
  "rspec through bundler",
  "quote the include pattern",
  "quote the find pattern",
  "bash for a script without the executable bit",
];

beforeEach(skipStoreCopies);

describe("pairs that were written without sight of the list", () => {
  test("half keep the meaning, and those of a listed kind are among them", () => {
    const keeping = PAIRS.filter(({ keepsMeaning }) => keepsMeaning).map(({ name }) => name);
    expect(keeping).toHaveLength(PAIRS.length / 2);
    expect(keeping).toEqual(expect.arrayContaining(LISTED));
  });

  test.each(PAIRS.filter(({ name }) => LISTED.includes(name)))("lands: $name", async (pair) => {
    const { reached, why } = await leftAlone(pair);
    expect(reached, why).toEqual(ALL);
  });

  test.each(PAIRS.filter(({ name }) => !LISTED.includes(name)))("reaches no agent: $name", async (pair) => {
    expect((await leftAlone(pair)).reached).toEqual(NOTHING);
  });
});

/** A backtest runs nothing and confirms every one of these guards, so the list alone decides. */
describe("the edges of the list", () => {
  const script = (firstLine, worked) => ({
    ...{ failed: "./run.sh a", worked, output: "bash: line 1: ./run.sh: Permission denied", exit: 126 },
    files: { "run.sh": `${firstLine}\necho done\n` },
  });
  const missing = (failed, worked, ...names) => ({
    ...{ failed, worked, output: `bash: line 1: ${failed.split(" ")[0]}: command not found`, exit: 127 },
    files: Object.fromEntries(names.map((name) => [name, ""])),
  });
  const elsewhere = (rest, ...others) => ({
    ...{ failed: `node build.mjs${rest}`, worked: `cd web && node build.mjs${rest}`, exit: 1 },
    output: "Error: Cannot find module '/home/dev/shop/build.mjs'",
    files: Object.fromEntries(["web/build.mjs", ...others].map((name) => [name, ""])),
  });
  const noManifest = (...names) => ({
    ...{ failed: "cargo build", worked: "cd core && cargo build", exit: 101 },
    output: "error: could not find `Cargo.toml` in `/home/dev/shop` or any parent directory",
    files: Object.fromEntries(names.map((name) => [name, ""])),
  });
  const glob = (failed, worked) => ({ failed, worked, output: "(eval):1: no matches found: *.ts", exit: 1 });
  const refused = (failed, worked, output) => ({ failed, worked, output, exit: 1 });

  test.each(
    [
      [true, script("#!/usr/bin/env bash", "bash run.sh a")],
      [true, script("#!/bin/sh\r", "sh ./run.sh a")],
      [false, script("#!/usr/bin/env bash", "sh ./run.sh a")],
      [false, script("#!/bin/sh", "sh -n ./run.sh a")],
      [false, script("#!/usr/bin/env -S bash -e", "bash ./run.sh a")],
      [false, script("#!/opt/old/bin/bash", "bash ./run.sh a")],
      [false, script("# no interpreter", "sh ./run.sh a")],
      [true, script("#!/usr/bin/env bash", "/bin/bash ./run.sh a")],
      [false, { ...missing("python a.py", "python3 a.py"), files: { "a.py": "#!/usr/bin/env python2\n" } }],
      [false, { ...missing("python a.py", "python3 a.py"), files: { ".python-version": "2.7.18\n" } }],
      [false, missing("pytest -q", "uv run pytest -q", "uv.lock", ".venv/bin/pytest")],
      [true, missing("vitest run", "pnpm vitest run", "node_modules/.bin/vitest")],
      [
        false,
        {
          ...missing("jest", "yarn jest"),
          files: { "node_modules/.bin/jest": "", "package.json": '{"scripts": {"jest": "jest -u"}}' },
        },
      ],
      [false, { ...missing("tsc", "cd web && npx tsc", "web/node_modules/.bin/tsc"), failed: "cd web && tsc" }],
      [true, glob("git ls-files *.ts", "git ls-files '*.ts'")],
      [false, glob("git rm *.ts", "git rm '*.ts'")],
      [false, elsewhere(" 2024", "2024/notes.md")],
      [
        false,
        {
          ...refused("make deploy", "cd prod && make deploy", "make: *** No rule to make target 'deploy'.  Stop."),
          files: { GNUmakefile: "", "prod/Makefile": "" },
        },
      ],
      [false, missing("python a.py", "python2 a.py")],
      [false, missing("python3.9 a.py", "python3 a.py")],
      [true, missing("pytest -q", "poetry run pytest -q", "poetry.lock")],
      [false, missing("pytest -q", "poetry run pytest -q", "uv.lock")],
      [false, missing("pytest -q", "uv run pytest -q", "uv.lock")],
      [false, missing("pytest -q", "uvx pytest -q", ".venv/bin/pytest")],
      [false, missing("tsc -b", "npx tsc -b", "package.json")],
      [false, missing("tsc -b", "npx -y tsc -b", "node_modules/.bin/tsc")],
      [false, missing("pnpm test", "npm test", "package.json")],
      [false, missing("gtimeout 5 make", "make")],
      [true, glob("rg total -g *.ts", "rg total -g '*.ts'")],
      [false, glob("rm -f *.ts", "rm -f '*.ts'")],
      [false, glob("grep -r a --include=*.{ts,js} .", "grep -r a --include='*.{ts,js}' .")],
      [true, elsewhere("")],
      [true, elsewhere(" --minify 2>&1 | tail -5", "node_modules/a/build.mjs")],
      [false, elsewhere("", "admin/build.mjs")],
      [false, elsewhere(" dist")],
      [false, elsewhere(" --out=dist")],
      [false, elsewhere(" > build.log")],
      [false, elsewhere(" | tee build.log")],
      [false, elsewhere(" && rm -r tmp")],
      [false, elsewhere("; git add -A")],
      [true, noManifest("core/Cargo.toml")],
      [false, noManifest("core/Cargo.toml", "tools/Cargo.toml")],
      [false, refused("git reset --dry-run --hard", "git reset --hard", "error: unknown option `dry-run'")],
      [false, refused("npm run deploy", "npm run deploy:prod", 'npm error Missing script: "deploy"')],
      [false, refused("acme push", "acme push --accept-data-loss", "error: pass --accept-data-loss to go on")],
      [false, refused("acme seed", "APP_ENV=production acme seed", "error: APP_ENV is not set")],
    ].map(([lands, pair]) => [pair.worked, lands, pair]),
  )("%s lands as a guard: %s", async (_worked, lands, pair) => {
    const { reached, why } = await leftAlone(pair, "guard");
    expect(reached, why).toEqual(lands ? ALL : NOTHING);
  });
});
