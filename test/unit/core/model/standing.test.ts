import { expect, test } from "vitest";
import { standingOf } from "../../../../src/core/model/standing.js";

const day = (number) => `2026-01-0${number}T00:00:00.000Z`;
const inOrder = (...all) =>
  all.map(([method, verdict, figures = {}], at) => ({ method, verdict, figures, measuredAt: day(at + 1) }));
const NOTE = { kind: "note" };

test("the newest proof stands, beside the newest experiment that was decided", () => {
  const evidence = inOrder(
    ["advice", "refuted"],
    ["field", "helped"],
    ["advice", "confirmed"],
    ["trial", "inconclusive"],
  );
  expect(standingOf(NOTE, evidence)).toEqual({ proof: evidence[2], experiment: evidence[1] });
});

test.each(["overfit", "corrects"])("a trial marked %s takes back a trial's gain, but no field trial's", (flag) => {
  const after = (method) => inOrder([method, "helped"], ["trial", "inconclusive", { [flag]: 1 }]);
  expect(standingOf(NOTE, after("trial")).experiment).toBeUndefined();
  expect(standingOf(NOTE, after("field")).experiment?.verdict).toBe("helped");
});

test("an approved set-up command has only the replays of the project as it is since then", () => {
  const setup = { kind: "environment", edit: null, setup: "npm ci", changedAt: day(2) };
  const evidence = inOrder(["replay", "not_fixed"], ["replay", "already_green"], ["replay", "confirmed", { red: 3 }]);
  expect(standingOf({ ...setup, state: "queued" }, evidence).proof).toBe(evidence[2]);
  expect(standingOf({ ...setup, state: "applied" }, evidence).proof).toBe(evidence[1]);
  expect(standingOf({ ...setup, state: "applied", changedAt: day(3) }, evidence).proof).toBeUndefined();
});
