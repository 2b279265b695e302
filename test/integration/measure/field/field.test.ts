import { execFile } from "node:child_process";
import { existsSync, readdirSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { parseInvocation } from "../../../../src/clients/shared/hooks/invocation.js";
import { enrol } from "../../../../src/fix/delivery/hook/enrol.js";
import { enforceGuards } from "../../../../src/fix/delivery/hook/guard.js";
import { lastFired } from "../../../../src/platform/home/fired.js";
import { readRunningTrials, readSessionEvents } from "../../../../src/platform/home/trial-files.js";
import { ok, prompt, tool } from "../../../support/transcripts.js";
import { createWorld, ROOT, SCRIPT_MISTAKE, snapshot } from "../../../support/world.js";

const CLEAN = [SCRIPT_MISTAKE[1]];
const LONG_MISTAKE = [SCRIPT_MISTAKE[0], ok("ls -l"), ok("cat greet.sh"), ok("id"), ...CLEAN];
const OWN_TEXT = "# Demo\r\n\r\nKeep answers short.\r\n";
const HOUR_MS = 3_600_000;

/** A project with a recurring failure and a fix for it. The hook is called in this process. */
async function setUp({ kind = "note", applied = false, mistake = SCRIPT_MISTAKE, propose = null } = {}) {
  const clock = vi.spyOn(Date, "now");
  onTestFinished(() => clock.mockRestore());
  const world = createWorld();
  world.write("CLAUDE.md", OWN_TEXT);
  for (let index = 0; index < 6; index++) world.claude(index % 2 === 0 ? mistake : CLEAN);
  const { flywheel, fix } = await (propose ? propose(world) : world.proposed({ kind }));
  if (applied) await flywheel.apply(fix.id, { approved: true });
  const transcriptOf = (session) => join(world.home, ".claude/projects/-project", `${session}.jsonl`);
  const firing = (hook_event_name, session, more = {}, client = "command-cwd") =>
    parseInvocation(
      { hook_event_name, session_id: session, cwd: world.project, transcript_path: transcriptOf(session), ...more },
      client,
      {
        home: flywheel.home,
        userHome: world.home,
        at: Date.now(),
      },
    );
  const fire = (...event) =>
    enrol(readRunningTrials(firing(...event).home, firing(...event).client.name), firing(...event))?.hookSpecificOutput
      .additionalContext ?? null;
  const begin = (session, more = {}) => fire("SessionStart", session, { source: "startup", ...more });
  const isStopped = async (session) =>
    (await enforceGuards(
      firing("PreToolUse", session, { tool_name: "Bash", tool_input: { command: "./greet.sh" } }),
    )) !== null;
  let count = 0;
  /** Whole sessions, whose steps depend on whether they got the fix. */
  const work = async (sessions, stepsIf) => {
    for (let index = 0; index < sessions; index++) {
      const session = `field-${count++}`;
      const isTreated = begin(session) !== null || (await isStopped(session));
      world.claude(stepsIf(isTreated, index), { session });
      fire("SessionEnd", session);
    }
    await flywheel.harvest();
    return flywheel.field.list()[0];
  };
  const start = (options = {}) => flywheel.field.start(fix.id, { approved: true, seed: "test", ...options });
  /** A session that has begun, in that arm of a note's trial. */
  const beginIn = (arm) => {
    for (;;) if ((begin(`field-${++count}`) !== null) === (arm === "treated")) return `field-${count++}`;
  };
  return { world, flywheel, fix, start, fire, begin, beginIn, isStopped, work };
}

const setClock = (time) => Date.now.mockReturnValue(time);
const hoursLater = (hours) => setClock(Date.now() + hours * HOUR_MS);

const counted = ({ control, treated }) => control.sessions + treated.sessions;

describe("a verdict", () => {
  test("comes with a harvest, is told once, is evidence, and puts an applied note back", async () => {
    const { world, flywheel, fix, start, work, begin } = await setUp({ applied: true });
    const withNote = world.read("CLAUDE.md");
    await expect(flywheel.field.start(fix.id)).rejects.toMatchObject({ code: "needs_approval" });
    expect(world.read("CLAUDE.md")).toBe(withNote);
    await start();
    expect(world.read("CLAUDE.md")).toBe(OWN_TEXT);
    await expect(flywheel.apply(fix.id, { approved: true })).rejects.toThrow(/in the field trial/);
    await expect(flywheel.undo(fix.id)).rejects.toMatchObject({ code: "conflict" });

    const steps = (isTreated) => (isTreated ? CLEAN : SCRIPT_MISTAKE);
    expect(await work(4, steps)).toMatchObject({ state: "running", verdict: "inconclusive" });
    expect(flywheel.field.news()).toEqual([]);
    const trial = await work(12, steps);
    expect(trial).toMatchObject({
      state: "decided",
      verdict: "helped",
      delta: 1,
      savedPerSession: { calls: 1, tokens: 400 },
    });
    expect(counted(trial)).toBe(16);
    expect([flywheel.field.news(), flywheel.field.news()]).toEqual([[trial], []]);
    await flywheel.harvest();
    expect(flywheel.plan(fix.id).evidence).toMatchObject([
      { method: "field", verdict: "helped", figures: { delta: 1, low: trial.interval[0], callsSaved: 1 } },
    ]);
    expect(world.read("CLAUDE.md")).toBe(withNote);
    expect(["a", "b", "c", "d", "e", "f"].map((session) => begin(session))).toEqual(Array(6).fill(null));
    expect(flywheel.verifyLedger().ok).toBe(true);
    const events = world.read(flywheel.verifyLedger().path).match(/(?<="event":")\w+/g);
    expect(events).toEqual(["applied", "field_started", "undone", "blocked", "applied"]);
  });

  test("is reached for a note on declined calls, for which only a field trial is suggested", async () => {
    const push = [tool("Bash", { command: "git push" }, "The user doesn't want to proceed with this tool use.")];
    const propose = async (world) => {
      const flywheel = await world.harvested();
      return { flywheel, fix: await flywheel.propose("declined:git push", { text: "Leave pushing to me." }) };
    };
    const { world, flywheel, fix, start, work } = await setUp({ mistake: push, propose });
    const { stdout } = await world.run(["show", fix.id]);
    expect(stdout).toContain(`field start ${fix.id}`);
    expect(stdout).not.toContain("trial-run");

    await start();
    // Failures of another cluster are not held against it.
    const trial = await work(16, (isTreated) => (isTreated ? SCRIPT_MISTAKE : push));
    expect(trial).toMatchObject({ verdict: "helped", treated: { affected: 0 }, savedPerSession: { calls: 1 } });
    expect(flywheel.plan(fix.id).evidence).toMatchObject([{ method: "field", verdict: "helped" }]);
    expect((await flywheel.loop({ apply: true })).steps.map(({ cluster }) => cluster.type)).toEqual(["failure"]);
    expect(world.read("CLAUDE.md")).not.toContain("Leave pushing");
  });

  test("of harm leaves the note out, and a second trial has to meet a higher bar", async () => {
    const { world, start, work } = await setUp({ applied: true });
    await start();
    const trial = await work(16, (isTreated) => (isTreated ? SCRIPT_MISTAKE : CLEAN));
    expect(trial).toMatchObject({ verdict: "harmed", alpha: 0.05, notices: [expect.stringContaining("stays out")] });
    expect(world.read("CLAUDE.md")).toBe(OWN_TEXT);
    expect((await start({ fixesTested: 2 })).alpha).toBeCloseTo(0.05 / 3 / 2);
  });

  test("of harm holds for the same advice under a new id", async () => {
    const { flywheel, fix, start, work } = await setUp();
    await start();
    const otherForm = SCRIPT_MISTAKE.map((step) => ({ ...step, command: `${step.command} loudly` }));
    await work(16, (isTreated) => (isTreated ? otherForm : CLEAN));
    const twin = await flywheel.propose(fix.cluster);
    expect(twin.id).not.toBe(fix.id);
    expect(flywheel.plan(twin.id).gate.objections.map(({ code }) => code)).toContain("harmed");
  });

  test("on a guard comes from the detour, of which the stopped call is a part", async () => {
    const { fix, start, work } = await setUp({ kind: "guard", mistake: LONG_MISTAKE });
    const stopped = { command: "./greet.sh", output: `[flywheel guard ${fix.cluster}] ${fix.advice}`, error: true };
    await start();
    const trial = await work(30, (isTreated) => (isTreated ? [stopped, ...CLEAN] : LONG_MISTAKE));
    expect(trial).toMatchObject({ outcome: "detour", ceiling: 4, verdict: "helped", delta: 3 });
    expect(trial.treated.affected).toBe(trial.treated.sessions);
  });

  test("is inconclusive at the deadline, after which nobody is enrolled", async () => {
    const { world, flywheel, start, work, begin } = await setUp({ applied: true });
    await start({ weeks: 1 });
    await work(4, () => SCRIPT_MISTAKE);
    hoursLater(7 * 24 + 1);
    begin("late");
    await flywheel.harvest();
    const [trial] = flywheel.field.news();
    expect(trial).toMatchObject({ state: "deadline", verdict: "inconclusive", waiting: 0 });
    expect(counted(trial)).toBe(4);
    expect(world.read("CLAUDE.md")).toContain(trial.advice);
  });
});

describe("counting", () => {
  test("waits for a session that is at work, keeps the order, and counts each once", async () => {
    const { world, flywheel, start, begin, fire, work } = await setUp();
    await start();
    begin("slow");
    world.claude(CLEAN, { session: "slow" });
    expect(await work(3, () => CLEAN)).toMatchObject({
      waiting: 4,
      control: { sessions: 0 },
      treated: { sessions: 0 },
    });

    // Its failure comes after the last harvest, and the next one looks elsewhere.
    world.claude([...CLEAN, ...SCRIPT_MISTAKE], { session: "slow" });
    fire("SessionEnd", "slow");
    await flywheel.harvest({ paths: [world.project] });
    const [trial] = flywheel.field.list();
    expect([counted(trial), trial.control.affected + trial.treated.affected]).toEqual([4, 1]);

    fire("SessionStart", "field-0", { source: "resume" });
    world.claude([prompt("Do the task"), ...CLEAN, prompt("Again"), ...SCRIPT_MISTAKE], { session: "field-0" });
    fire("SessionEnd", "field-0");
    await flywheel.harvest();
    expect(flywheel.field.list()).toEqual([trial]);
  });

  test("takes a session that has gone quiet, and leaves out one with no transcript", async () => {
    const { world, flywheel, start, begin } = await setUp();
    await start();
    for (const session of ["empty", "killed", "busy"]) begin(session);
    world.claude(CLEAN, { session: "killed" });
    const busy = world.claude(CLEAN, { session: "busy" });
    hoursLater(13);
    utimesSync(busy, Date.now() / 1000, Date.now() / 1000);
    await flywheel.harvest();
    const [trial] = flywheel.field.list();
    expect([trial.absent, counted(trial), trial.waiting]).toEqual([1, 1, 1]);
  });

  test("gives a subagent's and a fork's failures to the session that they came from", async () => {
    const { world, flywheel, start, begin, fire } = await setUp();
    await start();
    for (const session of ["with-subagent", "with-fork"]) {
      begin(session);
      world.claude(CLEAN, { session });
    }
    const helper = world.claude(SCRIPT_MISTAKE, {
      session: "helper",
      extra: { sessionId: "with-subagent", isSidechain: true, agentId: "a1" },
    });
    world.write(join(helper, "../with-subagent/subagents/agent-a1.jsonl"), world.read(helper));
    rmSync(helper);
    const fork = world.claude(SCRIPT_MISTAKE, { session: "fork" });
    world.write(fork, `{"type":"system","sessionId":"fork","requestSessionId":"with-fork"}\n${world.read(fork)}`);
    fire("SessionStart", "fork", { source: "fork" });
    for (const session of ["with-subagent", "with-fork", "fork"]) fire("SessionEnd", session);
    await flywheel.field.advance();
    const [trial] = flywheel.field.list();
    expect([counted(trial), trial.control.affected + trial.treated.affected]).toEqual([2, 2]);
  });

  test("is left alone by a dry run, and keeps no name of a forgotten session", async () => {
    const { world, flywheel, start, begin, fire } = await setUp();
    const { id } = await start();
    begin("private-session");
    world.claude(CLEAN, { session: "private-session" });
    fire("SessionEnd", "private-session");
    await flywheel.loop({ dryRun: true, max: 0 });
    expect(counted(flywheel.field.find(id))).toBe(0);
    await flywheel.harvest();
    await flywheel.forget({ session: "private-session" });
    expect(counted(flywheel.field.find(id))).toBe(1);
    expect(JSON.stringify(snapshot(flywheel.home))).not.toContain("private-session");
    await flywheel.forget({ project: world.project });
    expect([flywheel.field.list(), readdirSync(join(flywheel.home, "field"))]).toEqual([[], []]);
  });
});

describe("the hook", () => {
  test.each(["treated", "control"])(
    "keeps a %s session's arm through resume, compaction and subagents",
    async (arm) => {
      const { fix, start, beginIn, fire } = await setUp();
      await start();
      const session = beginIn(arm);
      const replies = [
        fire("SessionStart", session, { source: "resume" }),
        fire("SessionStart", session, { source: "compact" }),
        fire("SubagentStart", session, { agent_id: "a1", cwd: "/elsewhere" }),
      ];
      expect(replies).toEqual(Array(3).fill(arm === "treated" ? `- ${fix.advice}` : null));
      expect(fire("UserPromptSubmit", session)).toBeNull();
    },
  );

  test("finds the parent of a Gemini fork in the file that it imported", async () => {
    const { world, flywheel, start, fire } = await setUp({ kind: "guard" });
    const { id } = await start();
    const original = world.write('../a "chat".jsonl', '{"sessionId":"parent"}\n');
    const copy = world.write(
      "../copy.jsonl",
      JSON.stringify({ type: "info", content: `Imported session from ${original}` }),
    );
    fire("SessionStart", "parent", { source: "startup", transcript_path: original }, "gemini-cli");
    fire("BeforeAgent", "fork", { transcript_path: copy }, "gemini-cli");
    expect(readSessionEvents(flywheel.home, id)).toMatchObject([
      { session: "fork", place: 0 },
      { session: "parent", place: 0 },
    ]);
  });

  test("enrols no session that is out of scope, older than the trial, of another client, or our own", async () => {
    const { world, flywheel, start, begin, fire } = await setUp();
    const { id } = await start();
    begin("elsewhere", { cwd: world.home });
    begin("ours", { cwd: join(world.project, "flywheel-run-abc123") });
    for (const source of ["resume", "fork", "compact"]) begin(source, { source });
    fire("SessionStart", "codex", { source: "startup" }, "session-cwd");
    begin("cleared", { source: "clear" });
    expect(readSessionEvents(flywheel.home, id).map(({ session }) => session)).toEqual(["cleared"]);
  });

  test("assigns the arms of trials that run at once independently", async () => {
    const { flywheel, fix, start, begin, isStopped } = await setUp();
    await start();
    const guard = await flywheel.propose(fix.cluster, { kind: "guard" });
    await flywheel.field.start(guard.id, { approved: true, seed: "test" });
    const mixes = new Set();
    for (let index = 0; index < 24; index++)
      mixes.add(`${begin(`s${index}`) !== null} ${await isStopped(`s${index}`)}`);
    expect(mixes.size).toBe(4);
    await expect(flywheel.field.stop()).rejects.toThrow(/Several/);
    expect(await flywheel.field.stop(guard.id)).toMatchObject({ state: "stopped", kind: "guard", waiting: 24 });
    expect(flywheel.plan(guard.id).evidence).toEqual([]);
  });

  test("gives each session one place when hooks run at once, and fails open on a damaged trial", async () => {
    const { world, flywheel, start } = await setUp();
    const { id } = await start();
    const run = (session_id) =>
      new Promise((resolve) => {
        const args = [join(ROOT, "dist/flywheel-hook.cjs"), flywheel.home, "command-cwd"];
        const hook = execFile(process.execPath, args, { env: world.env }, (error, stdout, stderr) =>
          resolve({ error, stdout, stderr }),
        );
        hook.stdin.end(
          JSON.stringify({ hook_event_name: "SessionStart", source: "startup", session_id, cwd: world.project }),
        );
      });
    expect(lastFired(flywheel.home, "claude-code")).toBeNull();
    const replies = await Promise.all(["a", "b", "c", "d", "a", "b", "c", "d"].map(run));
    expect(replies.slice(4)).toEqual(replies.slice(0, 4));
    const rows = readSessionEvents(flywheel.home, id);
    expect(new Set(rows.map(({ session, place }) => `${session} ${place}`)).size).toBe(4);
    expect(new Set(rows.map(({ place }) => place))).toEqual(new Set([0, 1, 2, 3]));
    expect([lastFired(flywheel.home, "claude-code"), lastFired(flywheel.home, "codex")]).toEqual([
      expect.any(Number),
      null,
    ]);

    world.write(join(flywheel.home, "field", id, "trial.json"), "{");
    expect(await run("e")).toEqual({ error: null, stdout: "", stderr: expect.stringContaining("flywheel hook") });
  });
});

describe("starting", () => {
  test("forecasts from the sessions in scope, and changes nothing", async () => {
    const { world, flywheel, fix } = await setUp();
    world.repeat(CLEAN, 2, { cwd: "/other" });
    await flywheel.harvest();
    setClock(Date.parse("2026-03-16T10:00:01Z"));
    const { forecast, weeks, unhooked } = await flywheel.field.plan(fix.id);
    expect(forecast).toMatchObject({ sessions: 6, affected: 3, sessionsPerWeek: 3 });
    expect(forecast.ifItWorks.sessions).toBeGreaterThan(20);
    expect(forecast.ifItWorks.sessions).toBeLessThan(forecast.ifItHalves.sessions / 2);
    expect(forecast.ifItWorks.weeks).toBe(forecast.ifItWorks.sessions / 3);
    expect([weeks, unhooked, existsSync(join(flywheel.home, "field"))]).toEqual([26, ["claude-code"], false]);
  });

  test("forecasts no verdict for a guard whose detour is no longer than the call that it stops", async () => {
    const waitFor = async (mistake) => {
      const { flywheel, fix } = await setUp({ kind: "guard", mistake });
      return (await flywheel.field.plan(fix.id)).forecast.ifItWorks;
    };
    expect(await waitFor(SCRIPT_MISTAKE)).toBeNull();
    expect((await waitFor(LONG_MISTAKE)).sessions).toBeLessThan(100);
  });

  test("refuses a second trial, a copy that controls would see, and what the gate blocks", async () => {
    const { world, flywheel, fix, start } = await setUp();
    await expect(start({ weeks: 0 })).rejects.toMatchObject({ code: "bad_input" });
    const copy = world.write(join(world.home, ".claude/CLAUDE.md"), `Remember: ${fix.advice}\n`);
    await expect(start()).rejects.toThrow(copy);
    world.write(copy, "@~/imported.md\n");
    for (const name of ["../home/imported.md", "CLAUDE.local.md", ".claude/rules/shell.md", "src/CLAUDE.md"]) {
      const path = world.write(name, `- ${fix.advice.replace(" ", "\r\n  ")}\r\n`);
      await expect(start()).rejects.toThrow(path);
      rmSync(path);
    }
    await start();
    await expect(start()).rejects.toThrow(/in the field trial/);
    await flywheel.review.reject(fix.id);
    await flywheel.harvest();
    expect(flywheel.field.news()).toMatchObject([{ state: "stopped" }]);
    await expect(start()).rejects.toMatchObject({ code: "blocked" });
  });

  test("refuses a fix whose twin is in force, since that would pass by the gate", async () => {
    const { world, flywheel, fix } = await setUp({ applied: true });
    const twin = await flywheel.propose(fix.cluster, { target: join(world.project, "CLAUDE.local.md") });
    await expect(flywheel.field.plan(twin.id)).rejects.toMatchObject({ remedy: expect.stringContaining(fix.id) });
  });
});

describe("a note that was taken out", () => {
  test("goes back into a file that was rewritten meanwhile, unless the gate blocks that", async () => {
    const { world, flywheel, fix, start, work } = await setUp({ applied: true });
    await start();
    world.write("CLAUDE.md", "# Rewritten\n");
    await work(16, (isTreated) => (isTreated ? CLEAN : SCRIPT_MISTAKE));
    expect(world.read("CLAUDE.md")).toBe(`# Rewritten\n\n${fix.edit.lines.join("\n")}\n`);
    const [watched] = flywheel.watch.list();
    expect(watched.experiment.verdict).toBe("helped");
    expect(flywheel.field.news()[0].notices).toEqual([expect.stringContaining(watched.fix)]);
    expect(flywheel.verifyLedger().ok).toBe(true);

    await flywheel.field.start(watched.fix, { approved: true });
    world.write("CLAUDE.md", "\0");
    expect((await flywheel.field.stop()).notices).toEqual([expect.stringContaining("could not be put back")]);
    expect([world.read("CLAUDE.md"), flywheel.field.news()]).toEqual(["\0", []]);
  });

  test("outlasts `forget`, and goes back when the trial's start was cut short", async () => {
    const { world, flywheel, fix, start } = await setUp({ applied: true });
    const withNote = world.read("CLAUDE.md");
    await start();
    const atlas = (await flywheel.atlas.write()).path;
    expect(await flywheel.forget({ session: "session-5" })).toMatchObject({ fixes: [], appliedFixes: [fix.id] });
    expect(existsSync(atlas)).toBe(false);

    rmSync(join(flywheel.home, "field"), { recursive: true });
    await flywheel.field.advance();
    expect(world.read("CLAUDE.md")).toBe(OWN_TEXT);
    hoursLater(1);
    await flywheel.field.advance();
    expect([world.read("CLAUDE.md"), flywheel.field.list()[0].state]).toEqual([withNote, "stopped"]);
  });
});
