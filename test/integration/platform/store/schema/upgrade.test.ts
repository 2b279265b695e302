import { appendFileSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import Libsql from "libsql";
import { describe, expect, test } from "vitest";
import { TABLES_OF_VERSION_10 } from "../../../../../src/platform/store/schema/version-10.js";
import { releasedHome, SHOWN } from "../../../../support/released-home.js";
import { createWorld, ROOT, snapshot, tokensIn } from "../../../../support/world.js";

const storeIn = (world) => join(world.env.FLYWHEEL_HOME, "flywheel.db");

function changeStore(world, sql) {
  const db = new Libsql(storeIn(world));
  db.exec(sql);
  db.close();
}

/** Tables, columns in their order, foreign keys and indexes, whatever statements made them. */
function schemaOf(path, sql = "") {
  const db = new Libsql(path);
  db.exec(sql);
  const all = (query, ...parameters) => db.prepare(query).all(parameters);
  const tables = all("SELECT name, wr, strict FROM pragma_table_list WHERE schema = 'main' ORDER BY name");
  const schema = {
    tables: tables.map((table) => ({
      ...table,
      columns: all("SELECT * FROM pragma_table_xinfo(?)", table.name),
      foreignKeys: all(
        'SELECT "table", "from", "to", on_delete FROM pragma_foreign_key_list(?) ORDER BY 1, 2',
        table.name,
      ),
      uniqueKeys: all(
        `SELECT (SELECT group_concat(name) FROM pragma_index_info(i.name)) FROM pragma_index_list(?) i
         WHERE "unique" ORDER BY 1`,
        table.name,
      ),
    })),
    others: all("SELECT sql FROM sqlite_schema WHERE type != 'table' AND sql NOTNULL ORDER BY name").map((row) =>
      row.sql.replace(/[\s"]+/g, ""),
    ),
  };
  db.close();
  return schema;
}

describe("the store that 968cbec wrote", () => {
  test("is upgraded to the schema of a new store", () => {
    const [released, fresh] = [releasedHome(), createWorld()];
    for (const world of [released, fresh]) world.open().status();
    expect(schemaOf(storeIn(released))).toEqual(schemaOf(storeIn(fresh)));
  });

  test("has the tables that a repair assumes of version 10", () => {
    expect(schemaOf(":memory:", TABLES_OF_VERSION_10).tables).toEqual(schemaOf(storeIn(releasedHome())).tables);
  });

  test("counts nothing twice when its transcripts are read again", async () => {
    const flywheel = releasedHome().open();
    const tokens = tokensIn(flywheel);
    expect(tokens.input).toBeGreaterThan(0);
    expect((await flywheel.harvest()).filesRead).toBeGreaterThan(0);
    expect(tokensIn(flywheel)).toEqual(tokens);
    expect([[...flywheel.calls()].length, [...flywheel.episodes()].length]).toEqual([
      SHOWN.calls.length,
      SHOWN.episodes.length,
    ]);
  });

  test.each([
    ["with witnesses", "content"],
    ["without", "json_set(content, '$.criterion.witnesses', json('[]'))"],
  ])("takes no fix for a lesson because a user's rule is named failed-check: one %s", (_name, content) => {
    const world = releasedHome();
    const { safe } = SHOWN.names;
    const renamed = `json_set(${content}, '$.criterion.signature.cause', 'failed-check')`;
    changeStore(world, `UPDATE fixes SET content = ${renamed} WHERE id = '${safe}'`);
    expect(
      world
        .open()
        .fixes()
        .find(({ id }) => id === safe).subject,
    ).toEqual({ kind: "cluster" });
  });

  test("keeps a lesson that was ignored out of the queue, until it is no longer ignored", async () => {
    const world = releasedHome(join(ROOT, "test/fixtures/lessons-968cbec"));
    changeStore(world, "UPDATE clusters SET ignored = 1");
    const flywheel = world.open();
    const lesson = flywheel.fixes().find(({ state }) => state === "queued");
    expect(lesson.subject.kind).toBe("lesson");
    expect(flywheel.status().queue).toEqual([]);
    await world.json(["unignore", lesson.cluster]);
    expect(flywheel.status().queue).toEqual([lesson.id]);
  });

  test("takes new decisions onto the end of its ledger", () => {
    const world = releasedHome();
    const released = readFileSync(join(world.env.FLYWHEEL_HOME, "ledger.jsonl"), "utf8");
    const flywheel = world.open();
    const { entries } = flywheel.verifyLedger();
    flywheel.review.reject(SHOWN.names.unapproved);
    const { path, ...verification } = flywheel.verifyLedger();
    expect(verification).toMatchObject({ ok: true, entries: entries + 1 });
    expect(readFileSync(path, "utf8").startsWith(released)).toBe(true);
  });

  test.each([
    ["came first", "decisions.jsonl"],
    ["came later", "ledger.jsonl"],
  ])("keeps its ledger in a folder that it shares with flywheel 0.1, which %s", (_when, name) => {
    const world = releasedHome();
    const inHome = (file) => join(world.env.FLYWHEEL_HOME, file);
    const row = `${JSON.stringify({ ts: "2026-03-01", cluster_signature: "bash:x", seq: 0 })}\n`;
    renameSync(inHome("ledger.jsonl"), inHome(name));
    appendFileSync(inHome("ledger.jsonl"), row);
    mkdirSync(inHome("episodes"));
    const flywheel = world.open();
    flywheel.review.reject(SHOWN.names.unapproved);
    const { ok, path, entries } = flywheel.verifyLedger();
    expect([ok, path]).toEqual([true, inHome(name)]);
    expect(entries).toBeGreaterThan(SHOWN.ledgerEntries);
    expect(readFileSync(inHome("ledger.jsonl"), "utf8") === row).toBe(name === "decisions.jsonl");
  });
});

test("a store from before the first release is refused, and left as it was", () => {
  const world = createWorld();
  mkdirSync(world.env.FLYWHEEL_HOME);
  const db = new Libsql(storeIn(world));
  db.exec("CREATE TABLE episodes (id TEXT); PRAGMA user_version = 9");
  db.close();
  const before = snapshot(world.env.FLYWHEEL_HOME);
  expect(() => world.open().status()).toThrow(/before Flywheel's first release \(store version 9/);
  expect(snapshot(world.env.FLYWHEEL_HOME)).toEqual(before);
});
