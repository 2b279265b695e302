import { expect, test } from "vitest";
import { fails, ok, prompt, tool } from "../../../support/transcripts.js";
import { createWorld, GREET_MISTAKE } from "../../../support/world.js";

const EDIT = tool("Edit", { file_path: "a.py" });

/** The method of each session's first episode, in one harvest. */
async function methodsOf(sessions) {
  const world = createWorld();
  for (const [index, steps] of sessions.entries()) world.claude(steps, { session: `s${index}` });
  const episodes = [...(await world.harvested()).episodes()];
  return sessions.map((_, index) => episodes.find(({ session }) => session === `s${index}`).method.split(".")[1]);
}

async function those(texts, stepsOf, method) {
  const methods = await methodsOf(texts.map(stepsOf));
  return texts.filter((_, index) => methods[index] === method);
}

test("a correction is told from a prompt that only starts like one", async () => {
  const corrections = [
    "No, the other file",
    "that’s not what I asked",
    "Still failing",
    "You broke the build",
    "revert that",
  ];
  const others = ["No, thanks", "Note the date", "Still, add a test too", "Stop the server", "now undo support"];
  expect(await those([...corrections, ...others], (text) => [EDIT, prompt(text), EDIT], "user_rebuke")).toEqual(
    corrections,
  );
});

test("an edit from the shell counts as an edit", async () => {
  const edits = [
    "sed -E -i 's/a/b/' a.py",
    "cat <<'EOF' > a.py\nx\nEOF",
    "cat >a.py <<EOF\nx\nEOF",
    "git apply fix.diff",
  ];
  const others = [
    "sed -n 1p a.py",
    "cat a.py 2> err",
    "echo 'a > b'",
    "echo x > /tmp/x",
    "echo x >&2",
    "make | tee log",
  ];
  expect(await those([...edits, ...others], (line) => [ok(line), ok("pytest")], "verified_green")).toEqual(edits);
});

test("only a check that ran, after the last edit, makes an episode green", async () => {
  const red = fails("pytest", "1 failed in 0.1s");
  expect(
    await methodsOf([
      [EDIT, red, EDIT, ok("pytest --version")],
      [EDIT, red, ok("pytest"), EDIT],
      [EDIT, ok("pytest"), red, ok("git status")],
      [EDIT, red, ok("pytest"), ok("git status")],
    ]),
  ).toEqual(["insufficient", "insufficient", "insufficient", "verified_green"]);
});

test("a weak label does not stand in for the third session that an automatic fix needs", async () => {
  const world = createWorld();
  world.repeat(GREET_MISTAKE, 2);
  world.claude([ok("greet2 world"), prompt("No, greet is not installed"), ok("ls")]);
  const flywheel = world.open();
  const objections = async () =>
    (await flywheel.loop({ dryRun: true })).steps[0].plan.gate.objections.map(({ code }) => code);
  expect(await objections()).toContain("rarely_seen");
  world.claude(GREET_MISTAKE);
  expect(await objections()).not.toContain("rarely_seen");
});
