import fc from "fast-check";
import { expect, test } from "vitest";
import { seededRandom } from "../../../../src/core/stats/random.js";
import { alphaOfAttempt, SessionTest, sessionsToVerdict } from "../../../../src/core/stats/sessions.js";

const sessions = fc.array(fc.tuple(fc.constantFrom("control", "treated"), fc.constantFrom(0, 0.25, 1)), {
  maxLength: 60,
});
const other = { control: "treated", treated: "control" };

function testOf(rows, alpha = 0.05) {
  const sequence = new SessionTest(alpha);
  for (const [arm, loss] of rows) sequence.add(arm, loss);
  return sequence;
}

test("swapping the arms mirrors the interval, which holds the estimate and widens as alpha falls", () => {
  fc.assert(
    fc.property(sessions, (rows) => {
      const { delta, interval } = testOf(rows).judge();
      const mirrored = testOf(rows.map(([arm, loss]) => [other[arm], loss])).judge().interval;
      const stricter = testOf(rows, 0.01).judge().interval;
      expect(interval[0]).toBeCloseTo(-mirrored[1], 6);
      expect(
        [-1, stricter[0], interval[0], delta, interval[1], stricter[1], 1].every(
          (each, at, all) => each >= (all[at - 1] ?? -1),
        ),
      ).toBe(true);
    }),
    { seed: 1 },
  );
});

test.each([
  ["every session fails", () => 1],
  ["the failure comes and goes", (index) => (index % 6 < 4 ? 0 : 1)],
])("when %s whatever the arm, at most 2.5%% of all runs of coins ever show a gain", (_name, lossOf) => {
  const LENGTH = 12;
  let showing = 0;
  for (let coins = 0; coins < 2 ** LENGTH; coins++) {
    const sequence = new SessionTest(0.05);
    let index = 0;
    for (; index < LENGTH && !sequence.shows("gain"); index++)
      sequence.add((coins >> index) & 1 ? "control" : "treated", lossOf(index));
    if (sequence.shows("gain")) showing++;
  }
  expect(showing).toBeGreaterThan(0);
  expect(showing / 2 ** LENGTH).toBeLessThanOrEqual(0.025);
});

test("one arm alone decides nothing, and no effect is measured against how often the controls fail", () => {
  expect(testOf(Array(50).fill(["control", 1])).judge().verdict).toBe("inconclusive");
  const alike = (length, loss) =>
    testOf(Array.from({ length }, (_, index) => [index % 2 ? "control" : "treated", loss]));
  expect([alike(60, 1), alike(60, 0), alike(1000, 0)].map((each) => each.judge().verdict)).toEqual([
    "no_effect",
    "inconclusive",
    "no_effect",
  ]);
});

test("a fall from 50% to 5% is forecast within 45 sessions, and trials of one failure share 5%", () => {
  expect(
    sessionsToVerdict(
      [
        [0, 0],
        [1, 0],
      ],
      { prevented: 0.9, alpha: alphaOfAttempt(1) },
      seededRandom("a"),
    ),
  ).toBeLessThanOrEqual(45);
  const falseGains = Array.from({ length: 1000 }, (_, index) => alphaOfAttempt(index + 1) / 2);
  expect(falseGains.reduce((a, b) => a + b)).toBeLessThan(0.05);
});
