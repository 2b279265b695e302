import { expect, test } from "vitest";
import { hashValue } from "../../../../src/core/model/hash.js";
import { hashOfFix } from "../../../../src/fix/attest/ledger.js";
import { recordEvidence, recordTrialResult } from "../../../../src/measure/proofs/measure.js";
import { Store } from "../../../../src/platform/store/store.js";
import { drafting, skill } from "../../../support/drafts.js";
import { PYTHON_MISTAKE } from "../../../support/transcripts.js";
import { createWorld, OWN_CLAUDE_MD } from "../../../support/world.js";

test("experiments stand beside proofs: a gain vouches for an unproven fix, and overrules nothing", async () => {
  const world = createWorld();
  world.repeat(PYTHON_MISTAKE);
  world.write(OWN_CLAUDE_MD, "# Mine\n");
  const { flywheel, add } = await drafting(world);
  const store = new Store(flywheel.home);
  let clock = 0;
  const after = (fix, method, verdict, figures = {}) => {
    recordEvidence({ store, now: () => clock++ }, fix, { method, verdict, detail: "", figures, runs: [] });
    const { fix: stored, gate } = flywheel.plan(fix.id);
    return [stored.verdict, stored.effect, ...gate.objections.map(({ code }) => code)];
  };

  const note = await flywheel.propose(flywheel.clusters()[0].id);
  expect(after(note, "advice", "not_replayable")).toEqual(["not_replayable", null, "unconfirmed"]);
  expect(after(note, "trial", "helped")).toEqual(["not_replayable", "helped"]);
  expect(after(note, "field", "inconclusive")).toEqual(["not_replayable", "helped"]);
  expect(after(note, "trial", "inconclusive", { overfit: 1 })).toEqual(["not_replayable", null, "unconfirmed"]);
  expect(after(note, "field", "helped")).toEqual(["not_replayable", "helped"]);
  expect(after(note, "advice", "refuted")).toEqual(["refuted", "helped", "unconfirmed"]);
  expect(after(note, "advice", "confirmed")).toEqual(["confirmed", "helped"]);
  expect(after(note, "field", "harmed")).toEqual(["confirmed", "harmed", "harmed"]);
  expect(after(note, "trial", "no_effect")).toEqual(["confirmed", "no_effect", "harmed", "no_effect"]);
  expect(after(note, "trial", "helped")).toEqual(["confirmed", "helped", "harmed"]);
  expect(after(add(skill()), "trial", "helped")).toEqual([null, "helped", "creates_file", "model_written"]);

  const { subject, state, changedAt, verdict, effect, ...content } = note;
  expect(hashOfFix(store.fixes.named(note.id))).toBe(hashValue(content));
  store.close();
});

test("a result is stored once for its trial and pairs, however it is worded and whichever release stored it", async () => {
  const world = createWorld();
  world.repeat(PYTHON_MISTAKE);
  const { flywheel } = await drafting(world);
  const note = await flywheel.propose(flywheel.clusters()[0].id);
  const store = new Store(flywheel.home);
  let clock = 0;
  const context = { store, now: () => clock++ };
  const result = (experiment, changes) => {
    const figures = { delta: 1, low: 0.1, high: 1, pairs: 8, ...changes };
    return { method: "trial", experiment, verdict: "helped", detail: `Wording ${clock}.`, figures, runs: [] };
  };
  const record = (experiment, changes) => recordTrialResult(context, note, result(experiment, changes)).id;

  const withoutId = recordEvidence(context, note, { ...result(undefined), detail: "It helped. See tr_1." }).id;
  expect(record("tr_1")).toBe(withoutId);
  const longer = record("tr_1", { pairs: 9 });
  const other = record("tr_12");
  expect(record("tr_1", { pairs: 9 })).toBe(longer);
  const correction = record("tr_1", { pairs: 9, delta: 0, corrects: 1 });
  expect(record("tr_1", { pairs: 9, delta: 0 })).toBe(correction);
  expect(store.fixes.evidence(note.id).map(({ id }) => id)).toEqual([withoutId, longer, other, correction]);
  store.close();
});
