import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { DETECTORS, OBSERVATION_TYPES } from "../../../../src/diagnose/detectors/registry.js";
import { Database } from "../../../../src/platform/store/database.js";
import { releasedHome, SHOWN } from "../../../support/released-home.js";
import { ok, prompt, tool } from "../../../support/transcripts.js";
import { createWorld, GREET_MISTAKE } from "../../../support/world.js";

const REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected.";
const refusalSaying = (reason) => `${REFUSAL} To tell you how to proceed, the user said:\n${reason}`;
const declined = (command, text = REFUSAL) => tool("Bash", { command }, text);
const dropTranscripts = (world) => rmSync(join(world.home, ".claude/projects"), { recursive: true });
const storeOf = (world) => join(world.env.FLYWHEEL_HOME, "flywheel.db");

function editStore(world, sql, ...parameters) {
  const db = new Database(storeOf(world));
  db.run(sql, ...parameters);
  db.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  db.close();
}

/** All the bytes of a home, with the store's log and its copies. */
function bytesOfHome({ env: { FLYWHEEL_HOME } }) {
  const paths = readdirSync(FLYWHEEL_HOME, { recursive: true }).map((name) => join(FLYWHEEL_HOME, name));
  return paths.map((path) => (statSync(path).isFile() ? readFileSync(path, "latin1") : "")).join("");
}

describe("declined calls", () => {
  function worldWithPushes() {
    const world = createWorld();
    world.claude([declined("git push origin main", refusalSaying("open a PR"))]);
    world.claude([declined("cd web && git add . && git push"), declined("rm -r build")]);
    world.claude([declined("git push", "Permission to use Bash with command git push has been denied.")]);
    return world;
  }

  test("are grouped by job with their reasons, and are no failures", async () => {
    const world = worldWithPushes();
    const flywheel = await world.harvested();
    const declines = [
      { by: "policy", reason: null },
      { by: "user", reason: null },
      { by: "user", reason: "open a PR" },
    ];
    expect(flywheel.declined()).toMatchObject([{ what: "git push", sessions: 3, declines }]);
    expect(flywheel.declined({ minSize: 1 }).map(({ what }) => what)).toEqual(["git push", "rm"]);
    expect((await world.run(["declined"])).stdout).toContain("you said  open a PR");
    expect([flywheel.clusters(), (await flywheel.loop()).steps]).toEqual([[], []]);
    expect([flywheel.summary().friction.calls, flywheel.status().friction]).toEqual([0, 0]);
    expect([...flywheel.calls()].filter(({ cluster }) => cluster !== null)).toEqual([]);
  });

  test("form clusters that can be listed, shown and ignored, and that have no known fix", async () => {
    const world = worldWithPushes();
    const flywheel = await world.harvested();
    const [push, remove] = await world.json(["clusters", "--type", "declined"]);
    expect(push).toMatchObject({ type: "declined", signature: "declined:git push", calls: 3, state: "recurring" });
    expect(push.eligible).toBe(false);
    expect((await world.run(["show", push.id])).stdout).toMatch(
      /3 declined calls.*git push origin main\s+says +open a PR/s,
    );
    await expect(flywheel.propose(push.id)).rejects.toMatchObject({ code: "no_fix_known" });

    flywheel.ignore(push.id);
    expect(flywheel.clusters({ type: "declined" })).toMatchObject([{ id: remove.id }, { state: "ignored" }]);
    expect([flywheel.declined(), flywheel.summary().ignored]).toEqual([[], 0]);
    flywheel.unignore("declined:git push");
    expect(flywheel.declined()).toMatchObject([{ id: push.id }]);
  });

  test("are the same whether harvested line by line or whole, and keep their cluster when labelled again", async () => {
    const world = createWorld();
    const path = world.claude([
      declined("git push", refusalSaying("open a PR")),
      ...GREET_MISTAKE,
      declined("git push"),
    ]);
    const lines = readFileSync(path, "utf8").split(/(?<=\n)/);
    const observed = (flywheel) =>
      OBSERVATION_TYPES.flatMap((type) => flywheel.clusters({ type })).map(({ id }) => flywheel.cluster(id));
    const whole = observed(await world.harvested({ FLYWHEEL_HOME: join(world.root, "whole") }));
    expect(whole).toMatchObject([
      { type: "failure", recovered: 1 },
      { type: "declined", calls: 2 },
    ]);

    const flywheel = world.open();
    for (const at of lines.keys()) {
      writeFileSync(path, lines.slice(0, at + 1).join(""));
      await flywheel.harvest();
    }
    expect(observed(flywheel)).toEqual(whole);
    await world.json(["label"]);
    expect(observed(flywheel)).toEqual(whole);
  });

  test("in the store that 968cbec wrote are found without a harvest, and lose a secret that it missed", () => {
    const world = releasedHome();
    const { id } = SHOWN.calls.find(({ status }) => status === "ok");
    const sql = "UPDATE calls SET status = 'excused', excuse = 'declined', output = ? WHERE id = ?";
    editStore(world, sql, refusalSaying("no, my password is Qw7zXk2Vb9Lp"), id);
    const [{ declines }] = world.open().declined({ minSize: 1 });
    expect(declines).toMatchObject([{ by: "user", reason: expect.stringMatching(/^no, my password is /) }]);
    expect(bytesOfHome(world)).not.toContain("Qw7zXk2Vb9Lp");
  });
});

test("an unknown type is wrong usage, and the known ones are named", async () => {
  const world = createWorld();
  const naming = expect.stringContaining("failure, declined");
  expect(await world.run(["clusters", "--type", "typo"])).toMatchObject({ status: 2, stderr: naming });
  expect(() => world.open().clusters({ type: "typo" })).toThrow(expect.objectContaining({ remedy: naming }));
});

describe("a new detector that looks at prompts", () => {
  /** Lists a detector of what follows each "please", until the test ends or it is taken out. */
  function addDetector() {
    const detector = {
      type: "request",
      version: 1,
      noun: "request",
      pattern: /please (\w+)/g,
      detect: (episode) =>
        [...episode.prompt.matchAll(detector.pattern)].map(([message, subject]) => ({
          signature: { cause: "please", program: null, subject },
          title: `Asked to ${subject}`,
          message,
        })),
      explain: () => "Each asks for the same thing.",
      remove() {
        if (DETECTORS.at(-1) === detector) for (const list of [DETECTORS, OBSERVATION_TYPES]) list.pop();
      },
    };
    DETECTORS.push(detector);
    OBSERVATION_TYPES.push(detector.type);
    onTestFinished(detector.remove);
    return detector;
  }

  const ask = (world, text, options = {}) => world.claude([prompt(text), ok("ls")], options);
  const requests = (flywheel) => flywheel.clusters({ type: "request" });
  const counts = (flywheel) => requests(flywheel).map(({ title, calls }) => [title, calls]);

  test("is run over episodes whose transcripts are gone, and leaves the failures as they were", async () => {
    const world = createWorld();
    world.claude([prompt("please lint, please test, and again please test"), ...GREET_MISTAKE]);
    ask(world, "please test");
    const before = (await world.harvested()).clusters();
    dropTranscripts(world);
    addDetector();
    ask(world, "please test it");
    const flywheel = await world.harvested();
    expect(counts(flywheel)).toEqual([
      ["Asked to test", 3],
      ["Asked to lint", 1],
    ]);
    expect(flywheel.cluster(requests(flywheel)[1].id)).toMatchObject({
      membership: { reason: "Each asks for the same thing." },
      observations: [{ call: null, message: "please lint", session: "session-1", project: world.project }],
      occurrences: [],
    });
    expect(flywheel.clusters({ type: "request", since: new Date("2026-03-04") })).toMatchObject([{ calls: 1 }]);
    expect(flywheel.clusters()).toEqual(before);
  });

  test("is run again at a new version, and its clusters keep their ids and stay ignored", async () => {
    const [world, detector] = [createWorld(), addDetector()];
    for (const text of ["please test all", "please test all", "please stop"]) ask(world, text);
    const first = await world.harvested();
    const { id } = first.ignore(requests(first)[0].id);
    Object.assign(detector, { version: 2, pattern: /please (\w+ \w+)/g });
    expect(requests(await world.harvested())).toMatchObject([{ id, title: "Asked to test all", state: "ignored" }]);
  });

  test("has clusters that take a note in the user's words, which is then watched in every session", async () => {
    const world = createWorld();
    addDetector();
    for (let index = 0; index < 5; index++) ask(world, "please test");
    const flywheel = await world.harvested();
    const [{ id }] = requests(flywheel);
    const note = await flywheel.propose(id, { text: "Run the tests before you say that you are done." });
    await expect(flywheel.apply(note.id)).rejects.toMatchObject({ code: "needs_approval" });
    await flywheel.apply(note.id, { approved: true });
    expect(world.read("CLAUDE.md")).toContain("Run the tests");
    expect(requests(flywheel)).toMatchObject([{ state: "fixed" }]);

    const later = { start: new Date(Date.now() + 60_000).toISOString() };
    for (const text of ["please test", "add a button", "rename it"]) ask(world, text, later);
    await flywheel.harvest();
    expect(await flywheel.watch.list()).toMatchObject([
      { cluster: id, before: { sessions: 5, affected: 5 }, after: { sessions: 3, affected: 1 }, returned: 1 },
    ]);
    expect(requests(flywheel)).toMatchObject([{ state: "regressed" }]);
    expect((await flywheel.field.plan(note.id)).forecast).toMatchObject({ sessions: 5, affected: 5 });
  });

  test("leaves nothing to show once it is taken out", async () => {
    const [world, detector] = [createWorld(), addDetector()];
    ask(world, "please test");
    const [{ id }] = requests(await world.harvested());
    detector.remove();
    const flywheel = await world.harvested();
    expect(() => flywheel.cluster(id)).toThrow(expect.objectContaining({ code: "not_found" }));
  });

  test("keeps nothing of a session that is forgotten", async () => {
    const world = createWorld();
    addDetector();
    ask(world, "please defenestrate", { session: "private" });
    ask(world, "please test");
    const flywheel = await world.harvested();
    expect(bytesOfHome(world)).toContain("Asked to defenestrate");
    await flywheel.forget({ session: "private" });
    expect(counts(flywheel)).toEqual([["Asked to test", 1]]);
    expect(bytesOfHome(world)).not.toContain("defenestrate");
  });

  test("has its clusters back after a repair", async () => {
    const world = createWorld();
    addDetector();
    ask(world, "please test");
    const flywheel = await world.harvested();
    flywheel.ignore(requests(flywheel)[0].id);
    const before = requests(flywheel);
    flywheel.close();
    dropTranscripts(world);
    for (const suffix of ["-wal", "-shm"]) rmSync(storeOf(world) + suffix, { force: true });
    writeFileSync(storeOf(world), "not a database");
    await flywheel.doctor.repair();
    expect(requests(flywheel)).toEqual(before);
  });
});
