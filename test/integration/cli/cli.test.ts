import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { buildProgram } from "../../../src/cli/program.js";
import { fails, ok, PYTHON_MISTAKE } from "../../support/transcripts.js";
import { CLI, createWorld, GREET_MISTAKE, OWN_CLAUDE_MD, ROOT, snapshot } from "../../support/world.js";

describe("the summary", () => {
  test("names the problem, its cost, what worked and the next command, which works as printed", async () => {
    const world = createWorld();
    world.repeat([...PYTHON_MISTAKE, fails("pytest", "1 failed in 1s")], 5);
    const { status, stdout } = await world.run([]);
    expect(status).toBe(0);
    expect(stdout.replace(/cl_\w+/g, "ID")).toMatchInlineSnapshot(`
      "5 Claude Code sessions, 15 calls.
      5 avoidable failures. Recovering took 5 calls, 25 s, 2K tokens.

       1  \`python\` is not on the PATH  ID
          5 sessions · 5 calls · detour 5 calls, 25 s, 2K tokens · last seen 2026-03-06
          worked: \`python3 …\` instead of \`python …\` (5 of 5 sessions) · a fix is ready

      Next
        flywheel show ID  see the evidence
        flywheel loop                  propose and test fixes, changing none of your files
      "
    `);
    const shown = (await world.run(/flywheel (show \S+)/.exec(stdout)[1].split(" "))).stdout;
    expect(shown).toMatch(/failed +python app.py\n +bash: line 1: python: command not found\n +worked +python3 app.py/);
  });

  test("with no sessions, says where it looked", async () => {
    const world = createWorld();
    const { status, stdout } = await world.run([], { CODEX_HOME: "/elsewhere" });
    expect(status).toBe(0);
    for (const folder of [join(world.home, ".claude/projects"), "/elsewhere/sessions"])
      expect(stdout).toContain(folder);
  });

  test("is narrowed by project, client and date", async () => {
    const world = createWorld();
    world.claude(PYTHON_MISTAKE, { start: "2026-01-01" });
    world.codex(GREET_MISTAKE, { cwd: "/work/shop", start: new Date().toISOString() });
    const programs = async (...flags) => (await world.json(flags)).clusters.map(({ cause }) => cause.program);
    for (const flags of [
      ["--project", "."],
      ["--agent", "claude"],
    ])
      expect(await programs(...flags)).toEqual(["python"]);
    for (const flags of [
      ["--project", "shop"],
      ["--project", "/work"],
      ["--since", "7d"],
      ["--since", "2026-01-02"],
    ]) {
      expect(await programs(...flags)).toEqual(["greet"]);
    }
    expect(await world.json(["--agent", "codex", "clusters"])).toHaveLength(1);
    expect((await world.run(["--project", "nope"])).stdout).toBe("No session matches --project nope.\n");
  });

  test("text from a transcript cannot drive the terminal", async () => {
    const world = createWorld();
    const hostile = "\u001b]0;owned\u0007\u009b2J\u202e";
    world.repeat([fails(`acme${hostile}`, `error: ${hostile}'); DROP TABLE calls; --\0`), ok(`acme${hostile} -x`)], 2, {
      cwd: `/p${hostile}`,
    });
    const [{ id }] = (await world.json([])).clusters;
    let printed = "";
    for (const args of [[], ["clusters"], ["show", id], ["loop"]]) printed += (await world.run(args)).stdout;
    expect(printed).toContain("DROP TABLE");
    expect(printed).not.toMatch(/(?!\n)[\p{Cc}\u202e]/u);
  });
});

test("the fields that scripts rely on", async () => {
  const world = createWorld();
  const store = join(world.root, "store");
  expect((await world.json(["harvest", world.claude(PYTHON_MISTAKE), "--out", store])).filesRead).toBe(1);
  const from = ["--in", join(store, "episodes")];
  const exported = async (what) =>
    (await world.run(["export", what, ...from])).stdout
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
  const [[cluster], [episode], calls] = [
    await world.json(["clusters", ...from]),
    await exported("episodes"),
    await exported("calls"),
  ];
  const where = { agent: "claude-code", session: "session-1" };
  const kind = { class: "command_not_found", nature: "friction" };
  expect(cluster).toMatchObject({
    title: expect.any(String),
    signature: "command-not-found:python",
    ...kind,
    calls: 1,
    sessions: 1,
    state: "new",
  });
  expect(episode).toMatchObject({
    ...where,
    project: world.project,
    label: "unknown",
    tier: "unknown",
    method: expect.any(String),
  });
  expect(calls).toMatchObject([
    {
      id: expect.stringMatching(/^toolu_/),
      ...where,
      episode: episode.id,
      tool: "Bash",
      status: "failed",
      ...kind,
      cluster: cluster.id,
    },
    { status: "ok", nature: null, class: null, cluster: null },
  ]);
});

test.each([
  [2, "unknown command", ["frobnicate", "--agent", "fake"]],
  [2, "unknown option", ["clusters", "--nope"]],
  [2, "too many arguments", ["clusters", "extra"]],
  [2, "claude-code, codex", ["--agent", "cursor"]],
  [2, "Give a date", ["--since", "02/03/2026"]],
  [2, "Give a date", ["--since", "2026-02-30"]],
  [2, "--cluster", ["propose"]],
  [2, "auto, review", ["loop", "--mode", "yolo"]],
  [2, "does not take", ["--project", "x", "fixes"]],
  [1, "no Flywheel home", ["clusters", "--in", "typo"]],
  [1, "does not exist", ["harvest", "/no/such/folder"]],
  [1, "flywheel clusters", ["show", "cl_nope"]],
  [1, "flywheel fixes", ["apply", "fx_nope", "--yes"]],
])("exits with %d and says %j for %j", async (status, words, args) => {
  expect(await createWorld().run(args)).toEqual({ status, stdout: "", stderr: expect.stringContaining(words) });
});

test("the built program gives its output and its exit status to the shell", () => {
  const world = createWorld();
  world.repeat(PYTHON_MISTAKE);
  expect(world.spawn([])).toMatchObject({ status: 0, stdout: expect.stringContaining("`python` is not on the PATH") });
  expect(world.spawn(["show", "cl_nope"])).toMatchObject({ status: 1, stdout: "" });
  expect(world.spawn(["--nope"])).toMatchObject({ status: 2, stdout: "" });
});

test("every command takes --help and --json", async () => {
  const leavesOf = (command) => (command.commands.length > 0 ? command.commands.flatMap(leavesOf) : [command]);
  const leaves = leavesOf(buildProgram());
  expect(leaves.map((command) => command.name())).toContain("verify");
  for (const command of leaves) expect(command.helpInformation()).toMatch(/--json.*--help/s);
  expect(await createWorld().run(["ledger", "verify", "--help"])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("--json"),
  });
});

test("export ends quietly when its reader stops listening", async () => {
  const world = createWorld();
  world.claude(Array(3000).fill(ok("ls")));
  await world.json(["harvest"]);
  const pipeline = spawnSync("bash", ["-o", "pipefail", "-c", `node "$0" export calls | head -1`, CLI], {
    env: world.env,
    encoding: "utf8",
  });
  expect(pipeline).toMatchObject({ status: 0, stderr: "", stdout: expect.stringContaining('"ls"') });
});

describe("the demo", () => {
  test("proves notes by replay, says that it uses samples, and leaves the user's files alone", async () => {
    const world = createWorld();
    world.repeat(PYTHON_MISTAKE);
    const before = snapshot(world.root);
    const { status, stdout } = await world.run(["demo"]);
    expect(status).toBe(0);
    expect(stdout).toMatch(/samples.*advice confirmed.*byte for byte.*ledger verifies/s);
    expect(stdout).not.toContain("python");
    expect(snapshot(world.root)).toEqual(before);
  });

  test.runIf(process.platform === "linux")("finishes by backtest with no sandbox", async () => {
    const world = createWorld();
    const { loop, ledger } = await world.json(["demo"], { PATH: world.tools });
    expect(loop.steps[0]).toMatchObject({
      result: "applied",
      plan: { evidence: [{ method: "backtest", verdict: "confirmed" }] },
    });
    expect(ledger.ok).toBe(true);
  });
});

test("the library example runs", () => {
  const world = createWorld();
  world.write(OWN_CLAUDE_MD, "# A\n");
  world.repeat(GREET_MISTAKE);
  const output = execFileSync(process.execPath, [join(ROOT, "examples/fix-top-friction.mjs")], {
    env: world.env,
    encoding: "utf8",
  });
  expect(output).toContain("evidence: confirmed, gate: needs_approval");
});
