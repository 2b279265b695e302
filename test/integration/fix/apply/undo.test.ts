import { existsSync } from "node:fs";
import { beforeEach, expect, test } from "vitest";
import { drafting, edit, skill } from "../../../support/drafts.js";
import { gitIn } from "../../../support/git.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { createWorld, SCRIPT_MISTAKE } from "../../../support/world.js";

const APPROVED = { approved: true };
const NOTE = { kind: "note", advice: "Run it through `sh`." };

/** The fix is applied in a repository whose branches `master` and `other` have none of it. */
async function applied(draft = NOTE) {
  const world = createWorld();
  const git = gitIn(world);
  const commit = () => git("add", "-A") && git("commit", "-m", "Work");
  world.write("CLAUDE.md", "# A\n");
  world.write("tools.txt", "old\n");
  commit();
  git("branch", "other");
  world.repeat(SCRIPT_MISTAKE);
  const { flywheel, add } = await drafting(world);
  const fix = add(draft);
  await flywheel.apply(fix.id, APPROVED);
  const holdsIt = () => existsSync(fix.edit.path) && /flywheel:begin|new|greet2/.test(world.read(fix.edit.path));
  return { world, flywheel, add, fix, git, commit, holdsIt, state: () => flywheel.plan(fix.id).fix.state };
}

const KINDS = [
  ["a note", NOTE],
  ["a skill", skill()],
  ["an edit", edit("tools.txt", "old", "new")],
];

beforeEach(skipStoreCopies);

test.each(KINDS)("%s that only another branch has stays applied, and is undone there", async (_kind, draft) => {
  const { flywheel, fix, git, commit, holdsIt, state } = await applied(draft);
  commit();
  git("switch", "other");
  await expect(flywheel.undo(fix.id)).rejects.toThrow("but master has it");
  expect(state()).toBe("applied");
  git("switch", "master");
  await flywheel.undo(fix.id);
  expect([state(), holdsIt()]).toEqual(["undone", false]);
});

test.each(KINDS)("%s that was marked undone while out of sight can still be taken out", async (_kind, draft) => {
  const { flywheel, fix, git, holdsIt, state } = await applied(draft);
  git("stash", "--include-untracked");
  await flywheel.undo(fix.id);
  git("stash", "pop");
  expect([state(), holdsIt()]).toEqual(["undone", true]);
  expect(flywheel.plan(fix.id).notices).toContainEqual(expect.stringContaining("its file has it again"));
  expect((await flywheel.status()).leftBehind).toEqual([fix.id]);
  await flywheel.undo(fix.id);
  expect([holdsIt(), git("status", "--porcelain").toString(), flywheel.verifyLedger().ok]).toEqual([false, "", true]);
});

test("undo names the other branches that have the note, and takes it out of each, even once it is retired", async () => {
  const { world, flywheel, fix, git, commit, state } = await applied();
  commit();
  git("branch", "feature");
  expect((await flywheel.watch.retire(fix.id)).notices).toEqual([expect.stringContaining("committed on feature.")]);
  commit();
  git("switch", "feature");
  world.write("CLAUDE.md", `${world.read("CLAUDE.md")}Mine\n`);
  await flywheel.undo(fix.id);
  expect([state(), world.read("CLAUDE.md")]).toEqual(["rejected", "# A\nMine\n"]);
});

test("a note that was removed by hand counts as undone, though an older branch has it", async () => {
  const { world, flywheel, fix, git, commit } = await applied();
  commit();
  git("branch", "older");
  world.write("CLAUDE.md", "# B\n");
  commit();
  expect((await flywheel.undo(fix.id)).fix.state).toBe("undone");
});

test("a note that a squash brought over, and that was then removed by hand, counts as undone", async () => {
  const { world, flywheel, fix, git, commit } = await applied();
  commit();
  git("switch", "other");
  git("merge", "--squash", "master");
  git("commit", "-m", "Squashed");
  world.write("CLAUDE.md", "# B\n");
  commit();
  const notices = [expect.stringContaining("committed on master.")];
  expect(await flywheel.undo(fix.id)).toMatchObject({ fix: { state: "undone" }, notices });
});

test.each([NOTE.advice, "Use `sh`."])("undoing again leaves a later note on the same failure: %s", async (advice) => {
  const { world, flywheel, add, fix } = await applied();
  await flywheel.undo(fix.id);
  await flywheel.apply(add({ ...NOTE, advice }, { writer: "codex" }).id, APPROVED);
  expect((await flywheel.undo(fix.id)).diff).toBeNull();
  expect(world.read("CLAUDE.md")).toContain(advice);
});

test.each([
  ["laid out anew", "\n\n* Run it\n  through `sh`.\n\n", false],
  ["emptied", "\n", true],
])("undo takes out a note that was only %s", async (_what, body, isMissing) => {
  const { world, flywheel, fix } = await applied();
  world.write("CLAUDE.md", world.read("CLAUDE.md").replace(`\n- ${NOTE.advice}\n`, body));
  expect(flywheel.plan(fix.id).isMissing).toBe(isMissing);
  await flywheel.undo(fix.id);
  expect(world.read("CLAUDE.md")).toBe("# A\n");
});
