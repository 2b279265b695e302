import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { sparkline } from "../../../../src/core/model/format.js";
import { dayOf, periodOf, startOf } from "../../../../src/core/model/periods.js";
import { fails, ok, PYTHON_MISTAKE, toJsonl } from "../../../support/transcripts.js";
import { createWorld, GREET_MISTAKE, OWN_CLAUDE_MD } from "../../../support/world.js";

const on = (date, more = {}) => ({ start: `${date}T10:00:00Z`, ...more });
const LS = ok("ls");

/** 2 March 2026 is a Monday. */
async function threeDays() {
  const world = createWorld();
  world.claude([...PYTHON_MISTAKE, LS, LS], on("2026-03-01"));
  world.claude([fails("pytest", "1 failed in 0.1s"), LS], on("2026-03-02"));
  world.codex([...PYTHON_MISTAKE, ...GREET_MISTAKE], on("2026-03-04", { cwd: "/other" }));
  return { world, flywheel: await world.harvested() };
}

test("friction per hundred calls, by day, with gaps, and by cluster, project, client and model", async () => {
  const { world, flywheel } = await threeDays();
  const trend = await flywheel.trend();
  const lines = (series) => series.map(({ name, rates }) => [name, rates]);
  expect(trend.points.map(({ date, calls, per100, newClusters }) => [date, calls, per100, newClusters.length])).toEqual(
    [
      ["2026-03-01", 4, 25, 1],
      ["2026-03-02", 2, 0, 0],
      ["2026-03-03", 0, null, 0],
      ["2026-03-04", 4, 50, 1],
    ],
  );
  expect(trend.summary).toMatchObject({ friction: 3, calls: 10, per100: 30, sparkline: "▅▁·█", totalEpisodes: 3 });
  expect(trend.clusters.map(({ rates }) => rates)).toEqual([
    [25, 0, null, 25],
    [0, 0, null, 25],
  ]);
  const [later, earlier] = [
    [null, null, null, 50],
    [25, 0, null, null],
  ];
  expect(lines(trend.projects)).toEqual([
    ["/other", later],
    [world.project, earlier],
  ]);
  expect(lines(trend.clients)).toEqual([
    ["codex", later],
    ["claude-code", earlier],
  ]);
  expect(lines(trend.models)).toEqual([
    [null, later],
    ["sample", earlier],
  ]);
  expect(await world.json(["trend"])).toEqual(trend);
});

test("by week, and a cluster is new only if it has no past, also a past that the window hides", async () => {
  const { flywheel } = await threeDays();
  const weekly = await flywheel.trend({ period: "week" });
  expect(weekly.points.map(({ date, friction }) => [date, friction])).toEqual([
    ["2026-02-23", 1],
    ["2026-03-02", 2],
  ]);
  for (const window of [{ period: "week" }, { last: 2 }, { since: new Date("2026-03-03") }]) {
    const marked = (await flywheel.trend(window)).clusters.filter(({ mark }) => mark === "new");
    expect(marked.map(({ name }) => name)).toEqual([expect.stringContaining("greet")]);
  }
  expect(await flywheel.trend({ last: 2 })).toMatchObject({
    earlierCalls: 6,
    points: [{ episodes: 3, newEpisodes: 1 }],
  });
});

test("`status` and `trend` follow a cluster from its first failures to its fix and its return", async () => {
  const world = createWorld();
  world.write(OWN_CLAUDE_MD, "# A\n");
  world.repeat(GREET_MISTAKE, 3);
  const flywheel = await world.harvested();
  const [{ id }] = flywheel.clusters();
  expect(flywheel.status()).toMatchObject({ episodes: 3, failures: 3, proposable: 1, queue: [], lastRun: null });

  const { fix } = (await flywheel.loop()).steps[0].plan;
  expect(flywheel.status()).toMatchObject({ queue: [fix.id], lastRun: expect.any(String) });
  await flywheel.apply(fix.id, { approved: true });
  expect(flywheel.status()).toMatchObject({ clusters: { fixed: 1 }, fixes: { applied: 1 }, proposable: 0, queue: [] });

  world.claude(GREET_MISTAKE, { start: new Date().toISOString() });
  world.write(OWN_CLAUDE_MD, "# A\n");
  await flywheel.harvest();
  expect(flywheel.status()).toMatchObject({ regressed: [{ id }], missing: [fix.id], ledger: { ok: true, entries: 2 } });
  const { points, clusters } = await flywheel.trend();
  expect([points.at(-1).regressedClusters, clusters[0].mark]).toEqual([[id], "regressed"]);
  expect((await world.run(["trend"])).stdout).toMatch(/1 regressed[\s\S]*\[regressed\] `greet`/);
  expect((await world.run(["status", "--in", join(flywheel.home, "episodes")])).stdout).toMatch(
    /^episodes: 4$[\s\S]*^regressed: /m,
  );
});

test("0.1's history is shown from a file or from an import, and its absence is only a notice", async () => {
  const world = createWorld();
  const rows = toJsonl([
    { ts: "2026-01-01T08:00:00Z", episodes: 5, fail_labels: 5 },
    { ts: "2026-01-01T20:00:00Z", episodes: 10, fail_labels: 1 },
    { ts: "2026-01-03T08:00:00Z", episodes: 40, fail_labels: 10 },
  ]);
  const file = world.write(join(world.root, "old/history.jsonl"), `${rows}{"ts":"never"}\n{"cut`);
  const points = [
    { date: "2026-01-01", episodes: 10, failRate: 0.1, newEpisodes: 0 },
    { date: "2026-01-03", episodes: 40, failRate: 0.25, newEpisodes: 30 },
  ];
  expect((await world.json(["trend", "--history", file])).history).toMatchObject({ points, unusable: 2 });
  expect(await world.run(["trend", "--history", "none.jsonl"])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("no history at none.jsonl"),
    stdout: expect.stringContaining("no calls"),
  });
  await world.json(["import", join(world.root, "old")]);
  expect((await world.run(["trend"])).stdout).toMatch(/2026-01-03 +40 +30 +25.0%/);
});

test("a week starts on the Monday on or before each of its days", () => {
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 2 ** 42 }), (time) => {
      const start = new Date(startOf(periodOf(dayOf(time), "week"), "week"));
      expect(start.getUTCDay()).toBe(1);
      expect(Math.floor((time - start.getTime()) / (7 * 86_400_000))).toBe(0);
    }),
    { seed: 4 },
  );
});

test("a sparkline tells zero from little, and both from no data", () => {
  expect([sparkline([0, 0.01, null, 9]), sparkline([0, 0]), sparkline([])]).toEqual(["▁▂·█", "▁▁", ""]);
});

test("a session dated in the future does not push the others out of view", async () => {
  const { world, flywheel } = await threeDays();
  world.claude([LS], on("2999-01-01"));
  await flywheel.harvest();
  expect((await flywheel.trend()).summary.calls).toBe(10);
});
