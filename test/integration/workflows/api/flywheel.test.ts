import { describe, expect, onTestFinished, test } from "vitest";
import { homePath } from "../../../../src/platform/home/layout.js";
import { Database } from "../../../../src/platform/store/database.js";
import { createWorld, GREET_SCRIPT, SCRIPT_MISTAKE } from "../../../support/world.js";

/** A home with an applied fix, in which clustering is due, as it is while a harvest runs. `db` is another connection. */
async function withClusteringDue() {
  const world = createWorld();
  world.write("CLAUDE.md", "# Ours\n");
  world.write("greet.sh", GREET_SCRIPT);
  world.repeat(SCRIPT_MISTAKE);
  const { flywheel, fix } = await world.proposed();
  await flywheel.apply(fix.id, { approved: true });
  const db = new Database(homePath(flywheel.home, "store"));
  onTestFinished(() => db.close());
  db.exec("UPDATE clusters SET stale = 1");
  const isDue = () => db.get("SELECT 1 FROM clusters WHERE stale = 1") !== undefined;
  return { world, flywheel, fix, db, isDue };
}

const BREAK_CLUSTERING = "CREATE TRIGGER broken BEFORE UPDATE ON clusters BEGIN SELECT RAISE(ABORT, 'broken'); END";

describe("when clustering is due", () => {
  test("what reads clusters does it first", async () => {
    const { flywheel, fix, db, isDue } = await withClusteringDue();
    for (const read of [
      () => flywheel.summary(),
      () => flywheel.plan(fix.id),
      () => flywheel.watch.list(),
      () => flywheel.ledger.why(fix.id),
    ]) {
      db.exec("UPDATE clusters SET stale = 1");
      read();
      expect(isDue()).toBe(false);
    }
  });

  test("what reads none does not wait for another process's write", async () => {
    const { flywheel, db } = await withClusteringDue();
    db.exec("BEGIN IMMEDIATE");
    expect([flywheel.fixes().length, flywheel.labels.latest().length]).toEqual([1, 3]);
    expect([flywheel.trials.list(), flywheel.runs.list(), flywheel.learning.list()]).toEqual([[], [], []]);
    db.exec("ROLLBACK");
  });

  test("a dry run of forget leaves it due", async () => {
    const { world, flywheel, isDue } = await withClusteringDue();
    expect(await flywheel.forget({ project: world.project, dryRun: true })).toMatchObject({ sessions: 3 });
    expect(isDue()).toBe(true);
  });

  test("and fails, a fix and the hook can still be taken out", async () => {
    const { world, flywheel, fix, db } = await withClusteringDue();
    db.exec(BREAK_CLUSTERING);
    expect(() => flywheel.summary()).toThrow("broken");
    await flywheel.undo(fix.id);
    expect(world.read("CLAUDE.md")).toBe("# Ours\n");
    expect(await flywheel.uninstallHook({ agent: "claude-code" })).toMatchObject([{ installed: false }]);
    expect(flywheel.ledger.verify().ok).toBe(true);
  });

  test("and fails, a tick still takes each step", async () => {
    const { flywheel, db } = await withClusteringDue();
    db.exec(BREAK_CLUSTERING);
    const { steps } = await flywheel.schedule.tick();
    expect(steps.map(({ step }) => step)).toEqual(["harvest", "field", "fixes", "atlas"]);
  });
});
