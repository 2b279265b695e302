import fc from "fast-check";
import { expect, test } from "vitest";
import { evidenceAbove } from "../../../../src/core/stats/betting.js";
import { judgePairs } from "../../../../src/core/stats/pairs.js";

const RESULTS = { win: [false, true], loss: [true, false], tie: [true, true] };
let tasks = 0;
const some = (count, result, more = {}) =>
  Array.from({ length: count }, () => ({
    task: tasks++,
    control: RESULTS[result][0],
    treated: RESULTS[result][1],
    ...more,
  }));
const pairs = fc.array(fc.record({ task: fc.nat(9), control: fc.boolean(), treated: fc.boolean() }), {
  maxLength: 200,
  size: "max",
});

test("the e-value's expectation is at most 1 at the true average, however the pairs differ", () => {
  const chances = fc.tuple(fc.nat(10), fc.nat(10)).map(([a, b]) => [(a * (10 - b)) / 100, (b * (10 - a)) / 100]);
  fc.assert(
    fc.property(fc.array(chances, { minLength: 1, maxLength: 6 }), (all) => {
      const mean = all.reduce((total, [win, loss]) => total + win - loss, 0) / all.length;
      const expected = (index, wins, losses) => {
        if (index === all.length) return evidenceAbove({ wins, losses, ties: index - wins - losses }, mean);
        const [win, loss] = all[index];
        const next = (won, lost) => expected(index + 1, wins + won, losses + lost);
        return win * next(1, 0) + loss * next(0, 1) + (1 - win - loss) * next(0, 0);
      };
      expect(expected(0, 0, 0)).toBeLessThanOrEqual(1 + 1e-9);
    }),
  );
});

test("the interval holds the estimate, and swapping the arms mirrors both", () => {
  fc.assert(
    fc.property(pairs, (all) => {
      const { delta, interval } = judgePairs(all);
      const swapped = judgePairs(
        all.map(({ task, control, treated }) => ({ task, control: treated, treated: control })),
      );
      expect([-1, interval[0], delta, interval[1], 1]).toEqual(
        [-1, interval[0], delta, interval[1], 1].sort((a, b) => a - b),
      );
      expect([swapped.delta + delta, swapped.interval[0] + interval[1]]).toEqual([0, 0]);
    }),
  );
});

test.each([
  ["nothing", [], "inconclusive"],
  ["five wins", some(5, "win"), "inconclusive"],
  ["ten wins", some(10, "win"), "helped"],
  ["ten losses", some(10, "loss"), "harmed"],
  ["twenty ties", some(20, "tie"), "inconclusive"],
  ["a hundred ties", some(100, "tie"), "no_effect"],
  ["a hundred that differ either way", [...some(50, "win"), ...some(50, "loss")], "inconclusive"],
  ["very many wins", [...some(60_000, "win"), ...some(40_000, "loss")], "helped"],
])("%s", (_name, all, verdict) => {
  expect(judgePairs(all).verdict).toBe(verdict);
});

test("only distinct tasks that were never seen make it powered", () => {
  const heldOut = some(60, "win", { heldOut: true });
  expect(judgePairs(heldOut)).toMatchObject({ verdict: "helped", powered: true });
  expect(judgePairs(heldOut.slice(1)).powered).toBe(false);
  expect(judgePairs([...heldOut, { ...heldOut[0], heldOut: false }]).powered).toBe(false);
  expect(judgePairs(some(200, "win", { heldOut: true, task: "one" }))).toMatchObject({
    verdict: "helped",
    powered: false,
  });
});

test("a gain that held-out tasks contradict is overfit, but not one that they are too few to judge", () => {
  const gain = some(30, "win");
  expect(judgePairs([...gain, ...some(30, "tie", { heldOut: true })])).toMatchObject({
    verdict: "inconclusive",
    overfit: true,
  });
  expect(judgePairs([...gain, ...some(2, "tie", { heldOut: true })])).toMatchObject({
    verdict: "helped",
    overfit: false,
  });
});

test("testing more fixes takes more evidence", () => {
  expect(judgePairs(some(10, "win"), { fixesTested: 20 }).verdict).toBe("inconclusive");
});

test("a missing result or an option out of range is refused", () => {
  expect(() => judgePairs([...some(1, "win"), { task: 1, control: true }])).toThrow("Pair 1 lacks a result");
  expect(() => judgePairs([], { alpha: 5 })).toThrow("out of range");
});
