import { createPrivateKey } from "node:crypto";
import { copyFileSync, cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Libsql from "libsql";
import { describe, expect, test } from "vitest";
import { contentsOf, createWorld, ROOT, snapshot, tokensIn } from "../../../support/world.js";

const FIXTURE = join(ROOT, "test/fixtures/store-0.2.0");
const TRANSCRIPTS = join(FIXTURE, "transcripts");
const LEDGER = readFileSync(join(FIXTURE, "ledger.jsonl"), "utf8");

const byId = (rows) => [...rows].sort((a, b) => a.id.localeCompare(b.id));

/** A home as 0.2.0 left it, and what it held, read before any newer code has opened it. */
function releasedHome(more = "") {
  const world = createWorld();
  const home = world.env.FLYWHEEL_HOME;
  mkdirSync(home);
  copyFileSync(join(FIXTURE, "ledger.jsonl"), join(home, "ledger.jsonl"));
  const db = new Libsql(join(home, "flywheel.db"));
  db.exec(readFileSync(join(FIXTURE, "flywheel.sql"), "utf8") + more);
  const rows = (sql) => byId(db.prepare(sql).all());
  const contents = (table) => rows(`SELECT * FROM ${table}`).map((row) => ({ ...JSON.parse(row.content), ...row }));
  const held = {
    episodes: rows("SELECT id, agent, session, subagent, project, prompt FROM episodes"),
    calls: rows("SELECT id, agent, episode, tool, input, status, exit_code AS exitCode FROM calls"),
    clusters: rows("SELECT cluster AS id, count(*) AS calls FROM failures GROUP BY cluster"),
    fixes: contents("fixes").map(({ content, changed_at, ...fix }) => fix),
    evidence: contents("evidence").map(({ content, seq, ...evidence }) => evidence),
  };
  db.close();
  return { world, held, flywheel: world.open() };
}

function expectDecisionsKept(flywheel, held) {
  expect(byId(flywheel.fixes())).toMatchObject(held.fixes);
  expect(flywheel.plan(held.evidence[0].fix).evidence).toMatchObject(held.evidence);
  expect(flywheel.verifyLedger()).toMatchObject({ ok: true, entries: 3 });
  expect(readFileSync(flywheel.verifyLedger().path, "utf8")).toBe(LEDGER);
}

describe("a store that 0.2.0 wrote", () => {
  test("keeps everything, though its transcripts are gone", async () => {
    const { held, flywheel } = releasedHome();
    expect(Object.values(held).map((rows) => rows.length)).toEqual([6, 9, 2, 2, 1]);
    expect((await flywheel.harvest()).filesFound).toBe(0);

    expect(byId(flywheel.episodes())).toMatchObject(held.episodes);
    expect(byId(flywheel.calls())).toMatchObject(held.calls);
    expect(byId(flywheel.clusters())).toMatchObject(held.clusters);
    expect(tokensIn(flywheel)).toEqual({ input: 2_700, cached: 81_000, output: 900 });
    expectDecisionsKept(flywheel, held);
  });

  test("loses the secrets that 0.2.0 did not know, even from pages that it had freed", () => {
    const secret = "Zq7x".repeat(5);
    const { flywheel } = releasedHome(`
      UPDATE calls SET input = 'redis-cli -a ${secret} ping', output = 'token ''${secret}'' is not valid';
      UPDATE failures SET message = 'My password is ${secret}';
      CREATE TABLE gone AS SELECT input FROM calls; DROP TABLE gone;`);
    expect([...flywheel.calls()].map(({ input }) => input)).toEqual(Array(9).fill("redis-cli -a [REDACTED] ping"));
    flywheel.close();
    expect(JSON.stringify(snapshot(flywheel.home))).not.toContain(secret);
  });

  test("counts nothing twice when its transcripts are read again", async () => {
    const { held, flywheel } = releasedHome();
    const fresh = createWorld().open();
    for (const each of [flywheel, fresh]) expect((await each.harvest({ paths: [TRANSCRIPTS] })).filesRead).toBe(4);

    const { calls, episodes, clusters } = contentsOf(fresh);
    expect(byId(calls)).toMatchObject(held.calls);
    expect([...flywheel.calls()]).toEqual(calls);
    expect([...flywheel.episodes()]).toEqual(episodes);
    expect(byId(flywheel.clusters())).toMatchObject(byId(clusters).map(({ id, calls }) => ({ id, calls })));
    expectDecisionsKept(flywheel, held);
  });

  test("takes new decisions onto the end of its ledger", async () => {
    const { flywheel } = releasedHome();
    await flywheel.installHook({ agent: "claude-code" });
    const { path, ...verification } = flywheel.verifyLedger();
    expect(verification).toMatchObject({ ok: true, entries: 4 });
    expect(readFileSync(path, "utf8").startsWith(LEDGER)).toBe(true);
  });
});

describe("a home with a store of version 6", () => {
  const fixture = join(ROOT, "test/fixtures/store-6");
  const shown = JSON.parse(readFileSync(join(fixture, "shown.json"), "utf8"));

  function opened() {
    const world = createWorld();
    const home = world.env.FLYWHEEL_HOME;
    cpSync(join(fixture, "home"), home, { recursive: true });
    // Made for this fixture, and good for nothing else.
    const key = Buffer.from(
      "302e020100300506032b6570042204204bd090e9cdb1b63095b2b563732f9a24958ce68b7b5a2e42ef3d309a0f790047",
      "hex",
    );
    const pem = createPrivateKey({ key, format: "der", type: "pkcs8" }).export({ format: "pem", type: "pkcs8" });
    writeFileSync(join(home, "ledger.key"), pem, { mode: 0o600 });
    const db = new Libsql(join(home, "flywheel.db"));
    db.exec(readFileSync(join(fixture, "flywheel.sql"), "utf8"));
    db.close();
    return world.open();
  }

  test("shows all that its release showed", async () => {
    const flywheel = opened();
    await flywheel.harvest();
    const { evidence } = flywheel.plan(shown.evidence[0].fix);
    // Its guard has no hook here, which that release overlooked.
    const clusters = shown.clusters.map((each) => (each.state === "fixed" ? { ...each, state: "recurring" } : each));
    expect({ ...contentsOf(flywheel), fixes: flywheel.fixes(), evidence }).toMatchObject({ ...shown, clusters });
    expect(shown.fixes.map(({ state }) => state).sort()).toEqual(["applied", "rejected"]);
  });

  test("verifies, and takes new decisions onto its signed ledger", async () => {
    const flywheel = opened();
    const { ok, entries } = flywheel.verifyLedger();
    await flywheel.installHook({ agent: "claude-code" });
    // The third entry is its guard's migration.
    expect([ok, entries]).toEqual([true, 3]);
    expect(flywheel.verifyLedger()).toMatchObject({ ok: true, entries: 4 });
  });
});
