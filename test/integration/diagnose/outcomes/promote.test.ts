import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseInvocation } from "../../../../src/clients/shared/hooks/invocation.js";
import { pairByTime } from "../../../../src/diagnose/outcomes/promote.js";
import { recordTurn } from "../../../../src/diagnose/outcomes/record-turn.js";
import { repositoryAt } from "../../../../src/platform/system/checkout.js";
import { claudeRecords, fails, ok, prompt, toJsonl } from "../../../support/transcripts.js";
import { createWorld, ROOT, snapshot } from "../../../support/world.js";

const START = "2026-03-01T10:00:00Z";
const KEY = `ghp_${"k9".repeat(18)}`;

function setUp() {
  const world = createWorld();
  const flywheel = world.open();
  const folder = join(flywheel.home, "captures");
  const git = (line) =>
    execFileSync("git", ["-c", "user.name=A", "-c", "user.email=a@example.com", ...line.split(" ")], {
      ...{ cwd: world.project, env: world.env, encoding: "utf8" },
    }).trim();
  const commit = () => git("commit -q --allow-empty -am work") || git("rev-parse HEAD");
  const eventOf = (name, more) => ({ hook_event_name: name, session_id: "s", cwd: world.project, ...more });
  const see = (seconds, name, more = {}) =>
    recordTurn(
      parseInvocation(eventOf(name, more), "command-cwd", {
        home: flywheel.home,
        userHome: world.home,
        at: Date.parse(START) + seconds * 1000,
      }),
    );
  const harvest = (steps) => world.claude(steps, { session: "s", start: START }) && flywheel.harvest();
  const logs = () => readdirSync(folder).flatMap((name) => (name.endsWith(".jsonl") ? join(folder, name) : []));
  git("checkout -q -b topic");
  return {
    world,
    flywheel,
    git,
    commit,
    eventOf,
    see,
    harvest,
    logs,
    episodes: () => flywheel.labels.latest().reverse(),
  };
}

test("each episode gets the commit and branch of its own turn, once it is harvested, and keeps them", async () => {
  const { world, flywheel, git, commit, see, harvest, logs, episodes } = setUp();
  world.write("a.txt", "one");
  git("add a.txt");
  const first = commit();
  world.write("a.txt", "two");
  see(1.2, "UserPromptSubmit", { prompt_id: "p1" });
  const second = commit();
  see(7, "Stop", { prompt_id: "p1" });
  git("checkout -q --detach");
  see(8.2, "UserPromptSubmit", { prompt_id: "p2" });

  const opening = [ok("git commit -am work")];
  await harvest(opening);
  expect(await flywheel.labels.promote()).toEqual({ promoted: 1, relabelled: 1, waiting: 1, unreadable: 0 });
  await harvest([...opening, { prompt: "More", wait: 2 }, ok("ls")]);
  expect(await flywheel.labels.promote()).toMatchObject({ promoted: 1, relabelled: 0, waiting: 0 });

  const lastMonth = new Date(Date.now() - 30 * 86_400_000);
  utimesSync(logs()[0], lastMonth, lastMonth);
  expect((await world.run(["promote", "--in", join(flywheel.home, "episodes")])).stdout).toContain(
    "Promoted 0 episodes.",
  );
  expect(logs()).toEqual([]);
  await flywheel.labels.relabel();
  expect(episodes()).toMatchObject([
    {
      ...{ commit: first, branch: "topic", label: "pass", tier: "weak", method: "hook.committed" },
      capture: { start: { dirty: true }, end: { commit: second } },
    },
    { commit: second, branch: null, tier: "unknown", capture: { start: { dirty: false }, end: null } },
  ]);
});

test.each([
  ["make", { error: "Exit code 2\nboom" }, "hook.terminal_error"],
  ["diff a b", { error: "Exit code 1" }, "transcript.insufficient"],
  ["make", { error: "Interrupted", is_interrupt: true }, "transcript.insufficient"],
])("where the transcript lost the result of `%s`, %j gives %s", async (command, report, method) => {
  const { world, flywheel, see, episodes } = setUp();
  const records = claudeRecords({ session: "s", cwd: world.project, steps: [fails(command, "")] }).slice(0, -1);
  world.write(join(world.home, ".claude/projects/p/s.jsonl"), toJsonl(records));
  see(6, "PostToolUseFailure", { tool_use_id: records[1].message.content[0].id, ...report });
  await flywheel.harvest();
  const [{ id }] = episodes();
  await flywheel.labels.set(id, "pass");
  await flywheel.labels.promote();
  expect(episodes()).toMatchObject([{ method: "person" }]);
  expect(await flywheel.labels.clear(id)).toMatchObject({ method });
});

test("a head that moved without a commit of the agent's is no sign of success", async () => {
  const { flywheel, commit, see, harvest, episodes } = setUp();
  see(1, "UserPromptSubmit");
  commit();
  see(12, "Stop");
  await harvest([fails("git commit -m x", "nothing to commit"), ok("git pull")]);
  expect(await flywheel.labels.promote()).toMatchObject({ promoted: 1, relabelled: 0 });
  expect(episodes()).toMatchObject([{ commit: null, branch: "topic", label: "unknown" }]);
});

test("the built hook is silent, keeps no secret or text, and fails open", () => {
  const { world, flywheel, git, eventOf, logs } = setUp();
  git(`checkout -q -b fix/${KEY}`);
  git("remote add origin https://me:hunter2@example.com/Acme/App.git");
  const send = (name, more = {}, home = flywheel.home, env = world.env) =>
    spawnSync(process.execPath, [join(ROOT, "dist/flywheel-hook.cjs"), home, "command-cwd"], {
      ...{ input: JSON.stringify(eventOf(name, more)), env, encoding: "utf8" },
    });
  const failure = { tool_use_id: "t", tool_input: { command: "private" }, error: "Exit code 1\nprivate" };
  for (const result of [
    send("UserPromptSubmit", { prompt: "private" }),
    send("PostToolUseFailure", failure),
    send("Stop", { last_assistant_message: "private" }, flywheel.home, { PATH: "/nowhere", HOME: world.home }),
    send("Stop", { cwd: join(world.root, "flywheel-run-abc123") }),
  ])
    expect(result).toMatchObject({ status: 0, stdout: "", stderr: "" });
  const log = world.read(logs()[0]);
  expect(log.match(/(?<="event":")\w+/g)).toEqual(["prompt", "failure", "stop"]);
  expect(log).toContain('"remotes":["example.com/acme/app"]');
  expect(log).not.toMatch(/private|hunter2|ghp_/);
  expect(send("Stop", {}, world.write("a-file", ""))).toMatchObject({
    ...{ status: 0, stdout: "", stderr: expect.stringContaining("flywheel hook") },
  });
});

test("a row that was cut short is counted, and spoils no other", async () => {
  const { flywheel, see, harvest, logs, episodes } = setUp();
  see(1, "UserPromptSubmit");
  appendFileSync(logs()[0], '{"format":1,"at":17');
  see(7, "Stop");
  await harvest([ok("ls")]);
  expect(await flywheel.labels.promote()).toMatchObject({ promoted: 1, unreadable: 1 });
  expect(episodes()[0].capture.end).toMatchObject({ branch: "topic" });
});

test.each(["project", "session"])("forgetting a %s erases what was recorded, and stops the recording", async (kind) => {
  const { world, flywheel, git, see, harvest, logs } = setUp();
  git("checkout -q -b telltale");
  see(1, "UserPromptSubmit");
  see(1, "UserPromptSubmit", { session_id: "elsewhere", cwd: "/other" });
  await harvest([prompt("Go"), ok("ls")]);
  await flywheel.labels.promote();
  const target = kind === "project" ? { project: world.project } : { session: "s" };
  await flywheel.forget({ ...target, dryRun: true });
  expect(logs()).toHaveLength(2);
  await flywheel.forget(target);
  see(9, "Stop");
  expect(logs()).toHaveLength(1);
  expect(JSON.stringify(snapshot(flywheel.home))).not.toContain("telltale");
});

test("whichever turns or episodes are missing, none is paired with another's", () => {
  const prompts = fc.array(
    fc.record({
      pause: fc.integer({ min: 3_000, max: 30_000 }),
      lag: fc.integer({ min: -900, max: 900 }),
      isHarvested: fc.boolean(),
    }),
  );
  fc.assert(
    fc.property(prompts, (all) => {
      let at = 0;
      const timed = all.map((each, id) => {
        at += each.pause;
        return { ...each, id, startedAt: at };
      });
      const turns = timed.map(({ id, startedAt, lag }) => [{ event: "prompt", id, at: startedAt + lag }]);
      const episodes = timed.filter(({ isHarvested }) => isHarvested);
      const pairs = [...pairByTime(turns, episodes)].map(([[row], episode]) => [row.id, episode.id]);
      expect(pairs.sort(([a], [b]) => a - b)).toEqual(episodes.map(({ id }) => [id, id]));
    }),
  );
});

test.each([
  ["git@example.com:Acme/app.js.git", "example.com/acme/app.js"],
  ["ssh://git@example.com:2222/acme/app/", "example.com/acme/app"],
  ["https://me:p@ss@example.com/acme/app", "example.com/acme/app"],
  ["work:acme/app", "work/acme/app"],
  ["https://example.com/group/acme/app", null],
  ["../acme/app", null],
])("the remote %s is %s", (address, name) => {
  expect(repositoryAt(address)).toBe(name);
});
