import { cpSync, readdirSync, readFileSync, rmSync, statSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import Libsql from "libsql";
import { describe, expect, test } from "vitest";
import { Database } from "../../../../src/platform/store/database.js";
import { salvage } from "../../../../src/platform/store/recovery/salvage.js";
import { MISSED_SECRETS, releasedHome, SHOWN } from "../../../support/released-home.js";
import { claudeRecords, fails, ok, prompt, toJsonl } from "../../../support/transcripts.js";
import { contentsOf, createWorld, ROOT, SCRIPT_MISTAKE, snapshot } from "../../../support/world.js";

const PAGE = 4096;
const RULES = "# Rules\n\nBe brief.\n";
const PRIVATE = [prompt("Plan the zebra merger"), fails("zebractl up", "bash: zebractl: command not found", 127)];

const inHome = (world, ...names) => join(world.home, ".flywheel", ...names);
const copiesIn = (world) => readdirSync(inHome(world, "copies")).filter((name) => name.endsWith(".db"));
const dropTranscripts = (world) => rmSync(join(world.home, ".claude/projects"), { recursive: true });
const dropCopies = (world) => rmSync(inHome(world, "copies"), { recursive: true });
const everything = (flywheel) => ({ ...contentsOf(flywheel), fixes: flywheel.fixes() });

function sql(path, statements) {
  const db = new Libsql(path);
  db.exec(statements);
  db.close();
}

/** Leaves the store as a process does at its exit, then changes its bytes. libsql keeps a closed file open, so it is a new file. */
function damage(world, flywheel, change) {
  flywheel.close();
  const path = inHome(world, "flywheel.db");
  sql(path, "PRAGMA wal_checkpoint(TRUNCATE)");
  const bytes = change(readFileSync(path));
  for (const suffix of ["", "-wal", "-shm"]) rmSync(path + suffix, { force: true });
  if (bytes) writeFileSync(path, bytes, { mode: 0o600 });
  return bytes;
}

function rootPageOf(world, table) {
  const db = new Libsql(inHome(world, "flywheel.db"));
  return db.prepare("SELECT rootpage FROM sqlite_schema WHERE name = ?").all(table)[0].rootpage;
}

const overwrite = (page) => (bytes) => bytes.fill(0xa5, (page - 1) * PAGE, page * PAGE);

async function withFix(options = {}) {
  const world = createWorld();
  world.write("CLAUDE.md", RULES);
  world.repeat(SCRIPT_MISTAKE);
  return { world, ...(await world.proposed(options)) };
}

/** Some 9 MB that count as records, which is more than is copied whole after a decision. */
function enlarge(world) {
  const row = "INSERT INTO run_parts VALUES ('ballast', json_quote(hex(zeroblob(4500000))))";
  sql(inHome(world, "flywheel.db"), row);
}

describe("a store that is", () => {
  test.each([
    ["emptied", () => Buffer.alloc(0)],
    ["deleted", () => null],
    ["cut in half", (bytes) => bytes.subarray(0, bytes.length / 2)],
    ["cut within its last page", (bytes) => bytes.subarray(0, -100)],
    ["given another encoding in its header", (bytes) => bytes.fill(2, 59, 60)],
    ["given a garbled version", (bytes) => bytes.fill(0x55, 60, 64)],
    ["zeroed within a value", (bytes) => bytes.fill(0, bytes.indexOf('"criterion"'), bytes.indexOf('"criterion"') + 4)],
    ["replaced by text", () => Buffer.from("not a database, however long one looks at it")],
    ["overwritten in the middle", (bytes) => bytes.fill(0xa5, 3 * PAGE, 12 * PAGE)],
  ])("%s is refused, and comes back whole with no transcript left", async (_name, change) => {
    const { world, flywheel, fix } = await withFix();
    await flywheel.apply(fix.id, { approved: true });
    await flywheel.labels.set([...flywheel.episodes()][0].id, "fail");
    const before = everything(flywheel);
    const left = damage(world, flywheel, change);
    dropTranscripts(world);

    const refusal = { code: "store_unusable", remedy: expect.stringContaining("flywheel doctor --repair") };
    await expect(flywheel.harvest()).rejects.toMatchObject(refusal);
    const { setAside, lost } = await flywheel.doctor.repair();
    expect(everything(flywheel)).toEqual(before);
    expect(lost).toEqual([]);
    // As text, since `toEqual` takes a second over buffers of this size.
    const kept = setAside && readFileSync(join(setAside, "flywheel.db"), "base64");
    expect(kept).toBe(left?.length ? left.toString("base64") : null);
    await flywheel.undo(fix.id);
    expect(world.read("CLAUDE.md")).toBe(RULES);
    expect(flywheel.verifyLedger().ok).toBe(true);
    expect(await flywheel.doctor.repair()).toBeNull();
  });
});

describe("a repair", () => {
  test("asks first, and says what it did", async () => {
    const { world, flywheel } = await withFix();
    damage(world, flywheel, () => Buffer.alloc(0));
    const before = snapshot(world.root);
    const run = (...args) => world.spawn(args, { PATH: world.tools });
    expect(run("doctor", "--repair")).toMatchObject({ status: 1, stderr: expect.stringMatching(/emptied.*\n.*--yes/) });
    expect(snapshot(world.root)).toEqual(before);
    expect(run("doctor", "--repair", "--yes")).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/Restored the copy of .*Read 3 transcripts again.*3 sessions with 6 calls/s),
    });
  });

  test.each([
    ["its header", () => overwrite(1)],
    ["the labels of its failed calls", (world) => overwrite(rootPageOf(world, "observations"))],
    ["the root of a table", (world) => overwrite(rootPageOf(world, "calls"))],
  ])("saves every row of a file that has lost %s, with no copy and no transcript", async (_name, changeFor) => {
    const { world, flywheel, fix } = await withFix();
    world.claude(Array.from({ length: 60 }, (_none, index) => ok(`echo ${index} ${"é ".repeat(index * 40)}`)));
    await flywheel.harvest();
    await flywheel.apply(fix.id, { approved: true });
    const before = everything(flywheel);
    damage(world, flywheel, changeFor(world));
    dropTranscripts(world);
    dropCopies(world);
    expect(await flywheel.doctor.repair()).toMatchObject({ copyTakenAt: null, lost: [] });
    expect(everything(flywheel)).toEqual(before);
  });

  test("saves what only the write-ahead log holds", async () => {
    const { world, flywheel } = await withFix();
    const before = everything(flywheel);
    const log = readFileSync(inHome(world, "flywheel.db-wal"));
    damage(world, flywheel, () => Buffer.alloc(0));
    writeFileSync(inHome(world, "flywheel.db-wal"), log);
    dropTranscripts(world);
    dropCopies(world);
    await flywheel.doctor.repair();
    expect(everything(flywheel)).toEqual(before);
  });

  test("finds text that was overwritten inside a well-formed page", async () => {
    const { world, flywheel } = await withFix();
    const before = everything(flywheel);
    damage(world, flywheel, (bytes) =>
      bytes.fill(0xff, bytes.indexOf('"criterion"'), bytes.indexOf('"criterion"') + 4),
    );
    expect(world.spawn(["fixes"])).toMatchObject({ status: 1, stderr: expect.stringContaining("doctor --repair") });
    expect((await flywheel.doctor.repair()).damage).toContain("some text in its fixes is garbled");
    expect(everything(flywheel)).toEqual(before);
  });

  test("mends a header that makes SQLite refuse every write", async () => {
    const { world, flywheel, fix } = await withFix();
    damage(world, flywheel, (bytes) => bytes.fill(0xec, 18, 19));
    expect((await flywheel.doctor.repair()).damage).toContain("damaged header");
    await flywheel.apply(fix.id, { approved: true });
  });

  test("reads again the folders that harvest was given", async () => {
    const { world, flywheel } = await withFix();
    const path = world.write("../archive/old.jsonl", toJsonl(claudeRecords({ session: "old", steps: [ok("ls")] })));
    await flywheel.harvest({ paths: [join(path, "..")] });
    const before = everything(flywheel);
    damage(world, flywheel, () => null);
    for (const name of copiesIn(world)) rmSync(inHome(world, "copies", name));
    await flywheel.doctor.repair();
    expect(contentsOf(flywheel).calls).toEqual(before.calls);
  });

  test.each([
    ["applied", (flywheel, id) => flywheel.apply(id, { approved: true })],
    ["rejected", (flywheel, id) => flywheel.review.reject(id)],
    ["undone", (flywheel, id) => flywheel.apply(id, { approved: true }).then(() => flywheel.undo(id))],
  ])("takes from the ledger that a fix was %s after the copy was taken", async (state, decide) => {
    const { world, flywheel, fix } = await withFix();
    flywheel.close();
    cpSync(inHome(world, "copies"), join(world.root, "copies"), { recursive: true });
    await decide(flywheel, fix.id);
    damage(world, flywheel, () => null);
    dropCopies(world);
    cpSync(join(world.root, "copies"), inHome(world, "copies"), { recursive: true });

    expect((await flywheel.doctor.repair()).decisionsReplayed).toBeGreaterThan(0);
    expect(flywheel.fixes()).toMatchObject([{ id: fix.id, state }]);
    if (state === "applied") await flywheel.undo(fix.id);
    expect(world.read("CLAUDE.md")).toBe(RULES);
    expect(flywheel.verifyLedger().problems).toEqual([]);
  });

  test("brings up to date an old file that was put in the store's place", async () => {
    const { world, flywheel, fix } = await withFix();
    const old = damage(world, flywheel, (bytes) => bytes);
    await flywheel.apply(fix.id, { approved: true });
    const before = everything(flywheel);
    damage(world, flywheel, () => old);
    const untouched = snapshot(inHome(world, "copies"));
    const refusal = { message: expect.stringContaining("lacks 1 decision") };
    expect(world.spawn(["fixes"])).toMatchObject({ status: 0, stderr: refusal.message });
    await expect(async () => flywheel.review.reject(fix.id)).rejects.toMatchObject(refusal);
    await expect(flywheel.installHook({ agent: "codex" })).rejects.toMatchObject(refusal);
    await expect(flywheel.forget({ project: world.project })).rejects.toMatchObject(refusal);
    expect(snapshot(inHome(world, "copies"))).toEqual(untouched);
    expect((await flywheel.doctor.repair()).damage).toContain("lacks 1 decision");
    expect(everything(flywheel)).toEqual(before);
  });

  test("passes over a copy that is damaged too", async () => {
    const { world, flywheel, fix } = await withFix();
    flywheel.close();
    await flywheel.apply(fix.id, { approved: true });
    damage(world, flywheel, () => null);
    truncateSync(inHome(world, "copies", copiesIn(world).at(-1)), 100);
    await flywheel.doctor.repair();
    expect(flywheel.fixes()).toMatchObject([{ state: "applied" }]);
  });

  test("names a fix that is lost for good, and the ledger records that", async () => {
    const { world, flywheel, fix } = await withFix();
    await flywheel.apply(fix.id, { approved: true });
    damage(world, flywheel, () => null);
    dropCopies(world);
    const { lost } = await flywheel.doctor.repair();
    expect(lost).toEqual([{ id: fix.id, part: "fix", remedy: expect.stringContaining(fix.cluster) }]);
    expect(world.read("CLAUDE.md")).toContain(fix.cluster);
    expect(flywheel.verifyLedger()).toMatchObject({ ok: true, entries: 2 });
  });

  test("mends a store that 968cbec wrote and never copied", () => {
    const world = releasedHome();
    const path = inHome(world, "flywheel.db");
    writeFileSync(path, readFileSync(path).fill(0, 0, 100));
    expect(world.json(["doctor", "--repair", "--yes"]).repair).toMatchObject({ calls: SHOWN.calls.length, lost: [] });
    expect(world.json(["undo", SHOWN.names.safe]).fix.state).toBe("undone");
    expect(world.json(["ledger", "verify"]).ok).toBe(true);
  });

  test("keeps the runs of a store whose first page is lost, though their tables are shaped like others", async () => {
    const [sound, world] = [1, 2].map(() => releasedHome(join(ROOT, "test/fixtures/lessons-968cbec")));
    const path = inHome(world, "flywheel.db");
    writeFileSync(path, readFileSync(path).fill(0, 0, PAGE));
    const flywheel = world.open();
    await flywheel.doctor.repair();
    expect(flywheel.runs.list().length).toBeGreaterThan(0);
    expect(flywheel.runs.list()).toEqual(sound.open().runs.list());
  });

  test("restores the copy from before an upgrade, with none of the secrets that the upgrade took out", () => {
    const world = releasedHome();
    const fixes = world.json(["fixes"]);
    truncateSync(inHome(world, "flywheel.db"));
    for (const name of copiesIn(world).filter((each) => !each.includes("migration")))
      rmSync(inHome(world, "copies", name));
    expect(world.json(["doctor", "--repair", "--yes"]).repair).toMatchObject({ calls: SHOWN.calls.length, lost: [] });
    expect(world.json(["fixes"])).toEqual(fixes);
    const bytes = JSON.stringify(snapshot(inHome(world)));
    expect(MISSED_SECRETS.filter((secret) => bytes.includes(secret))).toEqual([]);
  });

  test("prefers the copies to a backup of 968cbec's file that was put back", () => {
    const world = releasedHome();
    const backup = readFileSync(inHome(world, "flywheel.db"));
    world.json(["ignore", world.json(["clusters"])[0].id]);
    writeFileSync(inHome(world, "flywheel.db"), backup);
    world.run(["status"]);
    world.json(["doctor", "--repair", "--yes"]);
    const restored = new Libsql(inHome(world, "flywheel.db")).prepare("SELECT id FROM clusters WHERE ignored").all();
    expect(restored).toHaveLength(2);
  });

  test("takes no row that the file never held, wherever pages are lost", async () => {
    const { world, flywheel } = await withFix();
    world.claude(
      Array.from({ length: 40 }, (_none, index) => fails(`job${index} ${"x".repeat(index * 200)}`, "no", 1)),
    );
    await flywheel.harvest();
    const whole = damage(world, flywheel, (bytes) => bytes);
    const rowsOf = (bytes) => {
      const db = new Database(":memory:");
      salvage(world.write("../part.db", bytes), db);
      const tables = ["episodes", "calls", "replies", "observations", "clusters", "signatures", "fixes", "forgotten"];
      return tables.flatMap((table) => db.all(`SELECT * FROM ${table}`).map((row) => table + JSON.stringify(row)));
    };
    const held = new Set(rowsOf(whole));
    const pages = fc.array(fc.integer({ min: 2, max: whole.length / PAGE }), { maxLength: 8 });
    const keepsToWhatWasHeld = (lost) => {
      const rows = rowsOf(lost.reduce((bytes, page) => overwrite(page)(bytes), Buffer.from(whole)));
      expect(rows.filter((row) => !held.has(row))).toEqual([]);
      expect(rows.length).toBeGreaterThan(0);
    };
    fc.assert(fc.property(pages, keepsToWhatWasHeld), { numRuns: 25 });
  });
});

test("a program that examines its open store goes on sharing it with other commands", async () => {
  const { world, flywheel } = await withFix();
  await flywheel.doctor.damage();
  world.spawn(["fixes"]);
  await flywheel.labels.set([...flywheel.episodes()][0].id, "fail");
  expect(world.spawn(["status"]).stdout).toContain("1 gold");
});

describe("copies", () => {
  const age = (world) => {
    for (const name of copiesIn(world)) utimesSync(inHome(world, "copies", name), 1e9, 1e9);
  };

  test("are taken daily, only of something new, and are few and private", async () => {
    const world = createWorld();
    world.repeat(SCRIPT_MISTAKE, 10);
    const flywheel = await world.harvested();
    world.claude([ok("ls")]);
    await flywheel.harvest();
    expect(copiesIn(world)).toEqual(["000001-whole.db"]);
    for (let day = 0; day < 4; day++) {
      age(world);
      world.claude([ok("ls")]);
      await flywheel.harvest();
    }
    age(world);
    await flywheel.harvest();
    expect(copiesIn(world)).toEqual(["000003-whole.db", "000004-whole.db", "000005-whole.db"]);
    const modes = ["", ...copiesIn(world)].map((name) => statSync(inHome(world, "copies", name)).mode & 0o077);
    expect(modes).toEqual([0, 0, 0, 0]);
  });

  test("of a large store leave its records out after a decision, and still lose no decision", async () => {
    const { world, flywheel, fix } = await withFix();
    await flywheel.labels.set([...flywheel.episodes()][0].id, "fail");
    flywheel.close();
    enlarge(world);
    world.claude([fails("make all", "make: *** No rule to make target 'all'.  Stop.", 2)]);
    await flywheel.harvest();
    await flywheel.labels.clear([...flywheel.episodes()][0].id);
    await flywheel.labels.set([...flywheel.episodes()].at(-1).id, "pass");
    flywheel.ignore(flywheel.clusters().at(-1).id);
    await flywheel.apply(fix.id, { approved: true });
    expect(statSync(inHome(world, "copies", copiesIn(world).at(-1))).size).toBeLessThan(500_000);
    const before = everything(flywheel);
    damage(world, flywheel, () => null);
    expect((await flywheel.doctor.repair()).decisionsReplayed).toBe(0);
    expect(everything(flywheel)).toEqual(before);
  });

  test("are never replaced by a large store's damage, which a query meets with the remedy", async () => {
    const { world, flywheel } = await withFix();
    enlarge(world);
    damage(world, flywheel, overwrite(rootPageOf(world, "observations")));
    age(world);
    const before = snapshot(inHome(world, "copies"));
    expect(world.spawn(["clusters"])).toMatchObject({ status: 1, stderr: expect.stringContaining("doctor --repair") });
    sql(inHome(world, "flywheel.db"), "INSERT INTO forgotten VALUES ('something new')");
    expect(world.spawn(["fixes"])).toMatchObject({ status: 0, stderr: expect.stringContaining("doctor --repair") });
    expect(snapshot(inHome(world, "copies"))).toEqual(before);
  });

  test("outlast garbled text in a large store, and a `forget` in it", async () => {
    const { world, flywheel } = await withFix();
    enlarge(world);
    const at = (bytes) => bytes.indexOf("0".repeat(4000));
    damage(world, flywheel, (bytes) => bytes.fill(0xff, at(bytes) + 100, at(bytes) + 104));
    age(world);
    const before = snapshot(inHome(world, "copies"));
    sql(inHome(world, "flywheel.db"), "INSERT INTO forgotten VALUES ('something new')");
    expect(world.spawn(["fixes"])).toMatchObject({ status: 0, stderr: expect.stringContaining("doctor --repair") });
    await expect(flywheel.forget({ project: world.project })).rejects.toMatchObject({ code: "store_unusable" });
    expect(snapshot(inHome(world, "copies"))).toEqual(before);
  });

  test("include one from before a migration, in the old version", () => {
    const world = releasedHome();
    world.open().status();
    const copy = new Libsql(inHome(world, "copies", "000001-migration.db"));
    expect(
      copy.prepare("SELECT user_version, (SELECT count(*) FROM calls) FROM pragma_user_version").raw().get(),
    ).toEqual([10, SHOWN.calls.length]);
  });
});

describe("what was forgotten", () => {
  async function withPrivateProject() {
    const { world, flywheel } = await withFix();
    const others = contentsOf(flywheel);
    const records = claudeRecords({ session: "z", cwd: "/work/zebra", steps: PRIVATE });
    await flywheel.harvest({ paths: [world.write("../-work-zebra/z.jsonl", toJsonl(records))] });
    return { world, flywheel, others };
  }

  test("leaves the copies, the stores set aside and the last tick", async () => {
    const { world, flywheel, others } = await withPrivateProject();
    damage(world, flywheel, overwrite(1));
    const { setAside } = await flywheel.doctor.repair();
    const steps = [{ step: "fixes", ok: false, detail: "Cannot read /work/zebra/CLAUDE.md." }];
    const tick = { result: "failed", startedAt: "2026-03-01T00:00:00Z", endedAt: "2026-03-01T00:00:01Z", steps };
    world.write(inHome(world, "schedule/last-tick.json"), JSON.stringify(tick));

    expect((await flywheel.forget({ project: "zebra" })).damagedStores).toEqual([setAside]);
    expect(JSON.stringify(snapshot(flywheel.home))).not.toContain("zebra");
    expect(flywheel.status().lastTick).toMatchObject({ result: "failed", startedAt: tick.startedAt });
    damage(world, flywheel, () => null);
    dropTranscripts(world);
    await flywheel.doctor.repair();
    expect(contentsOf(flywheel)).toEqual(others);
  });

  test("does not come back with a copy from before, nor with its transcript", async () => {
    const { world, flywheel, others } = await withPrivateProject();
    cpSync(inHome(world, "copies"), join(world.root, "copies"), { recursive: true });
    await flywheel.forget({ project: "zebra" });
    damage(world, flywheel, () => null);
    dropCopies(world);
    cpSync(join(world.root, "copies"), inHome(world, "copies"), { recursive: true });
    await flywheel.doctor.repair();
    expect(contentsOf(flywheel)).toEqual(others);
  });
});
