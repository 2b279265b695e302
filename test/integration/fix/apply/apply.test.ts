import {
  appendFileSync,
  chmodSync,
  existsSync,
  lstatSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { beforeEach, describe, expect, test } from "vitest";
import { hashBytes, hashValue } from "../../../../src/core/model/hash.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { PYTHON_MISTAKE } from "../../../support/transcripts.js";
import { createWorld, GREET_MISTAKE, GREET_SCRIPT, SCRIPT_MISTAKE, snapshot } from "../../../support/world.js";

const APPROVED = { approved: true };

async function setUp(content, options = {}) {
  const world = createWorld();
  const path = content === null ? join(world.project, "CLAUDE.md") : world.write("CLAUDE.md", content);
  world.repeat(GREET_MISTAKE);
  return { world, path, ...(await world.proposed({ target: path, ...options })) };
}

beforeEach(skipStoreCopies);

describe("apply and undo", () => {
  test.each([
    ["plain", "# A\n"],
    ["without a last newline", "# A"],
    ["empty", ""],
    ["from Windows", "\uFEFF# A\r\n\r\n"],
    ["with CR line ends", "# A\r\r- One\r"],
    ["in Latin-1", Buffer.from("# Café\n", "latin1")],
    ["that does not exist", null],
  ])("a file %s gets the note, and its bytes back", async (_what, content) => {
    const { world, flywheel, fix } = await setUp(content);
    const before = snapshot(world.project);
    await flywheel.apply(fix.id, APPROVED);
    expect(snapshot(world.project)["CLAUDE.md"].startsWith(before["CLAUDE.md"] ?? "")).toBe(true);
    expect(world.read("CLAUDE.md")).toContain(fix.advice);
    await flywheel.undo(fix.id);
    expect(snapshot(world.project)).toEqual(before);
  });

  test.each(["\r", "\n"])(
    "the diff shows only the lines nearby and no secret, with %j and no last line end",
    async (eol) => {
      const key = `ghp_${"aB3dE5fG7h".repeat(3)}123456`;
      const { flywheel, fix } = await setUp(["Far", "a", "b", "c", `Use ${key}`].join(eol));
      const { diff } = flywheel.plan(fix.id);
      expect([diff.includes("Far"), diff.includes(key), diff.includes("\n c\n")]).toEqual([false, false, true]);
    },
  );

  test("creating a file needs a person, even with confirming evidence", async () => {
    const { flywheel, fix, path } = await setUp(null);
    await flywheel.measure(fix.id);
    await expect(flywheel.apply(fix.id)).rejects.toMatchObject({ code: "needs_approval" });
    expect(existsSync(path)).toBe(false);
  });

  test("applying or undoing twice does it once", async () => {
    const { flywheel, fix } = await setUp("# A\n");
    await expect(flywheel.undo(fix.id)).rejects.toThrow("has not been applied");
    for (const act of [() => flywheel.apply(fix.id, APPROVED), () => flywheel.undo(fix.id)]) {
      expect([(await act()).diff, (await act()).diff]).toEqual([expect.any(String), null]);
    }
    expect(flywheel.verifyLedger()).toMatchObject({ ok: true, entries: 2 });
  });

  test("a link stays a link, and the file keeps its mode", async () => {
    const world = createWorld();
    chmodSync(world.write("AGENTS.md", "# A\n"), 0o640);
    symlinkSync("AGENTS.md", join(world.project, "CLAUDE.md"));
    world.repeat(GREET_MISTAKE);
    const { flywheel, fix } = await world.proposed({ target: join(world.project, "CLAUDE.md") });
    await flywheel.apply(fix.id, APPROVED);
    expect(lstatSync(fix.edit.path).isSymbolicLink()).toBe(true);
    expect(statSync(fix.edit.path).mode & 0o777).toBe(0o640);
    expect(world.read("AGENTS.md")).toContain(fix.advice);
  });

  test.each([
    ["anchor_absent", ({ world }) => world.write("CLAUDE.md", "rewritten\n")],
    ["anchor_repeated", ({ path }) => appendFileSync(path, "# A\n")],
    ["outside_scope", ({ world, path }) => relink(path, world.write(join(world.root, "other.md"), "# A\n"))],
    ["protected_file", ({ world, path }) => relink(path, join(world.project, ".git/hooks/new.md"))],
  ])("a target that changed since the proposal is checked again: %s", async (code, change) => {
    const context = await setUp("# A\n");
    change(context);
    expect(context.flywheel.plan(context.fix.id).gate.objections.map((each) => each.code)).toContain(code);
    await expect(context.flywheel.apply(context.fix.id, APPROVED)).rejects.toMatchObject({ code: "blocked" });
  });

  test("a target that would hide AGENTS.md is blocked", async () => {
    const { world, flywheel, fix, path } = await setUp(null);
    world.write("AGENTS.md", "# A\n");
    await expect(flywheel.apply(fix.id, APPROVED)).rejects.toThrow("stop the client loading");
    expect(existsSync(path)).toBe(false);
  });

  test("undo keeps what the user has written since", async () => {
    const { world, flywheel, fix } = await setUp("# A\n");
    await flywheel.apply(fix.id, APPROVED);
    world.write("CLAUDE.md", `Top\n${world.read("CLAUDE.md")}Bottom\n`);
    await flywheel.undo(fix.id);
    expect(world.read("CLAUDE.md")).toBe("Top\n# A\nBottom\n");
  });

  test("undo refuses to lose an edit inside the block, until the user has removed it", async () => {
    const { world, flywheel, fix } = await setUp("# A\n");
    await flywheel.apply(fix.id, APPROVED);
    const edited = world.read("CLAUDE.md").replace("Use", "Always use");
    world.write("CLAUDE.md", edited);
    await expect(flywheel.undo(fix.id)).rejects.toThrow("line 3");
    expect(world.read("CLAUDE.md")).toBe(edited);
    world.write("CLAUDE.md", "# B\n");
    expect((await flywheel.undo(fix.id)).fix.state).toBe("undone");
    expect(world.read("CLAUDE.md")).toBe("# B\n");
  });

  test("undo does not claim success while the project is somewhere else", async () => {
    const { world, flywheel, fix } = await setUp("# A\n");
    await flywheel.apply(fix.id, APPROVED);
    renameSync(world.project, `${world.project}-moved`);
    await expect(flywheel.undo(fix.id)).rejects.toThrow("no longer there");
    renameSync(`${world.project}-moved`, world.project);
    await flywheel.undo(fix.id);
    expect(world.read("CLAUDE.md")).toBe("# A\n");
  });

  test("a note that a reset took away is reported, and can be put back", async () => {
    const { world, flywheel, fix } = await setUp("# A\n");
    await flywheel.apply(fix.id, APPROVED);
    world.write("CLAUDE.md", "# A\n");
    expect((await flywheel.loop({ apply: true })).steps).toMatchObject([{ result: "missing" }]);
    await flywheel.apply(fix.id, APPROVED);
    expect(world.read("CLAUDE.md")).toContain(fix.advice);
  });

  test("two notes that were proposed for a missing file both land, and leave no file behind", async () => {
    const { world, flywheel, fix, path } = await setUp(null);
    world.repeat(PYTHON_MISTAKE);
    await flywheel.harvest();
    const fixes = [fix, await flywheel.propose("command-not-found:python", { target: path })];
    for (const { id } of fixes) await flywheel.apply(id, APPROVED);
    expect(world.read("CLAUDE.md").match(/^- Use/gm)).toHaveLength(2);
    for (const { id } of fixes) await flywheel.undo(id);
    expect(existsSync(path)).toBe(false);
  });

  test("a write that the store failed to record is finished on the next run", async () => {
    const { world, flywheel, fix } = await setUp("# A\n");
    const db = new Database(join(flywheel.home, "flywheel.db"));
    db.exec("CREATE TRIGGER crash BEFORE INSERT ON ledger BEGIN SELECT RAISE(ABORT, 'crash'); END");
    await expect(flywheel.apply(fix.id, APPROVED)).rejects.toThrow("crash");
    db.exec("DROP TRIGGER crash");
    expect(await world.json(["fixes"])).toMatchObject([{ state: "applied" }]);
    await world.json(["undo", fix.id]);
    expect(world.read("CLAUDE.md")).toBe("# A\n");
    expect(await world.json(["ledger", "verify"])).toMatchObject({ ok: true, entries: 2 });
  });
});

function relink(path, target) {
  rmSync(path);
  symlinkSync(target, path);
}

describe("the ledger", () => {
  async function withHistory() {
    const world = createWorld();
    world.write("CLAUDE.md", "# A\n");
    world.write("greet.sh", GREET_SCRIPT);
    world.repeat(SCRIPT_MISTAKE);
    const context = { world, ...(await world.proposed()) };
    const { flywheel, fix } = context;
    const [evidence] = await flywheel.measure(fix.id);
    const { diff } = await flywheel.apply(fix.id);
    await flywheel.undo(fix.id);
    await flywheel.apply(fix.id, APPROVED);
    const ledger = join(flywheel.home, "ledger.jsonl");
    const lines = readFileSync(ledger, "utf8").trimEnd().split("\n");
    return { ...context, evidence, diff, ledger, lines, db: new Database(join(flywheel.home, "flywheel.db")) };
  }

  test("covers the diff and the evidence by hash, and holds no text from a transcript", async () => {
    const { lines, diff, evidence, world } = await withHistory();
    const [applied, undone, approved] = lines.map((line) => JSON.parse(line));
    expect(applied).toMatchObject({
      ...{ event: "applied", decidedBy: "gate", prev: null, diff: hashBytes(diff) },
      evidence: [{ verdict: "confirmed", hash: hashValue(evidence) }],
      file: { before: hashBytes("# A\n"), after: hashBytes(world.read("CLAUDE.md")) },
    });
    expect(undone).toMatchObject({ event: "undone", prev: applied.hash });
    expect(approved).toMatchObject({ decidedBy: "person", gate: { objections: ["undone_before"] } });
    expect(lines.join()).not.toMatch(/greet|project/);
  });

  const rehashed = (line) => {
    const { hash: _hash, ...content } = { ...JSON.parse(line), decidedBy: "gate" };
    return JSON.stringify({ ...content, hash: hashValue(content) });
  };

  test.each([
    ["an edit", ([a, b, c]) => [a.replace("confirmed", "refuted"), b, c], 1],
    ["a removal", ([a, , c]) => [a, c], 2],
    ["a reordering", ([a, b, c]) => [a, c, b], 2],
    ["a cut end", ([a, b]) => [a, b], 3],
    ["an emptied file", () => [], 1],
    ["an edit with its hash made good", ([a, b, c]) => [a, b, rehashed(c)], 3],
    ["a line that is no entry", (lines) => [...lines, "hello"], 4],
  ])("verify finds %s", async (_what, tamper, line) => {
    const { world, ledger, lines } = await withHistory();
    world.write(
      ledger,
      tamper(lines)
        .map((each) => `${each}\n`)
        .join(""),
    );
    const { status, stdout } = await world.run(["ledger", "verify", "--json"]);
    expect([status, JSON.parse(stdout).problems[0].line]).toEqual([1, line]);
  });

  test.each(["evidence", "fixes"])("verify finds a change to the stored %s", async (table) => {
    const { flywheel, db } = await withHistory();
    db.exec(`UPDATE ${table} SET content = replace(content, 'greet', 'other')`);
    expect(flywheel.verifyLedger().ok).toBe(false);
  });

  test.each([0, 40, Number.POSITIVE_INFINITY])(
    "an entry of which a crash wrote %d bytes ends up there once",
    async (written) => {
      const { world, ledger, lines, db } = await withHistory();
      db.prepare("UPDATE ledger SET unwritten = ? WHERE seq = 3").run([`${lines[2]}\n`]);
      world.write(ledger, `${lines[0]}\n${lines[1]}\n${`${lines[2]}\n`.slice(0, written)}`);
      expect(await world.json(["ledger", "verify"])).toMatchObject({ ok: true, entries: 3 });
    },
  );
});
