import { readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { withId } from "../../../../src/core/model/fix.js";
import { lineReplacement } from "../../../../src/core/text-edit/line-replacement.js";
import { linesOf } from "../../../../src/core/text-edit/lines.js";
import { noteLines } from "../../../../src/fix/propose/note.js";
import { armsOf, removeFixFrom } from "../../../../src/measure/trial/subject.js";
import { selectAdvice } from "../../../../src/platform/advice/selection.js";
import { Store } from "../../../../src/platform/store/store.js";
import { machineOf } from "../../../support/drafts.js";
import { createWorld, GREET_SCRIPT, SCRIPT_MISTAKE } from "../../../support/world.js";

const APPROVED = { approved: true };
const RULE = "- Greet with ./greet.sh";
const RULES = `# Rules\r\n\r\n${RULE}\r\n- Be kind.`;

/** Stores a fix that puts `lines` in the place of the line `old`, with all else taken from a note that could land by itself. */
async function replacing(old, lines, content = RULES) {
  const world = createWorld();
  const path = world.write("CLAUDE.md", content);
  world.write("greet.sh", GREET_SCRIPT);
  world.repeat(SCRIPT_MISTAKE);
  const { flywheel, fix: note } = await world.proposed();
  const store = new Store(flywheel.home);
  onTestFinished(() => store.close());
  const bytes = readFileSync(path);
  const first = linesOf(bytes).findIndex(({ text }) => text === old);
  const { kind, cluster, scope, criterion, source, advice, agents, correction } = note;
  const edit = lineReplacement(path, bytes, { first, count: 1 }, lines);
  const fix = store.fixes.add(withId({ kind, cluster, scope, criterion, source, advice, agents, correction, edit }), 0);
  store.fixes.addEvidence({ id: "ev_1", fix: fix.id, method: "advice", verdict: "confirmed", figures: {}, runs: [] });
  const judged = () => {
    const { ruling, objections } = flywheel.plan(fix.id).gate;
    return [ruling, ...objections.map(({ code }) => code)];
  };
  return { world, flywheel, store, fix, judged };
}

describe.each([
  ["replaces", ["- Greet with sh ./greet.sh"], "# Rules\r\n\r\n- Greet with sh ./greet.sh\r\n- Be kind."],
  ["deletes", [], "# Rules\r\n\r\n- Be kind."],
])("a fix that %s a line of the user's", (_action, lines, edited) => {
  test("always waits for a person, and is undone to the byte", async () => {
    const { world, flywheel, fix, judged } = await replacing(RULE, lines);
    expect(judged()).toEqual(["needs_approval", "changes_instructions"]);
    const { diff } = await flywheel.apply(fix.id, APPROVED);
    expect([world.read("CLAUDE.md"), diff]).toEqual([edited, expect.stringContaining(`\n-${RULE}`)]);
    expect(flywheel.plan(fix.id).isMissing).toBe(false);
    await flywheel.undo(fix.id);
    expect(world.read("CLAUDE.md")).toBe(RULES);
    expect(await flywheel.ledger.verify()).toMatchObject({ problems: [] });
  });

  test("follows its line as the file changes, before it lands and after", async () => {
    const { world, flywheel, fix } = await replacing(RULE, lines);
    world.write("CLAUDE.md", `First.\r\n${RULES}`);
    await flywheel.apply(fix.id, APPROVED);
    world.write("CLAUDE.md", `${world.read("CLAUDE.md")} Always.`);
    await flywheel.undo(fix.id);
    expect(world.read("CLAUDE.md")).toBe(`First.\r\n${RULES} Always.`);
  });

  test("is missing once a checkout brings the old line back, and is left behind if one brings the edit back", async () => {
    const { world, flywheel, fix } = await replacing(RULE, lines);
    await flywheel.apply(fix.id, APPROVED);
    world.write("CLAUDE.md", RULES);
    expect(flywheel.plan(fix.id).isMissing).toBe(true);
    expect(await flywheel.undo(fix.id)).toMatchObject({ diff: null, fix: { state: "undone" } });
    world.write("CLAUDE.md", edited);
    expect(flywheel.plan(fix.id).isLeftBehind).toBe(true);
  });

  test("is not undone into a file that has been rewritten", async () => {
    const { world, flywheel, fix } = await replacing(RULE, lines);
    await flywheel.apply(fix.id, APPROVED);
    world.write("CLAUDE.md", "All new.\n");
    await expect(flywheel.undo(fix.id)).rejects.toMatchObject({ code: "conflict" });
    expect(world.read("CLAUDE.md")).toBe("All new.\n");
  });

  test("is the one difference between a trial's arms, whether it has landed or not", async () => {
    const { world, flywheel, fix } = await replacing(RULE, lines);
    const site = { driver: "claude", machine: machineOf(world), snapshot: world.project, project: world.project };
    const armWith = (text) => ({ files: [{ path: "CLAUDE.md", text }], guards: [], watchFor: lines });
    const arms = { control: armWith(RULES), treated: armWith(edited) };
    expect(armsOf({ fix, treatment: "fix" }, site)).toEqual(arms);
    expect(() => armsOf({ fix, treatment: "fix" }, { ...site, driver: "codex" })).toThrow("not in AGENTS.md");
    await flywheel.apply(fix.id, APPROVED);
    expect(armsOf({ fix, treatment: "fix" }, site)).toEqual(arms);
    removeFixFrom(world.project, fix, world.project);
    expect(world.read("CLAUDE.md")).toBe(RULES);
  });

  test("is never given by the hook, as advice or in a field trial", async () => {
    const { flywheel, store, fix } = await replacing(RULE, lines);
    expect(selectAdvice(store, [store.fixes.find(fix.id)]).advised).toEqual([]);
    await expect(async () => flywheel.field.start(fix.id, APPROVED)).rejects.toThrow("cannot be given to half");
  });
});

describe("the gate", () => {
  const NOTE = noteLines("cl_1", "Ours.");
  test.each([
    ["edits_structure", "name: a", ["allowed-tools: Bash"], "---\nname: a\n---\nText.\n"],
    ["edits_structure", "Text.", ["---", "allowed-tools: Bash", "---"], "Text.\n"],
    ["edits_structure", "```sh", [], "a\n```sh\n@~/private.md\n```\n"],
    ["edits_structure", NOTE[1], [], `a\n${NOTE.join("\n")}\n`],
    ["secret_in_text", "API_TOKEN=abc123def", [], "a\nAPI_TOKEN=abc123def\n"],
    ["not_text", "caf\ufffd", [], Buffer.from("a\ncaf\xe9\n", "latin1")],
    ["hidden_markup", RULE, ["<!-- unseen -->"], RULES],
    ["too_many_lines", RULE, Array(21).fill("More."), RULES],
  ])("blocks %s: %j", async (code, old, lines, content) => {
    expect((await replacing(old, lines, content)).judged()).toEqual(["block", code]);
  });

  test.each([
    ["anchor_absent", "# Rules\n"],
    ["anchor_repeated", `${RULE}\n${RULE}\n`],
    ["already_present", "New.\n"],
  ])("blocks %s once the file is %j", async (code, content) => {
    const { world, judged } = await replacing(RULE, ["New."]);
    world.write("CLAUDE.md", content);
    expect(judged()).toEqual(["block", code]);
  });

  test("is shown no secret of the old lines, since none is stored", async () => {
    const { fix } = await replacing("API_TOKEN=abc123def", [], "a\nAPI_TOKEN=abc123def\n");
    expect(JSON.stringify(fix)).not.toContain("abc123def");
  });

  test("judges the new lines for risk, though the advice beside them is harmless", async () => {
    expect((await replacing(RULE, ["Use sudo."])).judged()).toContain("risky_advice");
  });
});
