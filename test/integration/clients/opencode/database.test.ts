import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readFileSync, rmSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { ForeignDatabase } from "../../../../src/platform/system/foreign-database.js";
import { databaseOf, exportOf, insertsOf } from "../../../support/formats/opencode-sessions.js";
import { ok, PYTHON_MISTAKE, prompt } from "../../../support/transcripts.js";
import { createWorld, ROOT, snapshot } from "../../../support/world.js";

const NOBODY = 65534;
const SESSIONS = { table: "session", columns: ["id"], orderBy: ["id"] };
/** Runs the SQL that it is sent, and never waits for a lock. SQLite's locks work only between processes. */
const CLIENT = `const db = new (require("libsql"))(process.argv[1]);
  db.exec("PRAGMA busy_timeout = 0");
  process.on("message", (sql) => {
    try { db.exec(sql); process.send("done"); } catch (error) { process.send(error.message); }
  });`;

const sessionOf = (session, steps = [ok(`echo ${session}`)], start = "2026-03-01") =>
  exportOf({ session, start, steps: [prompt(`Task ${session}`), ...steps] });

function setUp(sessions, more = "") {
  const world = createWorld();
  const path = world.write(join(world.home, ".local/share/opencode/opencode.db"), databaseOf(sessions, more));
  const flywheel = world.open();
  async function harvest() {
    const report = await flywheel.harvest();
    return { ...report, calls: [...flywheel.calls()], inputs: [...flywheel.calls()].map(({ input }) => input).sort() };
  }
  function startClient() {
    const child = spawn(process.execPath, ["-e", CLIENT, path], { cwd: ROOT, env: {}, stdio: [0, 1, 2, "ipc"] });
    onTestFinished(() => void child.kill());
    const run = async (sql) => child.send(sql) && expect(await once(child, "message")).toContain("done");
    return { run, crash: () => child.kill("SIGKILL") && once(child, "exit") };
  }
  return { world, path, folder: dirname(path), flywheel, harvest, startClient };
}

describe("OpenCode's store", () => {
  test("only a session that has changed is read again, even if only one of its parts has", async () => {
    const running = sessionOf("b", [{ command: "make", state: { status: "running" } }]);
    const { world, path, harvest } = setUp([sessionOf("a", [ok("cat big", "x".repeat(100_000))]), running]);
    expect((await harvest()).bytesRead).toBeGreaterThan(100_000);
    const finish = `UPDATE part SET time_updated = time_updated + 1, data = replace(data, 'running', 'error')
      WHERE data LIKE '%running%'`;
    world.write(path, databaseOf([sessionOf("a", [ok("cat big", "x".repeat(100_000))]), running], finish));
    const { bytesRead, calls } = await harvest();
    expect(bytesRead).toBeLessThan(2000);
    expect(calls.find(({ input }) => input === "make").status).toBe("failed");
  });

  test("a file that is replaced by one with older sessions is read", async () => {
    const { world, path, harvest } = setUp([sessionOf("new")]);
    await harvest();
    world.write(path, databaseOf([sessionOf("old", undefined, "2020-01-01")]));
    expect((await harvest()).inputs).toEqual(["echo new", "echo old"]);
  });

  test("rows that are only in the write-ahead log are seen, each time that the client opens the file", async () => {
    const { path, folder, harvest, startClient } = setUp([sessionOf("a")]);
    const original = readFileSync(path);
    let client = startClient();
    await client.run(insertsOf(sessionOf("b")));
    const before = snapshot(folder);
    expect((await harvest()).inputs).toEqual(["echo a", "echo b"]);
    expect(snapshot(folder)).toEqual(before);
    expect(readFileSync(path)).toEqual(original);

    // Leaving the log's mode needs the file to itself, so it fails if we have kept a lock.
    await client.run("PRAGMA journal_mode = DELETE; PRAGMA journal_mode = WAL");
    await client.crash();
    client = startClient();
    await client.run(insertsOf(sessionOf("c")));
    expect((await harvest()).inputs).toEqual(["echo a", "echo b", "echo c"]);
  });

  test("a write in progress is neither waited for nor seen", async () => {
    const { harvest, startClient } = setUp([sessionOf("a")]);
    const client = startClient();
    await client.run(`BEGIN IMMEDIATE; ${insertsOf(sessionOf("b"))}`);
    expect(await harvest()).toMatchObject({ problems: [], inputs: ["echo a"] });
    await client.run("COMMIT");
    expect((await harvest()).inputs).toEqual(["echo a", "echo b"]);
  });

  test.each(["WAL", "DELETE"])("the client can write and checkpoint between two rows, in %s mode", async (mode) => {
    const { path, folder, startClient } = setUp([]);
    const client = startClient();
    const many = Array.from({ length: 300 }, (_, index) => insertsOf(sessionOf(`s${index}`, [])));
    await client.run(`PRAGMA journal_mode = ${mode}; BEGIN; ${many.join("")} COMMIT`);
    const database = new ForeignDatabase(path);
    onTestFinished(() => database.close());
    const rows = database.rows(SESSIONS)[Symbol.iterator]();
    rows.next();
    await client.run("DELETE FROM session WHERE id = 's99'; PRAGMA wal_checkpoint(TRUNCATE)");
    expect(snapshot(folder)["opencode.db-wal"] ?? "").toBe("");
    expect([...rows]).toHaveLength(298);
  });

  test.each([
    ["is intact", true],
    ["has lost its index", false],
  ])("the log that a crash left is read if it %s, and is not folded into the file", async (_what, hasIndex) => {
    const { path, harvest, startClient } = setUp([]);
    const client = startClient();
    await client.run(insertsOf(sessionOf("a")));
    await client.crash();
    if (!hasIndex) rmSync(`${path}-shm`);
    const contents = () => [path, `${path}-wal`].map((each) => readFileSync(each, "latin1"));
    const before = contents();
    expect((await harvest()).inputs).toEqual(["echo a"]);
    expect(contents()).toEqual(before);
  });

  test.each([
    ["closed", false],
    ["open", true],
  ])("is read in a read-only folder while it is %s", async (_state, isOpen) => {
    const { world, path, folder, startClient } = setUp([sessionOf("a")]);
    if (isOpen) await startClient().run(insertsOf(sessionOf("b")));
    chmodSync(world.root, 0o755);
    for (const name of Object.keys(snapshot(folder))) chmodSync(join(folder, name), 0o444);
    chmodSync(folder, 0o555);
    // Permissions do not bind root.
    const user = process.geteuid();
    process.seteuid(user || NOBODY);
    try {
      expect(() => world.write(join(folder, "probe"), "")).toThrow("EACCES");
      const database = new ForeignDatabase(path);
      expect([...database.rows(SESSIONS)]).toHaveLength(isOpen ? 2 : 1);
      database.close();
    } finally {
      process.seteuid(user);
      chmodSync(folder, 0o755);
    }
  });

  test("a closed file, which is read without locks, is given up if it changes meanwhile", () => {
    const { path } = setUp([sessionOf("a"), sessionOf("b")]);
    const database = new ForeignDatabase(path);
    onTestFinished(() => database.close());
    const rows = database.rows(SESSIONS)[Symbol.iterator]();
    rows.next();
    utimesSync(path, 1, 1);
    expect(() => rows.next()).toThrow("changed while it was being read");
  });

  test("a locked file is a problem, and is read once it is free", async () => {
    const { harvest, startClient } = setUp([sessionOf("a")]);
    const client = startClient();
    await client.run("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE");
    expect((await harvest()).problems).toMatchObject([{ message: "cannot be read: database is locked" }]);
    await client.run("COMMIT");
    expect(await harvest()).toMatchObject({ problems: [], inputs: ["echo a"] });
  });

  test.each([
    ["cut short", (bytes) => bytes.subarray(0, 5000)],
    ["overwritten after its schema", (bytes) => bytes.fill(0xff, 4096)],
    ["overwritten after its first words", (bytes) => bytes.fill(0xff, 16)],
    ["of another version", () => databaseOf([], "ALTER TABLE part DROP time_updated")],
  ])("a file that is %s is a problem, and other transcripts are still read", async (_what, spoil) => {
    const { world, path, harvest } = setUp([sessionOf("a")]);
    world.write(path, spoil(readFileSync(path)));
    world.claude([ok("ls")]);
    const problems = [{ path, message: expect.stringMatching(/^cannot be read: /) }];
    expect(await harvest()).toMatchObject({ problems, inputs: ["ls"] });
  });

  test("a row that is not JSON, nor even text, is reported, and loses nothing else", async () => {
    const spoil = `UPDATE part SET data = CAST(x'ff00fe' AS TEXT) WHERE data LIKE '%python app%'`;
    expect(await setUp([sessionOf("a", PYTHON_MISTAKE)], spoil).harvest()).toMatchObject({
      problems: [{ message: expect.stringMatching(/^has a damaged row, part msg_/) }],
      inputs: ["python3 app.py"],
    });
  });

  test("a long session is stored in batches, and a harvest that stops in it goes on from there", async () => {
    const long = Array.from({ length: 5000 }, (_, index) => ok(`echo ${index}`));
    const { flywheel, harvest } = setUp([sessionOf("a"), sessionOf("b", long)]);
    const stop = () => {
      if (flywheel.summary().agents.length > 0) throw new Error("stopped");
    };
    await expect(flywheel.harvest({ onProgress: stop })).rejects.toThrow("stopped");
    expect([...flywheel.calls()].length).toSatisfy((count) => count > 0 && count < 5001);
    expect((await harvest()).calls).toHaveLength(5001);
  });

  test("another program's database is not claimed", async () => {
    const { path, harvest } = setUp([], "DROP TABLE part");
    expect(await harvest()).toMatchObject({ unrecognised: [path], problems: [] });
  });
});
