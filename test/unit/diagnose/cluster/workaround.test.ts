import { beforeEach, describe, expect, test } from "vitest";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { fails, ok, PYTHON_MISTAKE, prompt, tool } from "../../../support/transcripts.js";
import { createWorld } from "../../../support/world.js";

const [PYTHON_FAILS, PYTHON_WORKS] = PYTHON_MISTAKE;
const RED = fails("pytest", "1 failed in 0.1s");
const EDIT = tool("Edit", { file_path: "/app/a.py" });

async function diagnose(steps, times = 1) {
  const world = createWorld();
  world.repeat(steps, times);
  const flywheel = await world.harvested();
  return { flywheel, clusters: flywheel.clusters(), episodes: [...flywheel.episodes()] };
}

beforeEach(skipStoreCopies);

describe("what worked instead", () => {
  const missing = (command) => fails(command, `bash: ${command.split(" ")[0]}: command not found`, 127);

  test.each([
    [missing("python a.py"), "python3 b.py -v", "`python3 …` instead of `python …`"],
    [missing("pytest -x"), "uv run pytest -x", "`uv run pytest …` instead of `pytest …`"],
    [missing("pytest a.py"), "python3 -m pytest b.py -q", "`python3 -m pytest …` instead of `pytest …`"],
    [missing("pytest a.py"), ".venv/bin/pytest -q", "`.venv/bin/pytest …` instead of `pytest …`"],
    [
      missing("pytest a.py"),
      "source .venv/bin/activate && pytest -q",
      "`pytest …` after `source .venv/bin/activate`, in the same command",
    ],
    [missing("pnpm lint"), "npm run lint", "`npm run lint …` instead of `pnpm lint …`"],
    [
      fails("npm test", 'npm error Missing script: "test"'),
      "npm run test:unit",
      "`npm run test:unit …` instead of `npm test …`",
    ],
    [
      fails("npm run typecheck", 'npm error Missing script: "typecheck"'),
      "npm run type-check",
      "`npm run type-check …` instead of `npm run typecheck …`",
    ],
    [
      fails("git diff master --stat", "fatal: ambiguous argument 'master'", 128),
      "git diff main --stat",
      "`git diff main …` instead of `git diff master …`",
    ],
    [
      fails("pytest a.py -q", "E   ModuleNotFoundError: No module named 'app'", 2),
      "uv run pytest a.py -q",
      "`uv run pytest …` instead of `pytest …`",
    ],
    [
      fails("go test ./...", "pattern ./...: directory prefix . does not contain main module"),
      "cd be && go test ./...",
      "`go test …` from `be/`, not from the project's root",
    ],
    [fails("npm test", "sh: 1: vitest: not found", 127), "pnpm test", "`pnpm test …` instead of `npm test …`"],
    [missing("yarn build"), "pnpm build", "`pnpm …` instead of `yarn …`"],
    [missing("docker-compose up"), "docker compose up", "`docker compose …` instead of `docker-compose …`"],
    [missing("timeout 9 make"), "make", "the command without `timeout`"],
    [fails("wrap pnpm test", "error: unknown command 'pnpm'"), "pnpm test | tail", "`pnpm …` instead of `wrap pnpm …`"],
    [fails("npm lint", 'Unknown command: "lint"'), "npm run lint", "`npm run lint …` instead of `npm lint …`"],
    [
      fails("npm run test", 'npm error Missing script: "test"'),
      "npm run test:unit",
      "`npm run test:unit …` instead of `npm run test …`",
    ],
    [fails("acme sync", "error: pick a region"), "acme sync --region eu", "`acme sync …` with `--region eu`"],
    [fails("acme sync --fast a.db", "error: unknown flag: --fast"), "acme sync a.db", "`acme sync …` without `--fast`"],
    [fails("acme sync", "error: no cache"), "CACHE=/tmp/c acme sync", "`acme sync …` with `CACHE=/tmp/c` set"],
    [
      fails("cargo build", "error: could not find `Cargo.toml`"),
      "cd core && cargo build",
      "`cargo build …` from `core/`, not from the project's root",
    ],
  ])("%j then %j", async (failure, recovery, summary) => {
    const { clusters } = await diagnose([failure, ok("ls"), ok(recovery)], 2);
    expect(clusters[0].workaround).toMatchObject({ summary, sessions: 2, correction: expect.any(Object) });
  });

  test.each([
    [PYTHON_FAILS, "cat app.py"],
    [PYTHON_FAILS, "git add app.py"],
    [PYTHON_FAILS, "python3 --version"],
    [missing("pytest"), "pip install pytest"],
    [missing("pytest"), "which pytest"],
    [missing("uv sync"), "uvicorn app:app"],
    [fails("deploy prod", "error: locked"), "deploy prod --dry-run"],
    [fails("npm run lint", 'npm error Missing script: "lint"'), "npm run build"],
  ])("%j is not recovered by %j", async (failure, later) => {
    expect((await diagnose([failure, ok(later)])).clusters[0]).toMatchObject({ recovered: 0, workaround: null });
  });

  test("a mistyped test command has recovered once the tests run, and a red test only once it is green", async () => {
    const { clusters } = await diagnose([
      fails("py.test", "bash: py.test: command not found", 127),
      { ...RED, command: "uv run py.test" },
      RED,
    ]);
    expect(clusters.map(({ nature, recovered }) => [nature, recovered])).toEqual([
      ["friction", 1],
      ["work", 0],
      ["work", 0],
    ]);
  });

  test.each([[[ok("git pull"), ok("git push -q")]], [[ok("git pull && git push -q")]], [[EDIT, ok("git push -q")]]])(
    "a flag gets no credit for what something else may have cured: %j",
    async (later) => {
      const { clusters } = await diagnose([fails("git push", " ! [rejected] main -> main (fetch first)"), ...later], 3);
      expect(clusters[0]).toMatchObject({ recovered: 3, workaround: { correction: null } });
    },
  );

  test("the step in between is named when the same command then works", async () => {
    const { clusters } = await diagnose(
      [fails("npm test", "sh: 1: vitest: not found", 127), ok("npm install"), ok("ls"), ok("npm test")],
      2,
    );
    expect(clusters[0].workaround.summary).toBe("`npm install`, then the same command");
  });

  test("a command that goes on over several lines is told on one", async () => {
    const missing = fails("npm test", "sh: 1: vitest: not found", 127);
    const { clusters } = await diagnose([missing, ok("\\\nnpm install \\\n  vitest"), ok("npm test")], 2);
    expect(clusters[0].workaround.summary).toBe("`npm install vitest`, then the same command");
  });

  test("no one directory is advised where sessions went to different ones", async () => {
    const world = createWorld();
    for (const folder of ["web", "api", "web"])
      world.claude([fails("npm run build", 'npm error Missing script: "build"'), ok(`cd ${folder} && npm run build`)]);
    expect((await world.harvested()).clusters()[0].workaround.correction).toBeNull();
  });

  test("recoveries that disagree give no correction", async () => {
    const world = createWorld();
    for (const command of ["python3 app.py", "python3 app.py", "pypy app.py", "uv run app.py"])
      world.claude([PYTHON_FAILS, ok(command)]);
    expect((await world.harvested()).clusters()[0].workaround).toMatchObject({
      sessions: 2,
      recoveredSessions: 4,
      correction: null,
    });
  });
});

describe("detours", () => {
  // In these transcripts a reply takes 4 s and 400 tokens, and a call 1 s.
  test.each([
    [
      "runs from the failure to its recovery",
      [PYTHON_FAILS, ok("ls"), PYTHON_WORKS],
      { calls: 2, seconds: 10, tokens: 800 },
    ],
    [
      "counts no step twice when the failure repeats",
      [PYTHON_FAILS, PYTHON_FAILS, PYTHON_WORKS],
      { calls: 2, seconds: 10, tokens: 800 },
    ],
    ["is the call itself when nothing recovers", [PYTHON_FAILS, ok("ls")], { calls: 1, seconds: 1, tokens: 400 }],
    [
      "leaves out a question to the user",
      [PYTHON_FAILS, { ...tool("AskUserQuestion", {}), seconds: 900 }, PYTHON_WORKS],
      { calls: 2, seconds: 9, tokens: 800 },
    ],
    [
      "leaves out the wait for the next prompt",
      [PYTHON_FAILS, { prompt: "use python3", wait: 3600 }, PYTHON_WORKS],
      { calls: 1, seconds: 1, tokens: 400 },
    ],
  ])("a detour %s", async (_what, steps, detour) => {
    expect((await diagnose(steps)).clusters[0].detour).toEqual(detour);
  });
});

test.each([
  [[EDIT, RED], "fail", "strong", "unrecovered_terminal_error"],
  [[EDIT, RED, EDIT, ok("pytest")], "pass", "weak", "verified_green"],
  [[ok("pytest"), EDIT], "pass", "weak", "clean_edit"],
  [[EDIT, prompt("No, that is the wrong file"), EDIT], "fail", "weak", "user_rebuke"],
  [[EDIT, prompt("[Request interrupted by user]")], "fail", "weak", "interrupted"],
  [PYTHON_MISTAKE, "unknown", "unknown", "insufficient"],
])("episode %# is labelled by its evidence", async (steps, label, tier, method) => {
  expect((await diagnose(steps)).episodes[0]).toMatchObject({ label, tier, method: `transcript.${method}` });
});

test("friction in many sessions outranks one bad afternoon, and both outrank red tests", async () => {
  const world = createWorld();
  world.repeat([RED], 5);
  world.repeat(PYTHON_MISTAKE, 2);
  world.claude(Array(30).fill(fails("jq .", "bash: jq: command not found", 127)));
  const flywheel = await world.harvested();
  const before = flywheel.clusters();
  expect(before.map(({ signature, state }) => [signature, state])).toEqual([
    ["command-not-found:python", "recurring"],
    ["command-not-found:jq", "new"],
    ["failing-tests:pytest", "recurring"],
  ]);

  world.codex([fails("python other.py", "zsh: command not found: python", 127)]);
  await flywheel.harvest();
  expect(flywheel.clusters()[0]).toMatchObject({ id: before[0].id, calls: 3 });
});
