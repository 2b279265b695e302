import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { goldOutcome } from "../../../../src/core/model/episode.js";
import { Store } from "../../../../src/platform/store/store.js";
import { fails, ok, prompt, toJsonl } from "../../../support/transcripts.js";
import { createWorld, GREET_MISTAKE } from "../../../support/world.js";

const RED = fails("pytest", "FAILED test_a.py::test_a\n1 failed in 0.1s");
const ENDED_RED = { label: "fail", tier: "strong", method: "transcript.unrecovered_terminal_error" };
const PERSON = { tier: "gold", method: "person" };

async function setUp() {
  const world = createWorld();
  world.claude([prompt("Mend the cart"), RED], { session: "s", start: "2026-03-01T10:00:00Z" });
  const flywheel = await world.harvested();
  return { world, flywheel, id: flywheel.labels.latest()[0].id, current: () => flywheel.labels.latest().at(-1) };
}

test("a person's label outlasts relabelling and a growing transcript, until it is taken back", async () => {
  const { world, flywheel, id, current } = await setUp();
  const note = `fine, with ghp_${"k9".repeat(18)}`;
  expect(await world.json(["label", id.slice(3, 9), "--pass", "--note", note])).toMatchObject({
    ...{ id, label: "pass", ...PERSON },
    evidence: [{ why: "fine, with [REDACTED]" }],
  });
  world.claude([prompt("Mend the cart"), RED, RED, prompt("No, wrong"), ok("ls")], {
    session: "s",
    start: "2026-03-01T10:00:00Z",
  });
  await flywheel.harvest();
  await flywheel.labels.relabel();
  expect(current()).toMatchObject({ id, label: "pass", ...PERSON });
  expect(await world.json(["label", id, "--fail"])).toMatchObject({ label: "fail", ...PERSON });
  expect(await world.json(["label", id, "--clear"])).toMatchObject(ENDED_RED);
  expect(await world.json(["label", id, "--clear"])).toMatchObject(ENDED_RED);
});

test.each(["0123", "3210", "2031"])("gold sources arriving in order %s have the same precedence", async (order) => {
  const { flywheel, id, current } = await setUp();
  const store = new Store(flywheel.home);
  onTestFinished(() => store.close());
  const methods = ["person", "verifier.resolved", "pull_request.merged", "merge"];
  for (const index of order) store.episodes.saveGold(id, goldOutcome(true, methods[index], "why"));
  const shown = ["person", "verifier", "pull_request", "import"].map((source) => {
    const { method } = current();
    store.episodes.withdrawGold(id, source);
    return method;
  });
  expect(shown).toEqual(methods);
  expect(current().tier).toBe("unknown");
});

test("an import does not overrule a person, and its label returns when theirs is cleared", async () => {
  const { world, flywheel, id, current } = await setUp();
  const old = {
    ...{ id: "ep_sha256:1", session_id: "s", prompt_id: "p", agent_id: "main", request: { text: "Mend the cart" } },
    ...{ started: "2026-03-01T10:00:01Z", ended: "2026-03-01T10:00:06Z", steps: [] },
    outcome: { label: "pass", tier: "gold", method: "merge", evidence: [] },
  };
  world.write(join(world.root, "old/episodes/app.jsonl"), toJsonl([old]));
  await flywheel.labels.set(id, "fail");
  await flywheel.import(join(world.root, "old"));
  expect(current()).toMatchObject({ id, label: "fail", ...PERSON });
  expect(await flywheel.labels.clear(id)).toMatchObject({ label: "pass", tier: "gold", method: "merge" });
  await expect(flywheel.labels.clear(id)).rejects.toMatchObject({ remedy: expect.stringContaining("--fail") });
});

test("flywheel 0.1's line relabels in place and prints tiers and labels", async () => {
  const { world, flywheel } = await setUp();
  const episodes = join(flywheel.home, "episodes");
  expect(await world.run(["label", "--in", episodes, "--out", episodes])).toEqual({
    status: 0,
    stdout: 'tiers {"gold":0,"strong":1,"weak":0,"unknown":0}\nlabels {"pass":0,"fail":1,"unknown":0}\n',
    stderr: "",
  });
});

test("--out takes a whole, private copy, and never replaces a store", async () => {
  const { world, flywheel, id } = await setUp();
  world.repeat(GREET_MISTAKE);
  await flywheel.apply((await world.proposed({ kind: "guard" })).fix.id, { approved: true });
  await flywheel.labels.set(id, "pass");
  const out = join(world.root, "copy");
  expect((await world.json(["label", "--out", join(out, "episodes")])).tiers.gold).toBe(1);
  expect(readdirSync(out).filter((name) => name.startsWith("."))).toEqual([]);
  expect(statSync(join(out, "flywheel.db")).mode & 0o077).toBe(0);
  expect(await world.json(["episodes", "--in", out])).toEqual(await world.json(["episodes"]));
  expect(await world.json(["ledger", "verify", "--in", out])).toMatchObject({ ok: true, entries: 1 });
  expect(await world.run(["label", "--out", out])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("already holds a store"),
  });
});

test("episodes are listed newest first, with their text made harmless", async () => {
  const { world, flywheel, id } = await setUp();
  world.claude([prompt("Later \u0007\u202e\nwork"), ok("ls")], { start: "2026-04-01T10:00:00Z" });
  await flywheel.harvest();
  const [, newest, oldest] = (await world.run(["episodes"])).stdout.split("\n");
  expect(newest).toMatch(/2026-04-01 10:00 +unknown +unknown +Later \uFFFD\uFFFD work$/);
  expect(oldest).toMatch(new RegExp(`^${id} .* fail +strong +Mend the cart$`));
  expect(await world.json(["episodes", "--top", "1"])).toHaveLength(1);
  expect(await world.json(["episodes", "--agent", "codex"])).toEqual([]);
});

test.each([
  ["label ep_", 2, "add --pass"],
  ["label --pass", 2, "name the episode"],
  ["label ep_ --pass --fail", 2, "cannot be used with"],
  ["label ep_ --pass --out elsewhere", 2, "cannot be used with"],
  ["label nothing --pass", 1, "flywheel episodes"],
])("`%s` is refused", async (line, status, hint) => {
  const { world, current } = await setUp();
  expect(await world.run(line.split(" "))).toMatchObject({ status, stderr: expect.stringContaining(hint) });
  expect(current()).toMatchObject(ENDED_RED);
  expect(existsSync(join(world.project, "elsewhere"))).toBe(false);
});

test("a labelled episode can be forgotten, note and all", async () => {
  const { world, flywheel, id } = await setUp();
  await flywheel.labels.set(id, "pass", { note: "a private remark" });
  await flywheel.forget({ session: "s" });
  expect(world.read(join(flywheel.home, "flywheel.db"))).not.toContain("a private remark");
  expect(flywheel.labels.latest()).toEqual([]);
});
