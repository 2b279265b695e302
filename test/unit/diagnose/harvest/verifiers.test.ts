import { rmSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { resultIn } from "../../../../src/clients/shared/transcripts/verifier-result.js";
import { findTranscripts } from "../../../../src/diagnose/harvest/discover.js";
import { labelFromVerifiers } from "../../../../src/diagnose/harvest/verifiers.js";
import { Store } from "../../../../src/platform/store/store.js";
import * as atif from "../../../support/formats/atif.js";
import * as mini from "../../../support/formats/mini-swe-agent.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { createWorld } from "../../../support/world.js";

const miniRun = (id = "first", info = {}) =>
  mini.trajectory([mini.user(id), mini.textReply(mini.fenced("ls"), id), mini.user(mini.tagged(0, ""))], info);
const atifRun = (more = {}) => atif.trajectory([atif.user("first"), atif.agent()], more);
const rewarded = (rewards) => ({ verifier_result: { rewards } });

function setUp() {
  const world = createWorld();
  const folder = join(world.root, "runs");
  const flywheel = world.open();
  const store = new Store(flywheel.home);
  onTestFinished(() => store.close());
  /** Writes the files and harvests. Gives each prompt's gold label, or null. */
  const harvest = async (files) => {
    for (const [name, content] of Object.entries(files)) {
      const isRaw = typeof content === "string" || Buffer.isBuffer(content);
      world.write(join(folder, name), isRaw ? content : JSON.stringify(content, null, 2));
    }
    await flywheel.harvest({ paths: [folder] });
    const problems = [];
    const stampOf = store.cursors.stamps();
    const found = findTranscripts([folder], [], (problem) => problems.push(problem));
    labelFromVerifiers(
      store,
      found,
      (path) => stampOf(path)?.agent,
      (problem) => problems.push(problem),
    );
    const gold = [...flywheel.episodes()].map(({ prompt, label, tier }) => [prompt, tier === "gold" ? label : null]);
    return { ...Object.fromEntries(gold), ...(problems.length > 0 && { problems }) };
  };
  return { flywheel, folder, harvest };
}

const TRIAL = "job/trial/agent/trajectory.json";
beforeEach(skipStoreCopies);

test.each([
  ["published results", { "trajs/t/t.traj.json": miniRun(), "logs/t/report.json": { resolved: true } }, "pass"],
  ["the harness's report", { "t/t.traj.json": miniRun(), "t/report.json": { t: { resolved: false } } }, "fail"],
  ["a flat folder", { "trajs/t.traj.json": miniRun(), "logs/t/report.json": { resolved: false } }, "fail"],
  ["another task's report", { "t/t.traj.json": miniRun(), "t/report.json": { other: { resolved: true } } }, null],
  ["a report among many runs", { "t.traj.json": miniRun(), "report.json": { resolved: true } }, null],
  ["another attempt's logs", { "a/t/t.traj.json": miniRun(), "logs/t/report.json": { resolved: true } }, null],
  ["a submission alone", { "t/t.traj.json": miniRun("first", { exit_status: "Submitted" }) }, null],
  ["a result inside a run", { "t.traj.json": miniRun("first", { resolved: true }) }, "pass"],
  [
    "a compressed run",
    { "t/t.traj.json.gz": gzipSync(JSON.stringify(miniRun())), "t/report.json": { resolved: true } },
    "pass",
  ],
  ["full marks", { [TRIAL]: atifRun(), "job/trial/result.json": rewarded({ reward: 1, style: 0 }) }, "pass"],
  ["part marks", { [TRIAL]: atifRun(), "job/trial/result.json": rewarded({ reward: 0.6 }) }, "fail"],
  ["an unknown scale", { [TRIAL]: atifRun(), "job/trial/result.json": rewarded({ reward: 40 }) }, null],
  ["rewards that disagree", { [TRIAL]: atifRun(), "job/trial/result.json": rewarded({ a: 1, b: 0 }) }, null],
  ["a verifier that crashed", { [TRIAL]: atifRun(), "job/trial/result.json": { verifier_result: null } }, null],
  ["the job's result", { [TRIAL]: atifRun(), "job/result.json": rewarded({ reward: 1 }) }, null],
  ["a reward file", { [TRIAL]: atifRun(), "job/trial/verifier/reward.txt": "1\n" }, "pass"],
  ["a reward inside", { "run.json": atifRun({ final_metrics: { extra: { reward: 0 } } }) }, "fail"],
  [
    "one step of a trial",
    {
      "trial/steps/two/agent/trajectory.json": atifRun(),
      "trial/result.json": {
        ...rewarded({ reward: 0.5 }),
        step_results: ["one", "two"].map((step_name, reward) => ({ step_name, ...rewarded({ reward }) })),
      },
    },
    "pass",
  ],
])("%s", async (_layout, files, first) => {
  expect(await setUp().harvest(files)).toEqual({ first });
});

test("a result counts whenever it appears or changes, and outlives its file", async () => {
  const { flywheel, folder, harvest } = setUp();
  expect(await harvest({ "t/t.traj.json": miniRun() })).toEqual({ first: null });
  expect(await harvest({ "t/report.json": '{"resol' })).toEqual({
    first: null,
    problems: [expect.objectContaining({ message: expect.stringContaining("report.json is not whole JSON") })],
  });
  expect(await harvest({ "t/report.json": { resolved: false } })).toEqual({ first: "fail" });
  const [{ id }] = flywheel.labels.latest();
  await flywheel.labels.set(id, "fail");
  expect(await harvest({ "t/report.json": { resolved: true } })).toEqual({ first: "fail" });
  await flywheel.labels.clear(id);
  rmSync(join(folder, "t/report.json"));
  expect(await harvest({})).toEqual({ first: "pass" });
});

test("a new run in an old one's place waits for a result of its own", async () => {
  const { harvest } = setUp();
  await harvest({ "t/t.traj.json": miniRun(), "t/report.json": { resolved: false } });
  expect(await harvest({ "t/t.traj.json": miniRun("second") })).toEqual({ first: "fail", second: null });
  expect(await harvest({ "t/report.json": { resolved: true } })).toEqual({ first: "fail", second: "pass" });
});

test("only a run's last prompt gets its result, whoever shares its session id", async () => {
  const asked = (...prompts) => prompts.flatMap((text) => [atif.user(text), atif.agent()]);
  const subagent_trajectories = [atif.trajectory(asked("helper"), { trajectory_id: "h" })];
  const gold = await setUp().harvest({
    [TRIAL]: atif.trajectory(asked("first", "last"), { subagent_trajectories }),
    "job/trial/result.json": rewarded({ reward: 1 }),
    "job/other/agent/trajectory.json": atif.trajectory(asked("other")),
  });
  expect(gold).toEqual({ first: null, last: "pass", helper: null, other: null });
});

test("whatever a result holds, it passes only on `true` or on full marks", () => {
  const value = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constantFrom(0, 0.5, 1, "1", "true"));
  fc.assert(
    fc.property(value, value, (resolved, reward) => {
      const passes = typeof resolved === "boolean" ? resolved : reward === 1;
      expect(resultIn({ resolved, ...rewarded({ reward }) })?.label === "pass").toBe(passes);
    }),
  );
});
