import { spawnSync } from "node:child_process";
import {
  appendFileSync,
  chmodSync,
  mkdtempSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  truncateSync,
} from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import Database from "libsql";
import { expect, test } from "vitest";
import { MAX_LINE_BYTES } from "../../../../src/diagnose/harvest/read-lines.js";
import { RUN_FOLDER_PREFIX } from "../../../../src/platform/system/own-runs.js";
import { gitIn } from "../../../support/git.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import {
  claudeRecords,
  codexRecords,
  fails,
  ok,
  PYTHON_MISTAKE,
  prompt,
  toJsonl,
} from "../../../support/transcripts.js";
import { CLI, contentsOf, createWorld, snapshot } from "../../../support/world.js";

const STEPS = [prompt("Prüfe das 🙂"), ...PYTHON_MISTAKE, fails("make", "error: no"), prompt("Again"), ok("make")];
const CLEAN = toJsonl(claudeRecords({ session: "s", steps: STEPS }));

/** Harvests a file as it grows through `versions`, into a store of its own. */
let stores = 0;
async function harvestVersions(world, ...versions) {
  const flywheel = world.open({ FLYWHEEL_HOME: join(world.root, `store-${stores++}`) });
  const reports = [];
  for (const version of versions)
    reports.push(await flywheel.harvest({ paths: [world.write(join(world.root, "t.jsonl"), version)] }));
  const result = contentsOf(flywheel);
  flywheel.close();
  return { report: reports.at(-1), result };
}

test("finds each client's folder where its variable says", async () => {
  const world = createWorld();
  world.claude(PYTHON_MISTAKE);
  world.codex(PYTHON_MISTAKE);
  renameSync(join(world.home, ".claude"), join(world.root, "claude"));
  renameSync(join(world.home, ".codex"), join(world.root, "codex"));
  expect((await world.harvested()).clusters()).toEqual([]);
  const flywheel = await world.harvested({
    CLAUDE_CONFIG_DIR: join(world.root, "claude"),
    CODEX_HOME: join(world.root, "codex"),
  });
  expect(flywheel.clusters()).toMatchObject([{ sessions: 2, agents: ["claude-code", "codex"] }]);
});

test("a second run reads only what is new, and a deleted transcript loses nothing", async () => {
  const world = createWorld();
  const path = world.claude(PYTHON_MISTAKE);
  const flywheel = await world.harvested();
  expect(await flywheel.harvest()).toMatchObject({ filesRead: 0, bytesRead: 0 });

  const more = toJsonl(claudeRecords({ session: "later", steps: [ok("ls")] }));
  appendFileSync(path, more);
  expect(await flywheel.harvest()).toMatchObject({ filesRead: 1, bytesRead: Buffer.byteLength(more) });

  const before = contentsOf(flywheel);
  rmSync(path);
  await flywheel.harvest();
  expect(before.calls).toHaveLength(3);
  expect(contentsOf(flywheel)).toEqual(before);
});

test.each([
  ["Claude Code", CLEAN],
  [
    "Codex",
    toJsonl(
      codexRecords({
        session: "s",
        steps: [
          ...STEPS,
          { command: "go test", raw: "Wall time: 1\nProcess running with session ID 7\nOutput:\n--- FAIL: TestA\n" },
          { call: { type: "function_call", name: "write_stdin", arguments: '{"session_id":7}' }, exit: 1, output: "" },
        ],
      }),
    ),
  ],
])("a %s transcript cut at any bytes gives the same store as one read whole", async (_client, text) => {
  skipStoreCopies();
  const world = createWorld();
  const bytes = Buffer.from(text);
  const whole = await harvestVersions(world, bytes);
  expect(whole.result.clusters.length).toBeGreaterThan(1);
  await fc.assert(
    fc.asyncProperty(fc.uniqueArray(fc.nat(bytes.length - 1), { minLength: 1, maxLength: 6 }), async (cuts) => {
      const { result } = await harvestVersions(
        world,
        ...cuts.sort((a, b) => a - b).map((cut) => bytes.subarray(0, cut)),
        bytes,
      );
      expect(result).toEqual(whole.result);
    }),
    { numRuns: 25 },
  );
});

test("a line over the limit is skipped with a message", async () => {
  const world = createWorld();
  const path = world.claude([ok("ls")]);
  truncateSync(path, statSync(path).size + MAX_LINE_BYTES + 1);
  appendFileSync(path, `\n${CLEAN}`);
  const flywheel = world.open();
  expect((await flywheel.harvest()).problems).toMatchObject([{ line: 4, message: "is longer than 64 MiB" }]);
  expect(contentsOf(flywheel).calls).toHaveLength(5);
});

test("a file that was rewritten or emptied is read afresh, and what it held stays", async () => {
  const other = toJsonl(claudeRecords({ session: "other", steps: [...STEPS, ok("ls")] }));
  expect((await harvestVersions(createWorld(), CLEAN, other, "")).result.calls).toHaveLength(9);
});

test("dangling links, link loops and other formats are named and do not stop the run", async () => {
  const world = createWorld();
  const folder = join(world.claude(PYTHON_MISTAKE), "..");
  symlinkSync("/no/such/file", join(folder, "dangling.jsonl"));
  symlinkSync(folder, join(folder, "loop"));
  const foreign = world.write(join(folder, "foreign.jsonl"), '{"hello":1}\nnot json\n');
  expect(await world.open().harvest()).toMatchObject({
    filesFound: 2,
    unrecognised: [foreign],
    problems: [{ line: null }],
  });
});

test("no secret reaches any file of the store, which is private", async () => {
  const world = createWorld();
  const key = `ghp_${"k9".repeat(18)}`;
  const path = world.claude([
    prompt(`use ${key}`),
    fails(`python a.py ${key}`, `${key}\nbash: python: command not found`, 127),
    ok(`python3 a.py ${key}`),
  ]);
  world.claude([fails(`python a.py ${key}`, "bash: python: command not found", 127), ok(`python3 a.py ${key}`)]);
  // A call that is still waiting for its result is kept in the file's cursor.
  appendFileSync(path, toJsonl(claudeRecords({ session: "t", steps: [prompt(key), ok(`echo ${key}`)] }).slice(0, 2)));
  const { fix } = await world.proposed();
  expect(fix.criterion.witnesses).toMatchObject([{ command: "python a.py [REDACTED]" }]);
  expect(JSON.stringify(snapshot(world.env.FLYWHEEL_HOME))).not.toContain("k9k9");
  expect(statSync(world.env.FLYWHEEL_HOME).mode & 0o077).toBe(0);
  expect(statSync(join(world.env.FLYWHEEL_HOME, "flywheel.db")).mode & 0o077).toBe(0);
});

test("a secret from a command is removed wherever its output repeats it", async () => {
  const world = createWorld();
  const secret = "Zq7x".repeat(5);
  world.claude([fails(`shipit --token ${secret}`, `shipit: nobody knows ${secret} here`)]);
  const flywheel = await world.harvested();
  expect(flywheel.clusters()[0].title).toContain("nobody knows [REDACTED] here");
  expect(JSON.stringify(snapshot(flywheel.home))).not.toContain("Zq7x");
});

test("takes the flags of flywheel 0.1, and goes on where a limit stopped it", async () => {
  const world = createWorld();
  world.repeat(PYTHON_MISTAKE, 3);
  const old = ["--limit", "2", "--quiet", "--include-sidechains"];
  expect(await world.run(["harvest", ...old])).toEqual({ status: 0, stdout: "", stderr: "" });
  expect((await world.json(["harvest", "--exclude-sidechains", "--max-group-records", "9"])).filesRead).toBe(1);
});

test("sub-folders and worktrees belong to their repository", async () => {
  const world = createWorld();
  const git = gitIn(world);
  git("commit", "--allow-empty", "-m", "First");
  git("worktree", "add", join(world.root, "tree"));
  world.claude(PYTHON_MISTAKE, { cwd: join(world.write("src/a", ""), "..") });
  world.claude(PYTHON_MISTAKE, { cwd: join(world.root, "tree") });
  expect((await world.harvested()).clusters()[0].projects).toEqual([world.project]);
});

test.each(["/.claude/worktrees/fix-1", "/.worktrees/me/fix-1/src"])("so does %s, once it is gone", async (tree) => {
  const world = createWorld();
  world.claude(PYTHON_MISTAKE, { cwd: `/gone/app${tree}` });
  expect((await world.harvested()).clusters()[0].projects).toEqual(["/gone/app"]);
});

test("Flywheel's own runs are left out, even a trial that forks a real session", async () => {
  const world = createWorld();
  const trial = mkdtempSync(join(world.root, RUN_FOLDER_PREFIX));
  const real = claudeRecords({ session: "real", steps: [ok("real")] });
  const fork = claudeRecords({ session: "fork", cwd: join(trial, "checkout"), steps: PYTHON_MISTAKE });
  world.write(join(world.home, ".claude/projects/p/fork.jsonl"), toJsonl([...real, ...fork]));
  world.codex(PYTHON_MISTAKE, { cwd: trial });
  const brief = JSON.stringify({ schema: "flywheel/brief@1", constraints: {} }, null, 2);
  world.codex([prompt(`Propose a fix.\n${brief}`), ...PYTHON_MISTAKE]);
  world.claude([prompt("Hello"), ok("first"), prompt(`Why does this fail? ${brief}`), ok("second")]);
  expect(contentsOf(await world.harvested()).calls.map(({ input }) => input)).toEqual(["real", "first", "second"]);
});

test("a search of the home folder passes over Flywheel's own files", async () => {
  const world = createWorld();
  world.claude(PYTHON_MISTAKE);
  const flywheel = await world.harvested();
  expect(await flywheel.harvest({ paths: [world.home, flywheel.home] })).toMatchObject({ filesFound: 1, filesRead: 0 });
});

test("a NUL or half a surrogate pair costs that character alone", async () => {
  const odd = "a\0b\ud800c\\u0000";
  const text = toJsonl(
    claudeRecords({ session: odd, cwd: `/${odd}`, steps: [prompt(odd), fails(`echo ${odd}`, odd)] }),
  );
  const { result } = await harvestVersions(createWorld(), text.slice(0, text.lastIndexOf('{"type":"user"')), text);
  const mended = "a\uFFFDb\uFFFDc\\u0000";
  expect(result.episodes).toMatchObject([{ prompt: mended, session: mended }]);
  expect(result.calls).toMatchObject([{ input: `echo ${mended}`, status: "failed" }]);
});

test("a call that an earlier reading missed is listed before the calls that followed it", async () => {
  const records = claudeRecords({ session: "s", steps: PYTHON_MISTAKE });
  const { result } = await harvestVersions(createWorld(), toJsonl(records.toSpliced(1, 2)), toJsonl(records));
  expect(result.calls.map(({ status }) => status)).toEqual(["failed", "ok"]);
});

test("a whole record that is glued to a torn one is read even before its newline comes", async () => {
  const lines = claudeRecords({ session: "s", steps: PYTHON_MISTAKE }).map((record) => JSON.stringify(record));
  const text = `${lines.slice(0, -1).join("\n")}\n{"type":"assist${lines.at(-1)}`;
  const { result } = await harvestVersions(createWorld(), text);
  expect(result.calls.map(({ status }) => status)).toEqual(["failed", "ok"]);
});

test("a document that is cut off is reported once, as damaged", async () => {
  const world = createWorld();
  const path = world.write("cut.json", '{\n  "sessionId": "a",\n  "messages": [');
  expect(await world.open().harvest({ paths: [path] })).toMatchObject({ problems: [{ path }], unrecognised: [] });
});

test("a file that cannot be read is named, and read once it can be", async () => {
  const world = createWorld();
  world.claude([ok("ls")]);
  const path = world.claude(PYTHON_MISTAKE);
  chmodSync(path, 0);
  // In a user namespace that maps nobody, not even root may read it.
  const command = [process.execPath, CLI, "harvest"];
  const [program, ...args] = process.getuid() === 0 ? ["unshare", "--user", ...command] : command;
  const { status, stderr } = spawnSync(program, args, { env: world.env, encoding: "utf8" });
  expect({ status, stderr }).toEqual({ status: 0, stderr: expect.stringContaining(`${path}: it cannot be read`) });
  chmodSync(path, 0o600);
  expect(contentsOf(await world.harvested()).calls).toHaveLength(3);
});

test("the command line says which record types it did not know", async () => {
  const world = createWorld();
  appendFileSync(world.claude([ok("ls")]), '{"type":"novel"}\n{"type":"novel"}\n');
  expect((await world.run(["harvest"])).stderr).toContain(
    "2 Claude Code records of a type that is new to Flywheel (novel)",
  );
});

test("relabelling keeps a gold label", async () => {
  const world = createWorld();
  const path = world.claude([fails("make", "error: no")]);
  const flywheel = await world.harvested();
  new Database(join(flywheel.home, "flywheel.db")).exec("UPDATE episodes SET label = 'pass', tier = 'gold'");
  world.write(path, `\n${readFileSync(path, "utf8")}`);
  expect((await flywheel.harvest()).filesRead).toBe(1);
  expect(contentsOf(flywheel).episodes).toMatchObject([{ label: "pass", tier: "gold" }]);
});

test("a store from a newer release, or a file that is no store, is refused and left as it is", async () => {
  const world = createWorld();
  const path = world.write(join(world.env.FLYWHEEL_HOME, "flywheel.db"), "");
  new Database(path).exec("PRAGMA user_version = 999");
  const newer = readFileSync(path);
  expect(await world.run([])).toMatchObject({ status: 1, stderr: expect.stringContaining("newer Flywheel") });
  expect(readFileSync(path)).toEqual(newer);

  world.write(path, "notes\n".repeat(100));
  expect(await world.run([])).toMatchObject({ status: 1, stderr: expect.stringContaining("is damaged") });
  expect(world.read(path)).toBe("notes\n".repeat(100));
});

test("calls that a provider merely numbers are not taken for copies of each other", async () => {
  const world = createWorld();
  const numbered = [...PYTHON_MISTAKE, ...PYTHON_MISTAKE].map((step, index) => ({ ...step, id: `call_${index % 2}` }));
  for (let index = 0; index < 3; index++) world.codex(numbered);
  const { calls, clusters } = contentsOf(await world.harvested());
  expect(calls.map(({ id }) => id)).toEqual(Array(6).fill(["call_0", "call_1"]).flat());
  expect(clusters).toMatchObject([{ calls: 6, recovered: 6, sessions: 3 }]);
});

test("a subagent that was read before its parent moves to the parent's project", async () => {
  const world = createWorld();
  world.codex(PYTHON_MISTAKE, { cwd: "/scratch", meta: { parent_thread_id: "parent" } });
  const flywheel = await world.harvested();
  world.codex([ok("ls")], { session: "parent" });
  await flywheel.harvest();
  expect(flywheel.clusters()[0].projects).toEqual([world.project]);
});
