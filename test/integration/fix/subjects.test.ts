import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { withId } from "../../../src/core/model/fix.js";
import { fieldsForLesson, fieldsForRule } from "../../../src/core/model/subject.js";
import { fingerprintOf } from "../../../src/core/text-edit/fingerprints.js";
import { lineReplacement } from "../../../src/core/text-edit/line-replacement.js";
import { Store } from "../../../src/platform/store/store.js";
import { releasedHome } from "../../support/released-home.js";
import { createWorld, GREET_MISTAKE, ROOT } from "../../support/world.js";

function openStore(world) {
  const store = new Store(world.env.FLYWHEEL_HOME);
  onTestFinished(() => store.close());
  return store;
}

describe("a fix of a rule", () => {
  const RULE = "- Always run `greet`.";
  const FILE = `# Shop\n\n${RULE}\n- Be brief.\n`;

  /** A project with one session, and a fix that deletes a line of its CLAUDE.md. */
  async function withFix() {
    const world = createWorld();
    const path = world.write("CLAUDE.md", FILE);
    world.claude(GREET_MISTAKE, { session: "one" });
    world.claude(GREET_MISTAKE, { session: "two" });
    const flywheel = world.open();
    await flywheel.harvest({ threads: 1 });
    const subject = { kind: "rule", path, lines: [fingerprintOf(RULE)] };
    const content = {
      kind: "note",
      ...fieldsForRule(subject, Date.now()),
      scope: { kind: "project", root: world.project },
      source: "stock",
      advice: "Delete the rule: `greet` is gone.",
      correction: null,
      agents: ["claude-code"],
      edit: lineReplacement(path, readFileSync(path), { first: 2, count: 1 }, []),
    };
    return { world, flywheel, subject, fix: openStore(world).fixes.add(withId(content), Date.now(), subject) };
  }

  test("is shown, lands only with a person's approval, and is traced and undone", async () => {
    const { world, flywheel, subject, fix } = await withFix();
    expect(flywheel.review.queue({ all: true })).toMatchObject([{ id: fix.id, subject }]);
    expect((await world.run(["show", fix.id])).stdout).toContain(`-${RULE}`);
    const codes = flywheel.plan(fix.id).gate.objections.map(({ code }) => code);
    expect(codes).toContain("about_your_rule");
    expect(codes).not.toContain("rarely_seen");
    expect((await world.run(["apply", fix.id])).stderr).toContain("needs your approval");
    expect((await world.run(["trial-run", fix.id])).stderr).toContain("is about a rule");

    await world.json(["apply", fix.id, "--yes"]);
    expect(world.read("CLAUDE.md")).toBe("# Shop\n\n- Be brief.\n");
    expect(await world.json(["why", fix.cluster])).toMatchObject({
      id: fix.id,
      cause: { rule: subject, calls: 0 },
      decisions: [{ event: "applied", decidedBy: "person" }],
      verified: true,
    });
    expect((await world.run(["why", fix.id])).stdout).toContain("1 line that you wrote");
    for (const command of [["watch"], ["status"], ["report", "--out", join(world.root, "atlas.html")]])
      expect(await world.run(command), command[0]).toMatchObject({ status: 0 });

    await world.json(["undo", fix.id]);
    expect(world.read("CLAUDE.md")).toBe(FILE);
  });

  test("outlasts a session that is forgotten, and is forgotten with its project", async () => {
    const { world, flywheel, fix } = await withFix();
    expect((await flywheel.forget({ session: "one" })).fixes).toEqual([]);
    expect((await flywheel.forget({ project: world.project })).fixes).toEqual([fix.id]);
    expect(flywheel.fixes()).toEqual([]);
    expect(openStore(world).clusters.ids().size).toBe(0);
  });
});

describe("the lessons that 968cbec stored", () => {
  const FIXTURE = join(ROOT, "test/fixtures/lessons-968cbec");
  const SHOWN = JSON.parse(readFileSync(join(FIXTURE, "fixes.json"), "utf8"));
  const [queued, applied] = SHOWN;

  test("keep their ids and fields, and have a lesson as their subject in place of an empty cluster", () => {
    const world = releasedHome(FIXTURE);
    const flywheel = world.open();
    const fixes = flywheel.fixes();
    expect(fixes).toMatchObject(SHOWN);
    expect(fixes.map(({ subject }) => subject)).toEqual([
      { kind: "lesson", suite: "beta", message: "files must say beta", simulated: true },
      { kind: "lesson", suite: "alpha", message: "files must say alpha", simulated: false },
    ]);
    expect(flywheel.verifyLedger()).toMatchObject({ ok: true, entries: 3 });
    expect(openStore(world).clusters.ids().size).toBe(0);
    // `learn` finds a lesson again by these.
    for (const { subject, advice, cluster, criterion } of fixes)
      expect(fieldsForLesson(subject, advice, criterion.since)).toEqual({ cluster, criterion });
  });

  test("are traced by their markers, watched, edited, applied and undone", async () => {
    const world = releasedHome(FIXTURE);
    expect(await world.json(["why", applied.edit.lines[0]])).toMatchObject({ id: applied.id, verified: true });
    expect(JSON.stringify(await world.json(["watch"]))).toContain('"title":"files must say alpha"');
    expect((await world.json(["status"])).queue).toEqual([queued.id]);

    await world.json(["review", queued.id, "--set", "advice=Say beta."]);
    const edited = (await world.json(["fixes"])).find(({ replaces }) => replaces === queued.id);
    expect(edited).toMatchObject({ state: "queued", subject: { kind: "lesson", suite: "beta" } });
    await world.json(["apply", edited.id, "--yes"]);
    await world.json(["undo", applied.id]);
    expect(world.read("AGENTS.md").match(/^- .*/gm)).toEqual(["- Say beta."]);
    expect((await world.json(["ledger", "verify"])).ok).toBe(true);
  });
});
