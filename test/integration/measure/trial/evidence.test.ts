import { expect, test } from "vitest";
import { hashValue } from "../../../../src/core/model/hash.js";
import { hashOfFix } from "../../../../src/fix/attest/decisions.js";
import { recordEvidence } from "../../../../src/measure/proofs/measure.js";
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

  const { state, changedAt, verdict, effect, ...content } = note;
  expect(hashOfFix(store.fixes.named(note.id))).toBe(hashValue(content));
  store.close();
});
