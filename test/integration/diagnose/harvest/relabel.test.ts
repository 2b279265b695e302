import { rmSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { stopMessage } from "../../../../src/core/model/guard-message.js";
import { clusterIdOf } from "../../../../src/core/model/signature.js";
import * as labeller from "../../../../src/diagnose/label/call.js";
import * as version from "../../../../src/diagnose/label/version.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { fails, ok, tool } from "../../../support/transcripts.js";
import { createWorld, GREET_MISTAKE, OWN_CLAUDE_MD } from "../../../support/world.js";

/** A later release: a higher version, and rules that give some failures another cause. All else is the real thing. */
const release = { raisedBy: 0, findCause: null };

beforeEach(skipStoreCopies);

beforeEach(() => {
  Object.assign(release, { raisedBy: 0, findCause: null });
  const [{ labelVersionWith }, { labelCall }] = [version, labeller];
  vi.spyOn(version, "labelVersionWith").mockImplementation((rules) => labelVersionWith(rules) + release.raisedBy);
  vi.spyOn(labeller, "labelCall").mockImplementation((request, ...rest) => {
    const label = labelCall(request, ...rest);
    const cause = label.failure && !label.failure.stopped && release.findCause?.(request.input ?? "");
    if (!cause) return label;
    if (cause === "none") return { status: "ok", failure: null };
    const signature = { cause, program: null, subject: null };
    const diagnosis = { ...label.failure.diagnosis, signature, title: cause };
    return { ...label, failure: { ...label.failure, diagnosis, cluster: clusterIdOf(signature) } };
  });
  return () => vi.restoreAllMocks();
});

async function changeRules(flywheel, findCause, paths = []) {
  Object.assign(release, { raisedBy: release.raisedBy + 1, findCause });
  await flywheel.harvest({ paths });
}

const missing = (command) => fails(command, `bash: line 1: ${command.split(" ")[0]}: command not found`, 127);
const greet = (whom) => [missing(`greet ${whom}`), ok(`greet2 ${whom}`, `hello ${whom}`)];
const outline = (flywheel) =>
  flywheel.clusters().map(({ id, signature, calls, state }) => ({ id, signature, calls, state }));
const bySignature = (flywheel) => Object.fromEntries(flywheel.clusters().map((each) => [each.signature, each]));
const soon = () => ({ start: new Date(Date.now() + 1000).toISOString() });

async function withLandedFix(world, kind = "note") {
  world.write(OWN_CLAUDE_MD, "# A\n");
  const { flywheel, fix } = await world.proposed({ kind });
  await flywheel.apply(fix.id, { approved: true });
  if (kind === "guard") await flywheel.installHook();
  return { flywheel, fix, id: fix.cluster };
}

test("a renamed cluster keeps its id, its state, its fix and the members whose transcripts are gone", async () => {
  const world = createWorld();
  const gone = world.claude(GREET_MISTAKE);
  world.repeat(GREET_MISTAKE, 3);
  const { flywheel, fix, id } = await withLandedFix(world);
  const { signature: old } = flywheel.cluster(id);
  rmSync(gone);
  await changeRules(flywheel, () => "renamed");

  expect(outline(flywheel)).toEqual([{ id, signature: "renamed", calls: 4, state: "fixed" }]);
  expect(flywheel.cluster(id).fixes).toMatchObject([{ id: fix.id, cluster: id }]);
  const [current, kept] = flywheel.cluster(id).membership.signatures;
  expect(current).toMatchObject({ signature: "renamed", calls: 3, isCurrent: true });
  expect(kept).toEqual({ signature: old, calls: 1, isCurrent: false, rulesVersion: current.rulesVersion - 1 });
  for (const name of [old, "renamed"]) expect(flywheel.cluster(name).id).toBe(id);
  expect(new Set([...flywheel.calls()].flatMap(({ cluster }) => cluster ?? []))).toEqual(new Set([id]));
  expect(flywheel.verifyLedger()).toMatchObject({ ok: true, entries: 1 });
  expect((await flywheel.loop()).steps).toMatchObject([{ result: "already_fixed" }]);
  expect((await flywheel.measure(fix.id))[0].verdict).toBe("confirmed");

  world.claude(GREET_MISTAKE, soon());
  await flywheel.harvest();
  expect(outline(flywheel)).toEqual([{ id, signature: "renamed", calls: 5, state: "regressed" }]);
  await changeRules(flywheel, null);
  expect(outline(flywheel)).toEqual([{ id, signature: old, calls: 5, state: "regressed" }]);
});

test("a guard's stopped calls and its backtest follow the cluster", async () => {
  const world = createWorld();
  world.repeat(GREET_MISTAKE, 3);
  const { flywheel, fix, id } = await withLandedFix(world, "guard");
  const stopped = [tool("Bash", { command: "greet world" }, stopMessage(id, fix.advice)), GREET_MISTAKE[1]];
  world.claude(stopped, soon());
  await flywheel.harvest();
  await changeRules(flywheel, () => "renamed");
  world.claude(stopped, soon());
  await flywheel.harvest();
  expect(outline(flywheel)).toEqual([{ id, signature: "renamed", calls: 5, state: "fixed" }]);
  expect((await flywheel.measure(fix.id))[0]).toMatchObject({ verdict: "confirmed", figures: { caught: 5 } });
});

test("clusters that merge keep the id that has a fix, and the other id still leads there", async () => {
  const world = createWorld();
  world.claude([missing("salute x")]);
  world.repeat(GREET_MISTAKE, 3);
  const { flywheel, id } = await withLandedFix(world, "guard");
  const other = bySignature(flywheel)["command-not-found:salute"].id;
  await changeRules(flywheel, () => "merged");
  expect(outline(flywheel)).toEqual([{ id, signature: "merged", calls: 4, state: "fixed" }]);
  expect(flywheel.cluster(other)).toMatchObject({ id, lineage: { formerIds: [other] } });

  await changeRules(flywheel, null);
  expect(outline(flywheel)).toEqual([
    { id: other, signature: "command-not-found:salute", calls: 1, state: "new" },
    { id, signature: "command-not-found:greet", calls: 3, state: "fixed" },
  ]);
});

test("a fix whose cluster's id gave way in a merge is still found, planned, measured and undone", async () => {
  const world = createWorld();
  world.installTool("salute2", "true");
  world.repeat([missing("salute x"), ok("salute2 x")], 3);
  world.repeat(GREET_MISTAKE, 3);
  const flywheel = await world.harvested();
  const [older, newer] = [
    await flywheel.propose("command-not-found:salute", { kind: "guard" }),
    await flywheel.propose("command-not-found:greet", { kind: "guard" }),
  ];
  await flywheel.apply(newer.id, { approved: true });
  await flywheel.installHook();
  await changeRules(flywheel, () => "merged");

  expect(outline(flywheel)).toMatchObject([{ id: older.cluster, calls: 6, state: "fixed" }]);
  expect(flywheel.cluster(newer.cluster).fixes).toHaveLength(2);
  expect((await flywheel.measure(newer.id))[0]).toMatchObject({ verdict: "confirmed", figures: { caught: 3 } });
  expect(flywheel.plan(newer.id).gate.objections.map(({ code }) => code)).not.toContain("rarely_seen");
  world.claude([tool("Bash", { command: "greet world" }, stopMessage(newer.cluster, newer.advice))]);
  await flywheel.forget({ session: "session-1" });
  await flywheel.harvest();
  expect(outline(flywheel)).toMatchObject([{ id: older.cluster, calls: 6 }]);
  expect((await flywheel.undo(newer.id)).fix.state).toBe("undone");
});

test.each([
  ["all at once", (files) => [files]],
  ["the smaller part first", (files) => [files.slice(-1), files]],
  ["the larger part first", (files) => [files.slice(0, 3), files]],
])(
  "in a split read %s, the id goes with most of the failures, and with those that cannot be read",
  async (_how, batches) => {
    const world = createWorld();
    const gone = world.claude(greet("nobody"));
    const files = ["a", "a", "a", "b"].map((whom) => world.claude(greet(whom)));
    const flywheel = await world.harvested();
    const [{ id, signature: old }] = flywheel.clusters();
    flywheel.ignore(id);
    rmSync(gone);
    const [first, ...later] = batches(files);
    await changeRules(flywheel, (input) => input === "greet a" && "most", first);
    for (const paths of later) await flywheel.harvest({ paths });

    const { most, [old]: rest } = bySignature(flywheel);
    expect(most).toMatchObject({ id, calls: 4, state: "ignored" });
    expect(rest).toMatchObject({ calls: 1, state: "ignored" });
    expect(flywheel.cluster(id).lineage.splitInto).toEqual([rest.id]);
    expect(flywheel.cluster(rest.id).lineage.splitFrom).toBe(id);
  },
);

test("in a split, the id follows a fix's witnesses, and only parts that hold one count as fixed", async () => {
  const world = createWorld();
  for (const whom of ["a", "a2", "b"]) world.claude(greet(whom));
  const { flywheel, fix, id } = await withLandedFix(world);
  world.repeat(greet("c"), 5);
  await flywheel.harvest();
  await changeRules(flywheel, (input) => input[6]);
  const { a, b, c } = bySignature(flywheel);
  expect([a, b, c].map((each) => [each.id === id, each.state, flywheel.cluster(each.id).fixes.length])).toEqual([
    [true, "fixed", 1],
    [false, "fixed", 1],
    [false, "recurring", 0],
  ]);
  expect((await flywheel.measure(fix.id))[0].verdict).toBe("confirmed");
});

test.each([
  ["greet", "ignored"],
  ["salute", "recurring"],
])("a merged cluster is ignored if most of its failures were: ignoring %s leaves it %s", async (program, state) => {
  const world = createWorld();
  world.claude([missing("salute x")]);
  world.repeat(GREET_MISTAKE, 2);
  const flywheel = await world.harvested();
  flywheel.ignore(`command-not-found:${program}`);
  await changeRules(flywheel, () => "merged");
  expect(outline(flywheel)).toMatchObject([{ calls: 3, state }]);
});

test("a cluster that the new rules do not touch, or cannot read, stays as it was", async () => {
  const world = createWorld();
  const gone = world.claude([missing("salute x")]);
  world.repeat(GREET_MISTAKE, 2);
  const flywheel = await world.harvested();
  const before = flywheel.clusters();
  rmSync(gone);
  await changeRules(flywheel, null);
  expect(flywheel.clusters()).toEqual(before);
});

test("a cluster whose calls no longer count as failed says so, and its fix can be undone", async () => {
  const world = createWorld();
  world.repeat(GREET_MISTAKE, 3);
  const { flywheel, fix, id } = await withLandedFix(world);
  await changeRules(flywheel, () => "none");
  expect(flywheel.clusters()).toEqual([]);
  expect(() => flywheel.cluster(id)).toThrow("has no failures left");
  await flywheel.undo(fix.id);
  expect(world.read(OWN_CLAUDE_MD)).toBe("# A\n");
});

test("a part that was split off keeps its id, and gains the older one, when a later reading brings it most of the rest", async () => {
  const world = createWorld();
  const files = ["b", "a", "a", "a"].map((whom) => world.claude(greet(whom)));
  const flywheel = await world.harvested();
  const [{ id }] = flywheel.clusters();
  await changeRules(flywheel, (input) => input === "greet a" && "most", files.slice(0, 2));
  const part = flywheel.cluster("most").id;
  await flywheel.harvest();
  expect(outline(flywheel)).toMatchObject([{ id: part, calls: 3 }, { calls: 1 }]);
  expect(flywheel.cluster(id)).toMatchObject({ id: part, lineage: { splitInto: [outline(flywheel)[1].id] } });
});

test("a user's own rule takes over two clusters, and gives them back when it is removed", async () => {
  const world = createWorld();
  world.repeat([fails("acme sync", "error: the moon is wrong")], 2);
  world.claude([fails("other push", "error: wrong moon")]);
  const flywheel = await world.harvested();
  flywheel.ignore(flywheel.clusters()[0].id);
  const before = outline(flywheel);
  const [smaller, ignored] = before;
  const rules = [{ cause: "moon", title: "The moon is wrong", pattern: "moon" }];
  const config = world.write(join(flywheel.home, "config.json"), JSON.stringify({ rules }));

  await world.json(["harvest"]);
  expect(outline(flywheel)).toEqual([{ id: ignored.id, signature: "moon", calls: 3, state: "ignored" }]);
  expect((await world.json(["show", smaller.id])).id).toBe(ignored.id);
  rmSync(config);
  await world.json(["harvest"]);
  expect(outline(flywheel)).toEqual(before);
});

test("a cluster that takes in an older one keeps its id, though it loses a member in the same reading", async () => {
  const world = createWorld();
  world.claude([missing("salute x")]);
  for (const whom of ["a", "a", "b"]) world.claude(greet(whom));
  const flywheel = await world.harvested();
  await changeRules(flywheel, (input) => input.startsWith("greet") && "wide");
  const { id } = flywheel.cluster("wide");
  await changeRules(flywheel, (input) => (input === "greet b" ? "narrow" : "wide"));
  expect(flywheel.cluster("wide")).toMatchObject({ id, calls: 3 });
});
