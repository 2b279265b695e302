import { appendFileSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { claudeRecords, fails, ok, PYTHON_MISTAKE, prompt, toJsonl } from "../../../support/transcripts.js";
import { contentsOf, createWorld, GREET_MISTAKE, snapshot } from "../../../support/world.js";

const PRIVATE = [
  prompt("Plan the zebra merger"),
  fails("zebractl up", "bash: zebractl: command not found", 127),
  ok("ls zebra"),
];
const bytesIn = (flywheel) => JSON.stringify(snapshot(flywheel.home));
const sessionsIn = (flywheel) => [...new Set([...flywheel.episodes()].map(({ session }) => session))];

test("a project goes with every trace of it, stays out, and takes nothing else along", async () => {
  const world = createWorld();
  world.claude(PYTHON_MISTAKE, { cwd: "/work/zeb" });
  const others = contentsOf(await world.harvested());
  const path = world.claude([...PRIVATE, prompt("Unanswered zebra")], { session: "zebra-1", cwd: "/work/zebra" });
  world.codex(PRIVATE, { cwd: "/work/zebra/docs" });
  const flywheel = await world.harvested();
  expect(bytesIn(flywheel)).toContain("zebra");

  expect(await flywheel.forget({ project: "zebra" })).toMatchObject({ name: "/work/zebra", sessions: 2, calls: 4 });
  expect(contentsOf(flywheel)).toEqual(others);
  expect(bytesIn(flywheel)).not.toContain("zebra");

  appendFileSync(
    path,
    toJsonl(claudeRecords({ session: "zebra-1", cwd: "/work/zebra", steps: PRIVATE, start: "2026-05-01" })),
  );
  world.claude(PRIVATE, { cwd: "/work/zebra/new" });
  world.claude([prompt("zebra, not yet answered")], { cwd: "/work/zebra" });
  await flywheel.harvest();
  expect(contentsOf(flywheel)).toEqual(others);
  expect(bytesIn(flywheel)).not.toContain("zebra");
  expect((await flywheel.harvest()).filesRead).toBe(0);
});

test("a session takes its subagents along, and does not come back through a fork", async () => {
  const world = createWorld();
  const history = claudeRecords({ session: "abc123", steps: PRIVATE });
  world.claude(PRIVATE, { session: "abc123" });
  world.write(
    join(world.home, ".claude/projects/p/sub.jsonl"),
    toJsonl(claudeRecords({ session: "abc123", steps: PRIVATE, extra: { isSidechain: true, agentId: "a" } })),
  );
  const flywheel = await world.harvested();
  expect(await flywheel.forget({ session: "abc" })).toMatchObject({ name: "abc123", episodes: 2 });

  const fork = history.map((record) => ({ ...record, sessionId: "fork" }));
  const path = world.write(join(world.home, ".claude/projects/p/fork.jsonl"), toJsonl(fork.slice(0, 2)));
  await flywheel.harvest();
  expect(bytesIn(flywheel)).not.toContain("zebra");
  const start = "2026-04-01";
  appendFileSync(path, toJsonl([...fork.slice(2), ...claudeRecords({ session: "fork", steps: [ok("pwd")], start })]));
  await flywheel.harvest();
  expect(contentsOf(flywheel).calls).toMatchObject([{ session: "fork", input: "pwd" }]);
  expect(await flywheel.forget({ session: "abc123" })).toMatchObject({ episodes: 0 });
});

test("a subagent that worked elsewhere goes when its parent turns out to be in a forgotten project", async () => {
  const world = createWorld();
  const flywheel = world.open();
  await flywheel.forget({ project: world.project });
  world.codex(PRIVATE, { cwd: "/scratch", meta: { parent_thread_id: "parent" } });
  await flywheel.harvest();
  world.codex([ok("ls")], { session: "parent" });
  await flywheel.harvest();
  expect(contentsOf(flywheel)).toEqual({ calls: [], episodes: [], clusters: [] });
});

test("a turn that worked in the project goes, though its session began elsewhere", async () => {
  const world = createWorld();
  const steps = [ok("pwd"), ...PRIVATE.map((step) => ({ ...step, cwd: "/work/zebra" }))];
  const moved = (session) => world.claude(steps, { session, cwd: "/work/blog" });
  moved("before");
  const flywheel = await world.harvested();
  await flywheel.forget({ project: "/work/zebra" });
  moved("after");
  await flywheel.harvest();
  expect(contentsOf(flywheel).calls.map(({ input }) => input)).toEqual(["pwd", "pwd"]);
  expect(bytesIn(flywheel)).not.toContain("zebra");
});

test("the home folder is one project, and a link names its repository, and a sub-folder is refused", async () => {
  const world = createWorld();
  world.claude([ok("a")], { session: "home", cwd: world.home });
  world.claude([ok("b")], { session: "inside", cwd: join(world.home, "app") });
  world.claude([ok("c")], { session: "project" });
  const flywheel = await world.harvested();
  await flywheel.forget({ project: world.home });
  mkdirSync(join(world.project, "src"));
  symlinkSync(world.project, join(world.root, "link"));
  await expect(flywheel.forget({ project: join(world.root, "link/src") })).rejects.toThrow("only a part");
  await flywheel.forget({ project: join(world.root, "link") });
  expect(sessionsIn(flywheel)).toEqual(["inside"]);
});

test("a fix goes with its witnesses once it is out of force, and the ledger still verifies", async () => {
  const world = createWorld();
  world.repeat(GREET_MISTAKE);
  const { flywheel, fix } = await world.proposed();
  await flywheel.apply(fix.id, { approved: true });
  expect(await flywheel.forget({ project: world.project })).toMatchObject({ fixes: [], appliedFixes: [fix.id] });
  await flywheel.undo(fix.id);
  expect(await flywheel.forget({ project: world.project })).toMatchObject({ fixes: [fix.id], appliedFixes: [] });
  expect(flywheel.fixes()).toEqual([]);
  expect(flywheel.verifyLedger()).toMatchObject({ ok: true, entries: 2 });
  expect(bytesIn(flywheel)).not.toMatch(/greet|\/project/);
});

test("the command asks first, and refuses what it cannot place", async () => {
  const world = createWorld();
  world.claude([ok("a")], { cwd: "/one/app" });
  world.claude([ok("b")], { cwd: "/two/app" });
  const flywheel = await world.harvested();
  const refusal = (...args) => world.run(["forget", ...args]);
  for (const [args, text] of [
    [["--project", "/one/app"], "Add --yes"],
    [["--project", "app", "--yes"], "fits more than one project"],
    [["--project", "nowhere", "--yes"], 'no project "nowhere"'],
    [["--project", "", "--yes"], "is empty"],
    [["--session", "session-", "--yes"], "fits more than one session"],
    [["--yes"], "either a project or a session"],
  ])
    expect(await refusal(...args)).toMatchObject({ status: 1, stderr: expect.stringContaining(text) });
  expect((await refusal("--project", "/one/app", "--dry-run")).stdout).toContain("Would forget /one/app: 1 session");
  world.claude([ok("c")], { cwd: "/one/app" });
  await flywheel.harvest();
  expect(sessionsIn(flywheel)).toHaveLength(3);
  expect(await world.json(["forget", "--project", "/one/app", "--yes"])).toMatchObject({ sessions: 2 });
});
