import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ok, PYTHON_MISTAKE, prompt, toJsonl } from "../../../support/transcripts.js";
import { contentsOf, createWorld, GREET_MISTAKE, snapshot } from "../../../support/world.js";

const KEY = `ghp_${"k9".repeat(18)}`;
const GOLD = {
  label: "pass",
  tier: "gold",
  method: "merge",
  evidence: [{ repo: "o/r", number: 7, mergedAt: "2026-03-03" }],
};
const START = "2026-03-01T10:00:00Z";
const at = (seconds) => new Date(Date.parse(START) + seconds * 1000).toISOString();

/** As flywheel 0.1 stores a prompt and these commands, at the times that `claudeRecords` gives them. */
const episode = (session, commands, more = {}) => ({
  schema: "flywheel/episode@1",
  id: `ep_sha256:${session}`,
  ...{ session_id: session, prompt_id: `prompt-${session}`, agent_id: "main", cwd: "/work/app", project: "-work-app" },
  ...{ started: at(1), ended: at(1 + 5 * commands.length), request: { text: "Do the task" } },
  steps: commands.map(({ command, output, exit }, index) => ({
    ...{
      i: index,
      uuid: `${session}-${"0".repeat(16)}${index}`,
      tool: "Bash",
      input: { command },
      ts: at(5 + 5 * index),
    },
    ...{ ok: exit === 0, exitCode: exit, harnessError: false, errorText: exit === 0 ? undefined : output },
  })),
  outcome: { label: "unknown", tier: "unknown", method: "unlabeled", evidence: [] },
  ...more,
});

function oldHome(episodes, more = {}) {
  const world = createWorld();
  const ledger = toJsonl([{ ts: START, cluster_signature: "bash:x", seq: 0, prev: null, hash: "sha256:0" }]);
  const files = { "episodes/-work-app.jsonl": toJsonl(episodes), "ledger.jsonl": ledger, ...more };
  for (const [name, content] of Object.entries(files)) world.write(join(world.env.FLYWHEEL_HOME, name), content);
  return { world, flywheel: world.open(), names: Object.keys(files) };
}

test("takes in episodes, gold labels and records, redacted, and a second time adds nothing", async () => {
  const secret = episode("b", [ok(`deploy ${KEY}`)], { request: { text: `use ${KEY}` }, outcome: GOLD });
  const patch = { target: "/work/app/CLAUDE.md", diff: { before: KEY }, meta: { password: "hunter2k9k9" } };
  const { world } = oldHome([episode("a", PYTHON_MISTAKE), secret, { source: "daytona", outcome: GOLD }], {
    "history.jsonl": toJsonl([{ ts: START, episodes: 2, fail_labels: 1 }]),
    "review-queue/cl_sha256:1.json": JSON.stringify(patch, null, 2),
    "daytona.env": `DAYTONA_API_KEY=${KEY}`,
  });
  const flywheel = world.open({ FLYWHEEL_HOME: join(world.root, "new") });
  const report = await flywheel.import(world.env.FLYWHEEL_HOME);
  expect(report).toMatchObject({
    episodes: 2,
    goldLabels: 1,
    records: { history: 1, ledger: 1, queue: 1, trial: 1 },
    problems: [],
  });
  const stored = { ...contentsOf(flywheel), records: [...flywheel.imported()] };
  expect(stored.clusters).toMatchObject([
    { signature: "command-not-found:python", recovered: 1, projects: ["/work/app"] },
  ]);
  expect(stored.episodes.find(({ session }) => session === "b")).toMatchObject({
    ...{ prompt: "use [REDACTED]", label: "pass", tier: "gold" },
    evidence: [{ why: "o/r#7 was merged at 2026-03-03" }],
  });
  expect(stored.records[0]).toEqual({ kind: "history", content: { ts: START, episodes: 2, fail_labels: 1 } });
  expect(JSON.stringify(snapshot(flywheel.home))).not.toContain("k9k9");
  expect(await flywheel.import(world.env.FLYWHEEL_HOME)).toEqual(report);
  expect({ ...contentsOf(flywheel), records: [...flywheel.imported()] }).toEqual(stored);
});

test.each(["import harvest", "harvest import", "import harvest import"])(
  "after %s, an episode in both counts once and keeps its gold label",
  async (order) => {
    const { world, flywheel } = oldHome([
      episode("a", PYTHON_MISTAKE, { outcome: GOLD }),
      episode("gone", [ok("pwd")]),
    ]);
    world.claude([...PYTHON_MISTAKE, prompt("More"), ok("ls")], { session: "a", start: START, cwd: "/work/app" });
    for (const step of order.split(" ")) await flywheel[step]();
    const { calls, episodes } = contentsOf(flywheel);
    expect(calls.map(({ input }) => input).sort()).toEqual(["ls", "pwd", "python app.py", "python3 app.py"]);
    expect(episodes.filter(({ session }) => session === "a")).toMatchObject([
      { tier: "gold", tokens: { output: 200 } },
      { tier: "unknown" },
    ]);
  },
);

test("calls that only the old home saw are kept, and a fork's copy counts once", async () => {
  const original = episode("a", [...PYTHON_MISTAKE, ok("later")]);
  const { world, flywheel } = oldHome([{ ...original, id: "ep_sha256:copy", session_id: "fork" }, original]);
  world.claude(PYTHON_MISTAKE, { session: "a", start: START });
  await flywheel.harvest();
  await flywheel.import();
  expect(
    contentsOf(flywheel)
      .calls.map(({ input }) => input)
      .sort(),
  ).toEqual(["later", "python app.py", "python3 app.py"]);
});

test("empty, cut-off and laid-out files cost only what is missing from them", async () => {
  const { flywheel } = oldHome([], {
    "episodes/cut.jsonl": `\uFEFF${toJsonl([episode("a", [ok("a")])]).replace("\n", "\r\n")}{"id":"ep_sha`,
    "episodes/list.json": JSON.stringify([episode("b", [ok("b")]), episode("c", [ok("c")])], null, 2),
    "patches/cut.json": '{\n  "id": ',
    "patches/empty.json": "",
  });
  const { episodes, problems } = await flywheel.import();
  expect(episodes).toBe(3);
  expect(problems).toMatchObject([{ message: "is not whole JSON" }, { line: 2, message: "is not a JSON object" }]);
});

test("a home that holds 0.1 keeps every byte of it, and nothing in it is run", async () => {
  const { world, flywheel, names } = oldHome([episode("a", [ok("touch ran")])], {
    "trials/cl_1.mjs": 'import fs from "node:fs"; fs.writeFileSync("ran", "")',
  });
  const oldFiles = () => names.map((name) => world.read(join(flywheel.home, name)));
  const before = oldFiles();
  expect((await world.run(["import"])).stdout).toContain("Imported 1 episode");
  world.repeat(GREET_MISTAKE);
  await flywheel.apply((await world.proposed()).fix.id, { approved: true });
  await flywheel.forget({ session: "a" });
  expect(flywheel.verifyLedger()).toMatchObject({ ok: true, entries: 1 });
  expect(oldFiles()).toEqual(before);
  expect(existsSync(join(world.project, "ran"))).toBe(false);
});

test("what is forgotten leaves the records, and is not imported again", async () => {
  const { world } = oldHome([episode("zebra", [ok("ls")], { cwd: "/work/zebra" })], {
    "live-capture.jsonl": toJsonl([{ session_id: "zebra", cwd: "<PATH>", cmd_head: "ls" }]),
    "patches/a.json": JSON.stringify({ target: "/work/zebra/CLAUDE.md" }),
  });
  const flywheel = world.open({ FLYWHEEL_HOME: join(world.root, "new") });
  await flywheel.import(world.env.FLYWHEEL_HOME);
  await flywheel.forget({ project: "zebra" });
  await flywheel.import(world.env.FLYWHEEL_HOME);
  expect([...flywheel.imported()]).toMatchObject([{ kind: "ledger" }]);
  expect(JSON.stringify(snapshot(flywheel.home))).not.toContain("zebra");
});

test("a folder with nothing of 0.1 is refused", async () => {
  expect(await createWorld().run(["import", "."])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("nothing of flywheel 0.1"),
  });
});

test("a home of 0.1 that has not been imported says so, and an id of 0.1 gets its own remedy", async () => {
  const world = createWorld();
  world.write(join(world.env.FLYWHEEL_HOME, "history.jsonl"), "");
  expect(await world.run(["clusters"])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("`flywheel import`"),
  });
  expect(() => world.open().cluster("cl_sha256:0123456789abcdef")).toThrow(/id of flywheel 0\.1/);
});
