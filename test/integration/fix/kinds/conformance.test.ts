import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { replacesInstructions, setupOf } from "../../../../src/core/model/change.js";
import { isSameFix, KINDS } from "../../../../src/fix/kinds/list.js";
import { draftOf } from "../../../../src/fix/propose/from-draft.js";
import { parseReply } from "../../../../src/fix/writers/reply.js";
import { armsOf } from "../../../../src/measure/trial/subject.js";
import { trialPath } from "../../../../src/platform/home/trial-files.js";
import { drafting, edit, machineOf, setup } from "../../../support/drafts.js";
import { createWorld, GREET_SCRIPT, SCRIPT_MISTAKE, snapshot } from "../../../support/world.js";

const APPROVED = { approved: true };
const ADVICE = { advice: "Run the script with `sh`.", command: "sh ./greet.sh" };

/** Drafts for `SCRIPT_MISTAKE`. A kind that has none here is tested on its own placeholder. */
const DRAFTS = {
  note: [ADVICE],
  guard: [ADVICE],
  environment: [edit("a.txt", "b", "c"), edit("a.txt", "b\n", ""), edit("new/b.txt", "", "b\n"), setup("mkdir out")],
};

function draftsOf({ name, drafting: { placeholder } }) {
  const drafts = DRAFTS[name] ?? (placeholder ? [placeholder("It stands in for a fix.")] : []);
  return drafts.map((draft) => ({ kind: name, ...draft }));
}

/** The user's files have line endings and an end that a careless edit would lose. */
async function proposed(draft) {
  const world = createWorld();
  world.write("CLAUDE.md", "# Rules\r\n\r\nBe kind.");
  world.write("a.txt", "a\r\nb\r\nd");
  world.write("greet.sh", GREET_SCRIPT);
  world.repeat(SCRIPT_MISTAKE);
  const { flywheel, add } = await drafting(world);
  const fix = add(draft);
  const blocks = flywheel.plan(fix.id).gate.objections.filter(({ ruling }) => ruling === "block");
  expect(blocks, `The gate blocks this draft. Put one that it lets through into DRAFTS.${draft.kind}`).toEqual([]);
  const userFiles = () => Object.entries(snapshot(world.root)).filter(([name]) => !name.includes(".flywheel"));
  return { world, flywheel, fix, add, userFiles };
}

describe.each(KINDS)("the kind $name", (kind) => {
  test("has a draft to be tested on", () => {
    expect(draftsOf(kind), `${kind.name} has no placeholder, so add a draft to DRAFTS in this file`).not.toEqual([]);
  });

  test("takes a reply in each form that it shows to a writer, and each has its advice field", () => {
    for (const { fields } of kind.drafting.forms) {
      const reply = { kind: kind.name, ...fields };
      expect(parseReply(JSON.stringify(reply), [kind.name])).toEqual(reply);
      expect(fields).toHaveProperty(kind.drafting.adviceField);
    }
  });

  describe.each(draftsOf(kind))("%j", (draft) => {
    test("comes back from its fix, which is the same fix whoever wrote it", async () => {
      const { fix, add } = await proposed(draft);
      expect(draftOf(fix)).toEqual(draft);
      const again = add(draft, { writer: "person" });
      expect([again.id === fix.id, isSameFix(fix, again)]).toEqual([false, true]);
    });

    test("waits for a person, is applied, found present, and undone to the byte", async () => {
      const { flywheel, fix, userFiles } = await proposed(draft);
      const before = userFiles();
      await expect(flywheel.apply(fix.id)).rejects.toMatchObject({ code: "needs_approval" });
      expect(userFiles()).toEqual(before);

      const { diff } = await flywheel.apply(fix.id, APPROVED);
      expect(diff === null).toBe(setupOf(fix) !== null);
      expect(flywheel.plan(fix.id)).toMatchObject({ fix: { state: "applied" }, isMissing: false });
      expect(flywheel.fixes()).toMatchObject([{ id: fix.id, kind: kind.name }]);

      await flywheel.undo(fix.id);
      expect(userFiles()).toEqual(before);
      expect(flywheel.plan(fix.id)).toMatchObject({ fix: { state: "undone" }, isLeftBehind: false });
      expect(await flywheel.ledger.verify()).toMatchObject({ problems: [] });
    });

    test.skipIf("setup" in draft)("is missed once its file is put back as it was", async () => {
      const { flywheel, fix } = await proposed(draft);
      const { target } = flywheel.plan(fix.id);
      const before = existsSync(target) ? readFileSync(target) : null;
      await flywheel.apply(fix.id, APPROVED);
      if (before) writeFileSync(target, before);
      else rmSync(target);
      expect(flywheel.plan(fix.id).isMissing).toBe(true);
    });

    test("reaches only the treated arm of a trial, the same before and after it lands, or is refused one", async () => {
      const { world, flywheel, fix } = await proposed(draft);
      const site = { driver: "claude", machine: machineOf(world), snapshot: world.project, project: world.project };
      const armsFor = (treatment) => armsOf({ fix, treatment }, site);
      if (kind.trial === null) return expect(() => armsFor("fix")).toThrow(fix.id);

      const { control, treated } = armsFor("fix");
      const told = ({ files, guards }) => JSON.stringify([files, guards]);
      // An edit of the user's own lines shows in those lines, and its advice only explains it.
      const [added, removed] = replacesInstructions(fix) ? [fix.edit.lines, fix.edit.oldLines] : [[fix.advice], []];
      const armsWith = (line) => [control, treated].map((arm) => told(arm).includes(JSON.stringify(line).slice(1, -1)));
      const onlyIn = (lines, others) => lines.filter((line) => !others.some((other) => other.includes(line)));
      expect(treated).not.toEqual(control);
      for (const line of onlyIn(added, removed)) expect(armsWith(line), line).toEqual([false, true]);
      for (const line of onlyIn(removed, added)) expect(armsWith(line), line).toEqual([true, false]);
      expect(armsFor("nothing")).toEqual({ control, treated: control });
      if (kind.trial.placebo(fix)) expect(told(armsFor("placebo").treated)).not.toContain(fix.advice);
      await flywheel.apply(fix.id, APPROVED);
      expect(armsFor("fix")).toEqual({ control, treated });
    });

    test("is given to half of the sessions of a field trial, or is refused one", async () => {
      const { flywheel, fix } = await proposed(draft);
      const start = async () => flywheel.field.start(fix.id, APPROVED);
      if (kind.fieldTrial(fix) === null) return expect(start()).rejects.toThrow("cannot be given to half");
      const { id } = await start();
      expect(readFileSync(trialPath(flywheel.home, id), "utf8")).toContain(fix.advice);
    });
  });
});
