import { expect, test } from "vitest";
import { drafting, skill } from "../../../support/drafts.js";
import { createWorld, GREET_MISTAKE, OWN_CLAUDE_MD } from "../../../support/world.js";

const KEY = `ghp_${"aB3dE5fG7h".repeat(3)}123456`;
const WORDS = "Say hello with `greet2` only.";

async function landed() {
  const world = createWorld();
  world.write(OWN_CLAUDE_MD, "# Mine\n");
  world.repeat(GREET_MISTAKE);
  const { flywheel, fix } = await world.proposed();
  await flywheel.apply(fix.id, { approved: true });
  const rewrite = (from, to) => world.write(OWN_CLAUDE_MD, world.read(OWN_CLAUDE_MD).replace(from, to));
  return { world, flywheel, fix, rewrite };
}

test("a note that was reworded by hand is shown and served as its file has it", async () => {
  const { world, flywheel, fix, rewrite } = await landed();
  rewrite(fix.advice, WORDS.replace(" with", "\n  with"));
  for (const command of [["fixes"], ["show", fix.id], ["why", fix.id], ["watch", fix.id]]) {
    const shown = (await world.run(command)).stdout.replace(/\s+/g, " ");
    expect([shown.includes("Say hello"), shown.includes("Use `greet2")], command[0]).toEqual([true, false]);
  }
  const page = world.read((await flywheel.atlas.write()).path);
  expect([page.includes(WORDS), page.includes("Use `greet2`, not `greet`")]).toEqual([true, false]);
  expect(await flywheel.advice.pitfalls({ project: world.project })).toMatchObject([{ advice: WORDS }]);
  expect(flywheel.cluster(fix.cluster).fixes).toMatchObject([{ advice: WORDS, original: { advice: fix.advice } }]);
  expect(flywheel.plan(fix.id).notices).toEqual([expect.stringContaining("reworded")]);
  expect((await flywheel.watch.guard(fix.id)).fix).toMatchObject({ advice: WORDS, source: "person" });
  expect(flywheel.verifyLedger().ok).toBe(true);
});

test("a secret that was typed into a note is not shown", async () => {
  const { flywheel, fix, rewrite } = await landed();
  rewrite(fix.advice, `Greet with ${KEY}.`);
  const shown = JSON.stringify(flywheel.fixes());
  expect([shown.includes("Greet with"), shown.includes(KEY)]).toEqual([true, false]);
});

test("a note that a formatter has only laid out anew is not reworded", async () => {
  const { flywheel, fix, rewrite } = await landed();
  rewrite("\n- In the project ", "\n\n* In the project\n  ");
  expect(flywheel.plan(fix.id)).toMatchObject({ fix: { advice: fix.advice }, notices: [] });
});

test("a skill is listed with the description that its file has", async () => {
  const world = createWorld();
  world.repeat(GREET_MISTAKE);
  const { flywheel, add } = await drafting(world);
  const { id, edit } = add(skill({ description: 'Use to say "hello".' }));
  await flywheel.apply(id, { approved: true });
  world.write(edit.path, `${world.read(edit.path)}\n\n`);
  expect(flywheel.plan(id).fix.original).toBeUndefined();
  world.write(edit.path, "---\nname: greeting\ndescription: Use at the door.\n---\nWave.\n");
  expect(flywheel.review.show(id)).toMatchObject({ fix: { advice: "Use at the door." }, fields: { body: "Wave." } });
});

test("a trial of a reworded note says which words it tries, and a field trial is refused", async () => {
  const { world, flywheel, fix, rewrite } = await landed();
  rewrite(fix.advice, WORDS);
  const { notices } = await world.json(["trial-run", fix.id, "--agent", "fake", "--dry-run"]);
  expect(notices).toContainEqual(expect.stringContaining("reworded"));
  await expect(flywheel.field.start(fix.id, { approved: true })).rejects.toThrow("has been reworded");
  expect(flywheel.field.list()).toEqual([]);
});
