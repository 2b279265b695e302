import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fails, ok, tool } from "../../../support/transcripts.js";
import { createWorld, GREET_SCRIPT, SCRIPT_MISTAKE, snapshot } from "../../../support/world.js";

const LAND = { mode: "auto", apply: true };
const results = ({ steps }) => steps.map(({ result, plan }) => (plan ? `${result} ${plan.fix.kind}` : result));

function setUp(times = 3) {
  const world = createWorld();
  world.write("CLAUDE.md", "# A\n");
  world.write("greet.sh", GREET_SCRIPT);
  world.repeat(SCRIPT_MISTAKE, times);
  return world;
}

test("lands only what is confirmed, queues stock advice, guesses nothing, and does no more the second time", async () => {
  const world = setUp(5);
  world.repeat([tool("Edit", { file_path: "/a" }, "File has not been read yet.")], 3);
  world.repeat([fails("acme", "error: no")], 2);
  const flywheel = world.open();
  expect(results(await flywheel.loop(LAND))).toEqual(["applied note", "queued note", "no_fix_known"]);
  const landed = world.read("CLAUDE.md");
  expect(landed.match(/^- /gm)).toHaveLength(1);

  expect(results(await flywheel.loop(LAND))).toEqual(["queued note", "no_fix_known", "already_fixed"]);
  expect(world.read("CLAUDE.md")).toBe(landed);
  expect(flywheel.verifyLedger()).toMatchObject({ ok: true, entries: 2 });
});

test.each([{ mode: "review", apply: true }, { mode: "auto" }])(
  "%j queues a confirmed fix, which can then be applied",
  async (options) => {
    const world = setUp();
    const flywheel = world.open();
    expect(results(await flywheel.loop(options))).toEqual(["queued note"]);
    expect(world.read("CLAUDE.md")).toBe("# A\n");
    expect((await flywheel.apply(flywheel.fixes()[0].id)).fix.state).toBe("applied");
  },
);

test("a newer fix takes an older one's place in the queue", async () => {
  const world = setUp();
  const flywheel = world.open();
  await flywheel.loop();
  world.claude(SCRIPT_MISTAKE);
  await flywheel.loop();
  expect(
    flywheel
      .fixes()
      .map(({ state }) => state)
      .sort(),
  ).toEqual(["queued", "superseded"]);
});

test.each([
  ["the advice is false", (world) => world.write("greet.sh", "#!/bin/sh\nexit 1\n"), 3],
  ["the failure has gone", (world) => chmodSync(join(world.project, "greet.sh"), 0o755), 3],
  ["only two sessions met it", () => undefined, 2],
])("lands neither a note nor a guard when %s", async (_why, change, times) => {
  const world = setUp(times);
  change(world);
  expect(results(await world.open().loop(LAND))).toEqual(["queued note"]);
});

test.runIf(process.platform === "linux")("with no sandbox it lands a backtested guard, and says why", async () => {
  const world = setUp();
  const report = await world.open({ PATH: world.tools }).loop(LAND);
  expect(results(report)).toEqual(["applied guard"]);
  expect(report.steps[0].reason).toContain("Install bubblewrap");
  expect(world.read("CLAUDE.md")).toBe("# A\n");
});

test("does not put back what a person undid", async () => {
  const world = setUp();
  const flywheel = world.open();
  await flywheel.undo((await flywheel.loop(LAND)).steps[0].plan.fix.id);
  for (let run = 0; run < 2; run++) expect(results(await flywheel.loop(LAND))).toEqual(["queued note"]);
});

test("a cluster is fixed once its fix lands, and regressed if the failure returns", async () => {
  const world = setUp();
  const flywheel = world.open();
  await flywheel.loop(LAND);
  expect(flywheel.clusters()[0].state).toBe("fixed");
  world.claude(SCRIPT_MISTAKE, { start: new Date().toISOString() });
  await flywheel.harvest();
  expect(flywheel.clusters()[0].state).toBe("regressed");
});

test("each client gets the note in the file that it loads", async () => {
  const world = setUp(4);
  world.write("AGENTS.md", "# B\n");
  for (let index = 0; index < 3; index++) world.codex(SCRIPT_MISTAKE);
  expect(results(await world.open().loop(LAND))).toEqual(["applied note", "applied note"]);
  for (const file of ["CLAUDE.md", "AGENTS.md"]) expect(world.read(file)).toContain("sh ./greet.sh");
});

test("one note serves both clients where they load the same file", async () => {
  const world = createWorld();
  world.write("AGENTS.md", "# B\n");
  world.write("greet.sh", GREET_SCRIPT);
  world.repeat(SCRIPT_MISTAKE);
  for (let index = 0; index < 3; index++) world.codex(SCRIPT_MISTAKE);
  expect(results(await world.open().loop(LAND))).toEqual(["applied note"]);
});

test("a dry run touches nothing, with a store or without", async () => {
  const world = setUp();
  for (let run = 0; run < 2; run++) {
    const before = snapshot(world.root);
    expect((await world.json(["loop", "--apply", "--dry-run"])).steps).toMatchObject([
      { plan: { diff: expect.stringContaining("sh ./greet.sh"), evidence: [] } },
    ]);
    expect(snapshot(world.root)).toEqual(before);
    // A process of its own, since this one would close the store's files only when it next collects garbage.
    expect(world.spawn(["harvest"]).status).toBe(0);
    world.claude(SCRIPT_MISTAKE);
  }
});

test("two projects' fixes wait in the queue side by side, and a rerun records nothing new", async () => {
  const world = setUp();
  world.repeat([SCRIPT_MISTAKE[0], ok("bash ./greet.sh")], 3, { cwd: "/other" });
  const flywheel = world.open();
  for (let run = 0; run < 2; run++) await flywheel.loop({ kind: "guard" });
  expect(flywheel.fixes().map(({ state }) => state)).toEqual(["queued", "queued"]);
  expect(flywheel.verifyLedger().entries).toBe(2);
});

test("a true note waits for a person if the form that it warns against also works", async () => {
  const world = setUp();
  world.claude([ok("./greet.sh again")]);
  const [{ result, plan }] = (await world.open().loop(LAND)).steps;
  expect([result, plan.evidence[0].verdict, plan.gate.objections[0].code]).toEqual([
    "queued",
    "confirmed",
    "form_also_works",
  ]);
});

test("a queued fix is not replayed again by the next loop, until it is to land", async () => {
  const flywheel = setUp().open();
  const proofs = async (options) => (await flywheel.loop(options)).steps[0].plan.evidence.length;
  expect([await proofs({ mode: "review" }), await proofs({ mode: "review" }), await proofs(LAND)]).toEqual([1, 1, 2]);
});
