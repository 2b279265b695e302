import { cpSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { CLIENTS, LOCAL_CLIENTS } from "../../../src/clients/registry.js";
import { findTranscripts } from "../../../src/diagnose/harvest/discover.js";
import { readTranscript } from "../../../src/diagnose/harvest/read-file.js";
import { createReadContext } from "../../../src/diagnose/harvest/reading.js";
import { joinRows } from "../../../src/platform/store/tables/rows.js";
import { loadFormats } from "../../support/client-samples.js";
import { skipStoreCopies } from "../../support/store-copies.js";
import { fails, ok, PYTHON_MISTAKE, prompt } from "../../support/transcripts.js";
import { contentsOf, createWorld, snapshot, tokensIn } from "../../support/world.js";

/** What every reader must do. `test/support/client-samples.ts` says how to give a new client its sample. */

const SESSION = "5f0c9a7b-e2d4-4c11-9a55-0123456789ab";
const OTHER_SESSION = "77aa1b2c-3d4e-4f50-8b66-ba9876543210";
const FIRST_TURN = [prompt("Prüfe das 🙂"), ...PYTHON_MISTAKE, fails("grep -r nothing .", "")];
const SECOND_TURN = [prompt("Now the tests"), ok("go test ./... | tail", "--- FAIL: TestSum (0.00s)\nFAIL")];

const cases = [];
for (const client of CLIENTS) {
  cases.push(...(await loadFormats(client)).map((format) => [`${client.displayName}, ${format.name}`, client, format]));
}

/** What harvest would store from a folder, and the problems that it would report. It spares the cost of a store. */
function readRows(folder, world) {
  const context = createReadContext({ userHome: world.home, userRules: [] });
  const files = findTranscripts([folder], [], (problem) => expect.unreachable(problem.message));
  const batches = files.flatMap((file) => [...readTranscript(file, null, context)]);
  return {
    rows: joinRows(batches.map(({ rows }) => rows)),
    problems: batches.flatMap(({ totals }) => totals.problems),
    unknownRecords: batches.flatMap(({ totals }) => [...totals.unknownRecords.values()]),
  };
}

describe.each(cases)("%s", (_title, client, { layout, files, novelty, lacks = [] }) => {
  const hasTurns = !lacks.includes("later prompts");
  const steps = [...FIRST_TURN, ...SECOND_TURN.slice(hasTurns ? 0 : 1)];
  const story = { session: SESSION, cwd: "/work/my-app.v2", start: "2026-03-01T10:00:00Z", steps };

  /** A world in which to write the story, in whole or in part, and to harvest it into a store of its own. */
  function setUp() {
    const world = createWorld();
    const folder = join(world.root, "transcripts");
    let stores = 0;
    const write = (changes = {}, edit = (content) => content, into = folder) =>
      Object.entries(files({ ...story, ...changes })).map(([name, content], index) =>
        world.write(join(into, name), index === 0 ? edit(content) : content),
      )[0];
    const open = () => world.open({ FLYWHEEL_HOME: join(world.root, `store-${stores++}`) });
    const harvest = async (flywheel = open()) => {
      const report = await flywheel.harvest({ paths: [folder] });
      return { report, stored: { ...contentsOf(flywheel), tokens: tokensIn(flywheel) }, flywheel };
    };
    return { world, folder, write, open, harvest, read: () => readRows(folder, world) };
  }

  test("gives the prompts, the calls with their true status, the recovery and the tokens", async () => {
    const { write, harvest } = setUp();
    write();
    const { report, stored } = await harvest();
    expect(report).toMatchObject({ unrecognised: [], unknownRecords: [], problems: [] });
    const project = lacks.includes("directory") ? null : story.cwd;
    expect(stored.episodes).toMatchObject(
      ["Prüfe das 🙂", ...(hasTurns ? ["Now the tests"] : [])].map((text) => ({
        agent: client.name,
        prompt: text,
        project,
      })),
    );
    expect(stored.calls).toMatchObject([
      { input: "python app.py", status: "failed", exitCode: 127, class: "command_not_found" },
      { input: "python3 app.py", status: "ok" },
      { input: "grep -r nothing .", status: "ok" },
      { input: "go test ./... | tail", status: "failed", class: "test_failure" },
    ]);
    expect(stored.calls[0].startedAt).toMatch(/^2026-03-01T10:0/);
    expect(stored.clusters[0]).toMatchObject({ signature: "command-not-found:python", calls: 1, recovered: 1 });
    expect(stored.tokens).toEqual({ input: 1200, cached: 36_000, output: 400 });
  });

  const hasUsualPlace = LOCAL_CLIENTS.includes(client) && !lacks.includes("usual place");
  test.runIf(hasUsualPlace)("is found with no path given, and left as it was", async () => {
    const { world, write } = setUp();
    const folder = join(write({}, undefined, world.home), "..");
    const before = snapshot(folder);
    expect([...(await world.harvested()).calls()]).toHaveLength(4);
    expect(snapshot(folder)).toEqual(before);
  });

  test("keeps two sessions apart, though they did the same at the same time", async () => {
    skipStoreCopies();
    const { folder, write, harvest } = setUp();
    write();
    write({ session: OTHER_SESSION }, undefined, join(folder, "other"));
    expect((await harvest()).stored.clusters[0]).toMatchObject({ calls: 2, sessions: 2 });
  });

  test("counts once what is copied or moved, and keeps what is deleted", async () => {
    skipStoreCopies();
    const { world, folder, write, harvest } = setUp();
    write({}, undefined, join(folder, "a"));
    const { stored, flywheel } = await harvest();
    expect((await harvest(flywheel)).report.filesRead).toBe(0);
    cpSync(join(folder, "a"), join(folder, "b"), { recursive: true });
    renameSync(join(folder, "a"), join(folder, "c"));
    expect((await harvest(flywheel)).stored).toEqual(stored);
    rmSync(folder, { recursive: true });
    world.write(join(folder, "empty.jsonl"), "");
    expect((await harvest(flywheel)).stored).toEqual(stored);
  });

  test("read as it grows, gives the same as read at its end", async () => {
    skipStoreCopies();
    const { write, open, harvest } = setUp();
    const flywheel = open();
    for (let length = 2; length <= steps.length; length++) {
      write({ steps: steps.slice(0, length) });
      await harvest(flywheel);
    }
    expect((await harvest(flywheel)).stored).toEqual((await harvest()).stored);
  });

  test("stores no secret, even while a call waits for its result", async () => {
    const { write, open, harvest } = setUp();
    const key = `ghp_${"k9".repeat(18)}`;
    const secretSteps = [prompt(`use ${key}`), fails(`deploy ${key}`, `bad key ${key}`), ok(`echo ${key}`, key)];
    const flywheel = open();
    for (const share of layout === "lines" ? [0.2, 0.4, 0.6, 0.8, 1] : [1]) {
      write({ steps: secretSteps }, (content) => content.slice(0, content.length * share));
      await harvest(flywheel);
      expect(JSON.stringify(snapshot(flywheel.home))).not.toContain("k9k9");
    }
    expect([...flywheel.calls()][0].input).toBe("deploy [REDACTED]");
  });

  if (layout === "database") return;

  test("cut at any bytes and then finished, gives the same as read whole", async () => {
    skipStoreCopies();
    const { write, open, harvest } = setUp();
    write();
    const whole = (await harvest()).stored;
    const shares = fc.array(fc.nat(999), { minLength: 1, maxLength: 5 });
    await fc.assert(
      fc.asyncProperty(shares, async (cuts) => {
        const flywheel = open();
        for (const cut of [...cuts.sort((a, b) => a - b), 1000]) {
          write({}, (text) => Buffer.from(text).subarray(0, (Buffer.byteLength(text) * cut) / 1000));
          await harvest(flywheel);
        }
        expect((await harvest(flywheel)).stored).toEqual(whole);
      }),
      { numRuns: 6 },
    );
  });

  const eachRecord = (text, rewrite) =>
    (layout === "lines" ? text.trim().split("\n") : [text]).map((record) => `${rewrite(record)}\n`).join("");
  const reversed = (_key, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

  test.each([
    ["a byte-order mark", (text) => `\uFEFF${text}`],
    ["Windows line endings", (text) => text.replaceAll("\n", "\r\n")],
    ["blank lines", (text) => `\n${text.replaceAll("\n", "\n\n")}`],
    ["no last newline", (text) => text.trimEnd()],
    ["no newline between records", (text) => text.replaceAll("}\n{", "}{")],
    ["each record on one line", (text) => eachRecord(text, (record) => JSON.stringify(JSON.parse(record)))],
    ["each record laid out", (text) => eachRecord(text, (record) => JSON.stringify(JSON.parse(record), null, 2))],
    ["keys in another order", (text) => eachRecord(text, (record) => JSON.stringify(JSON.parse(record), reversed))],
    ["text escaped as ASCII", (text) => text.replace(/[\u0080-\uffff]/g, escaped)],
  ])("with %s, gives the same", (_what, edit) => {
    const { write, read } = setUp();
    write();
    const { rows } = read();
    expect(rows.calls.count).toBeGreaterThanOrEqual(4);
    write({}, edit);
    expect(read()).toEqual({ rows, problems: [], unknownRecords: [] });
  });

  test("compressed, gives the same", () => {
    const { write, read } = setUp();
    write();
    const clean = read();
    const path = write({}, gzipSync);
    renameSync(path, `${path}.gz`);
    expect(read()).toEqual(clean);
  });

  test("survives any field being of the wrong type", async () => {
    skipStoreCopies();
    const { write, open, harvest } = setUp();
    const flywheel = open();
    const oddValue = fc.constantFrom(null, true, -1.5, 1e300, "", "x", [], [null], {}, { type: {}, toString: 1 });
    await fc.assert(
      fc.asyncProperty(fc.infiniteStream(fc.nat(11)), fc.infiniteStream(oddValue), async (dice, values) => {
        const spoil = (key, value) =>
          key !== "" && dice.next().value === 0 ? structuredClone(values.next().value) : value;
        write({}, (text) => eachRecord(text, (record) => JSON.stringify(JSON.parse(record), spoil)));
        expect((await harvest(flywheel)).report.problems).toEqual([]);
      }),
      { numRuns: 20 },
    );
  });

  if (layout !== "lines") return;

  test("keeps a whole record that is glued to a torn one, wherever that was torn", () => {
    const { write, read } = setUp();
    write();
    const clean = read();
    fc.assert(
      fc.property(fc.infiniteStream(fc.nat()), (dice) => {
        const torn = (record) => record.slice(0, 1 + (dice.next().value % (record.length - 1)));
        write({}, (text) => eachRecord(text, (record) => torn(record) + record));
        const { rows, problems, unknownRecords } = read();
        expect([rows.calls, rows.observations]).toEqual([clean.rows.calls, clean.rows.observations]);
        expect(unknownRecords).toEqual([]);
        expect(problems[0]).toMatchObject({ line: 1, message: "is not a JSON object" });
      }),
      { numRuns: 3 },
    );
  });

  test("reports a damaged line by number, counts an unknown record, and loses nothing else", async () => {
    skipStoreCopies();
    const { write, harvest } = setUp();
    write();
    const clean = await harvest();
    const path = write({}, (text) => text.replace("\n", `\n${text.slice(0, 30)}\n${novelty}\n${novelty}\n`));
    const { report, stored } = await harvest();
    expect(stored).toEqual(clean.stored);
    expect(report.problems).toEqual([{ path, line: 2, message: "is not a JSON object" }]);
    expect(report.unknownRecords).toMatchObject([{ agent: client.name, count: 2 }]);
  });
});
