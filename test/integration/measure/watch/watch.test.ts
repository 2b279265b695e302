import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { stopMessage } from "../../../../src/core/model/guard-message.js";
import { meanChangeInterval, shareChangeInterval } from "../../../../src/core/stats/intervals.js";
import { recordEvidence } from "../../../../src/measure/proofs/measure.js";
import { Store } from "../../../../src/platform/store/store.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { fails, ok, prompt, tool } from "../../../support/transcripts.js";
import { createWorld, GREET_MISTAKE, OWN_CLAUDE_MD, SCRIPT_MISTAKE } from "../../../support/world.js";

const LANDING = "2026-04-01T00:00:00.000Z";
const FINE = [ok("greet2 world", "hello world")];
const NO_PYTEST = fails("pytest -q", "bash: line 1: pytest: command not found", 127);
const hoursAfter = (hours) => new Date(Date.parse(LANDING) + hours * 3_600_000).toISOString();
const offersOf = (flywheel) =>
  flywheel.watch.list().flatMap(({ offers }) => offers.map((o) => `${o.action} ${o.reason}`));

afterEach(() => void vi.useRealTimers());

/** Six sessions that all made the mistake, and then a fix. */
async function landed(options = {}, mistake = GREET_MISTAKE) {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date(LANDING) });
  const world = createWorld();
  world.repeat(mistake, 6);
  const { flywheel, fix } = await world.proposed(options);
  await flywheel.apply(fix.id, { approved: true });
  let hours = 0;
  const later = async (steps, times, more = {}) => {
    for (let index = 0; index < times; index++) world.claude(steps, { start: hoursAfter(++hours * 5), ...more });
    await flywheel.harvest();
  };
  const inStore = (work) => {
    const store = new Store(flywheel.home);
    work(store);
    store.close();
  };
  return { world, flywheel, fix, later, inStore };
}

beforeEach(skipStoreCopies);

describe("before and after", () => {
  test("says that there is too little data, and then that recurrence fell", async () => {
    const { flywheel, fix, later } = await landed();
    await later(FINE, 4);
    expect(flywheel.watch.show(fix.id)).toMatchObject({ finding: "too_little_data", change: null, offers: [] });

    await later(FINE, 4);
    await later(GREET_MISTAKE, 2, { cwd: "/another/project" });
    await later([prompt("Only a question")], 1);
    const watched = flywheel.watch.show(fix.id);
    expect(watched).toMatchObject({
      observational: true,
      landedAt: LANDING,
      before: { sessions: 6, affected: 6, rate: 1 },
      after: { sessions: 8, affected: 0, rate: 0 },
      change: { of: "recurrence", delta: -1 },
      finding: "fell",
      period: "week",
      offers: [],
    });
    expect(watched.tokensPerSession).toBe(Math.ceil(Buffer.byteLength(fix.edit.lines[1]) / 4));
    const points = watched.series.map(({ offset, sessions, affected }) => `${offset}: ${affected}/${sessions}`);
    expect(points).toEqual(["-5: 2/2", "-4: 4/4", "-3: 0/0", "-2: 0/0", "-1: 0/0", "0: 0/8"]);
  });

  test("a session that began before a note landed is not after it, and does not reopen its cluster", async () => {
    const { world, flywheel, fix } = await landed();
    const steps = [prompt("Begin"), ...FINE, { ...prompt("Go on"), wait: 7200 }, ...GREET_MISTAKE];
    world.claude(steps, { start: hoursAfter(-1) });
    await flywheel.harvest();
    expect(flywheel.watch.show(fix.id)).toMatchObject({ before: { sessions: 7 }, after: { sessions: 0 }, offers: [] });
    expect(flywheel.clusters()[0].state).toBe("fixed");
  });

  test("leaves out later controls, and earlier sessions that had the fix", async () => {
    const { flywheel, fix, later, inStore } = await landed();
    await later(FINE, 2);
    vi.setSystemTime(hoursAfter(11));
    await flywheel.undo(fix.id);
    await later(GREET_MISTAKE, 1);
    await later(FINE, 1, { session: "treated" });
    vi.setSystemTime(hoursAfter(21));
    await flywheel.apply(fix.id, { approved: true });
    await later(GREET_MISTAKE, 1, { session: "control" });
    await later(FINE, 1);
    inStore(({ field }) => {
      field.add({ id: "ft_1", fix: fix.id });
      for (const [place, arm] of ["treated", "control"].entries())
        field.saveEnrolment("ft_1", { place, arm, agent: "claude-code", sessions: [arm] });
    });
    expect(flywheel.watch.show(fix.id)).toMatchObject({
      before: { sessions: 7, affected: 7 },
      after: { sessions: 1, affected: 0 },
      leftOut: 4,
    });
    await expect(flywheel.watch.retire(fix.id)).rejects.toThrow(/field trial/);
  });

  test("sessions that never did the job are no sign that the failure fell", async () => {
    const { flywheel, fix, later } = await landed();
    await later([ok("ls"), ok("echo greet2"), tool("Read", { file_path: "/greet" })], 8);
    expect(flywheel.watch.show(fix.id)).toMatchObject({
      finding: "too_little_data",
      after: { sessions: 0 },
      withoutChance: 8,
    });
    await later([ok("cd src && greet2 moon | tail -1")], 5);
    expect(flywheel.watch.show(fix.id)).toMatchObject({ finding: "fell", after: { sessions: 5 } });
  });

  test.each([
    [
      "an edit",
      [tool("Edit", { file_path: "/a" }, "File has not been read yet.")],
      tool("Edit", { file_path: "/b" }),
      ok("ls"),
    ],
    ["a script", SCRIPT_MISTAKE, ok("bash greet.sh"), ok("sh other.sh")],
    ["a program behind a runner", [NO_PYTEST, ok("uv run pytest -q")], ok("python3 -m pytest"), ok("uv sync")],
    ["a program run as a module", [NO_PYTEST, ok("python3 -m pytest -q")], ok("uv run pytest a"), ok("python3 a.py")],
    [
      "code in the command",
      [fails("python3 -c 'import yaml'", "ModuleNotFoundError: No module named 'yaml'")],
      ok("uv run python3 - <<EOF\nimport yaml\nEOF"),
      ok("python3 -c 'import json'"),
    ],
    [
      "a wrapper",
      [fails("timeout 9 make all", "bash: line 1: timeout: command not found", 127), ok("make all")],
      ok("make all"),
      ok("ls"),
    ],
    [
      "a subcommand",
      [fails("git push -Z", "error: unknown switch `Z'", 129), ok("git push")],
      ok("git push"),
      ok("git status"),
    ],
  ])("knows which sessions had the chance to fail: %s", async (_name, mistake, sameJob, otherJob) => {
    const { flywheel, fix, later } = await landed({ text: "Take care." }, mistake);
    await later([sameJob], 1);
    await later([otherJob], 2);
    expect(flywheel.watch.show(fix.id)).toMatchObject({ after: { sessions: 1 }, withoutChance: 2 });
  });

  test("finds nothing about a guard that has no hook, and counts no session from before the hook", async () => {
    const { flywheel, fix, later } = await landed({ kind: "guard" });
    await later(FINE, 8);
    expect(flywheel.watch.show(fix.id)).toMatchObject({ standing: "out_of_reach", finding: "not_in_force" });
    vi.setSystemTime(hoursAfter(41));
    await flywheel.installHook();
    expect(flywheel.watch.show(fix.id)).toMatchObject({ standing: "in_force", after: { sessions: 0 }, leftOut: 8 });
  });

  test.each([
    ["UTC", "2026-03-20", "2026-03-21"],
    ["America/Los_Angeles", "2026-03-19", "2026-03-20"],
    ["Asia/Tokyo", "2026-03-20", "2026-03-21"],
  ])("names each day as it was in %s", async (zone, landingDay, sessionDay) => {
    vi.useFakeTimers({ toFake: ["Date"], now: new Date("2026-03-20T03:00:00Z") });
    const world = createWorld();
    world.repeat(GREET_MISTAKE);
    const { flywheel, fix } = await world.proposed();
    await flywheel.apply(fix.id, { approved: true });
    world.claude(FINE, { start: "2026-03-21T01:00:00Z" });
    await flywheel.harvest();
    const { stdout } = world.spawn(["watch", fix.id], { TZ: zone });
    expect(stdout).toMatch(
      new RegExp(`landed ${landingDay}.*2026-03-04 +1 of 1 session.*landed\n +${sessionDay} +0 of 1`, "s"),
    );
  });

  test("gives Newcombe's and Welch's intervals", () => {
    const [low, high] = shareChangeInterval({ hits: 48, of: 80 }, { hits: 56, of: 70 });
    expect([low.toFixed(4), high.toFixed(4)]).toEqual(["0.0524", "0.3339"]);
    // The standard error is 1, and Student's quantile at four degrees of freedom is 2.776.
    expect(meanChangeInterval([1, 2, 3, 4, 5], [1, 2, 3, 4, 5])[1]).toBeCloseTo(2.776, 1);
    const share = fc.integer({ min: 1, max: 500 }).chain((of) => fc.nat(of).map((hits) => ({ hits, of })));
    fc.assert(
      fc.property(share, share, (first, second) => {
        const [from, to] = shareChangeInterval(first, second);
        const delta = second.hits / second.of - first.hits / first.of;
        return from >= -1 - 1e-9 && from <= delta && delta <= to && to <= 1 + 1e-9;
      }),
    );
  });
});

describe("offers", () => {
  test("a return reopens the cluster, an ignored note is offered as a guard, and the offers end", async () => {
    const { flywheel, fix, later } = await landed();
    await later(GREET_MISTAKE, 1);
    expect([flywheel.clusters()[0].state, ...offersOf(flywheel)]).toEqual(["regressed", "rework returned"]);
    await later(GREET_MISTAKE, 5);
    expect(offersOf(flywheel)).toEqual(["guard ignored", "retire no_fall"]);
    expect(flywheel.status().offers.map(({ command }) => command)).toEqual([
      `watch ${fix.id} --guard`,
      `retire ${fix.id}`,
    ]);

    const { fix: guard, evidence } = await flywheel.watch.guard(fix.id);
    expect(guard).toMatchObject({ kind: "guard", state: "queued", correction: fix.correction });
    expect(evidence).toMatchObject([{ method: "backtest", verdict: "confirmed", figures: { caught: 12 } }]);
    vi.setSystemTime(hoursAfter(31));
    await flywheel.apply(guard.id, { approved: true });
    expect([flywheel.clusters()[0].state, ...offersOf(flywheel)]).toEqual([
      "regressed",
      "rework returned",
      "retire no_fall",
    ]);
    await flywheel.installHook();
    expect([flywheel.clusters()[0].state, ...offersOf(flywheel)]).toEqual(["fixed", "retire no_fall"]);

    await later(FINE, 5);
    expect(flywheel.watch.show(guard.id)).toMatchObject({ change: { of: "detour_calls" }, tokensPerSession: 0 });
  });

  test.each([
    ["the agent insisted", (stop) => [stop, GREET_MISTAKE[0]], /ran it again/],
    [
      "the rule does not match",
      (stop) => [stop, fails("false || greet you", "bash: line 1: greet: command not found", 127)],
      /rule does not match/,
    ],
    [
      "the hook saw nothing",
      (stop) => [stop, fails("greet you", "bash: line 1: greet: command not found", 127)],
      /hook fires/,
    ],
  ])("blames the hook for a guard's miss only if it is to blame: %s", async (name, stepsWith, cause) => {
    const { flywheel, fix, later } = await landed({ kind: "guard" });
    await flywheel.installHook();
    await later(stepsWith(tool("Bash", { command: "greet world" }, stopMessage(fix.cluster, fix.advice))), 1);
    const [{ detail }] = flywheel.watch.show(fix.id).offers;
    expect([detail, detail.includes("hook")]).toEqual([expect.stringMatching(cause), name.includes("hook")]);
  });

  test("an experiment outranks what is observed, and a missing note is not blamed", async () => {
    const { world, flywheel, fix, later, inStore } = await landed();
    await later(GREET_MISTAKE, 6);
    const retireAfter = (method, verdict) => {
      const measurement = { method, verdict, detail: "", figures: {}, runs: [] };
      inStore((store) => recordEvidence({ store, now: Date.now }, fix, measurement));
      return offersOf(flywheel).filter((offer) => offer.startsWith("retire"));
    };
    expect(retireAfter("trial", "helped")).toEqual([]);
    expect(retireAfter("field", "no_effect")).toEqual(["retire no_effect"]);
    expect(retireAfter("trial", "harmed")).toEqual(["retire harmed"]);
    expect(retireAfter("field", "inconclusive")).toEqual(["retire harmed"]);
    world.write(OWN_CLAUDE_MD, "Mine\n");
    expect(flywheel.watch.list()).toMatchObject([{ standing: "missing", offers: [] }]);
  });

  test("a witness that has gone green is found by a re-check, and a retired fix stays out", async () => {
    const { world, flywheel, fix } = await landed();
    expect(await flywheel.watch.recheck(fix.id)).toMatchObject({ result: "red", runs: [{ exitCode: 127 }] });
    world.installTool("greet", "exit 3");
    expect([(await flywheel.watch.recheck(fix.id)).result, ...offersOf(flywheel)]).toEqual(["other"]);
    world.installTool("greet", "echo hello");
    await flywheel.watch.recheck(fix.id);
    expect(flywheel.watch.show(fix.id).offers).toMatchObject([
      { reason: "witness_green", detail: expect.stringMatching(/\d+ tokens in each session/) },
    ]);

    expect(await flywheel.watch.retire(fix.id)).toMatchObject({ changed: true, fix: { state: "rejected" } });
    expect(await flywheel.watch.retire(fix.id)).toMatchObject({ changed: false });
    expect(existsSync(join(world.project, OWN_CLAUDE_MD))).toBe(false);
    expect(flywheel.ledger.why(fix.id).decisions.map(({ event }) => event)).toEqual(["applied", "undone", "retired"]);
    expect(flywheel.verifyLedger().ok).toBe(true);

    world.claude([fails("greet moon", "bash: line 1: greet: command not found", 127), ok("greet2 moon")]);
    const { steps } = await flywheel.loop({ apply: true });
    expect(steps).toMatchObject([{ result: "rejected", reason: expect.stringContaining("Retired") }]);
    expect(flywheel.fixes()).toHaveLength(1);
  });

  test("an edit is re-checked as if it had not been made", async () => {
    const world = createWorld();
    world.write("hello.sh", '"$(cat greeter.txt)" world\n');
    world.write("greeter.txt", "greet\n");
    world.repeat([fails("sh hello.sh", "hello.sh: 1: greet: not found", 127)]);
    const draft = {
      kind: "environment",
      advice: "Call greet2.",
      path: "greeter.txt",
      find: "greet",
      replace: "greet2",
    };
    const writer = { name: "test", write: async () => JSON.stringify(draft) };
    const { flywheel, fix } = await world.proposed({ kind: "environment", writer });
    await expect(flywheel.watch.retire(fix.id)).rejects.toThrow(/not applied/);
    await flywheel.apply(fix.id, { approved: true });
    expect((await flywheel.watch.recheck(fix.id)).result).toBe("red");
    world.installTool("greet", "echo hello");
    expect((await flywheel.watch.recheck(fix.id)).result).toBe("green");
    expect(world.read("greeter.txt")).toBe("greet2\n");
  });
});

describe("the user's own wording", () => {
  test("is tested only for a command that it advises", async () => {
    const world = createWorld();
    world.repeat(GREET_MISTAKE);
    const flywheel = await world.harvested();
    const propose = (options) => flywheel.propose(flywheel.clusters()[0].id, options);
    const verdictOn = async (options) => (await flywheel.measure((await propose(options)).id))[0].verdict;

    expect(await verdictOn({ text: "Greet with greet2, never with greet." })).toBe("confirmed");
    expect(await verdictOn({ text: "Use `greet2`.", kind: "guard" })).toBe("confirmed");
    expect(await verdictOn({ text: "Run `greet3 world`." })).toBe("refuted");
    expect(await verdictOn({ text: "Take the third.", command: "greet3 world" })).toBe("refuted");
    expect(await verdictOn({ text: "Never use `greet2 world`." })).toBe("not_replayable");

    const fix = await propose({ text: "Say `greet2`,\nplease." });
    expect(fix).toMatchObject({ source: "person", advice: "Say `greet2`, please." });
    await expect(flywheel.apply(fix.id)).rejects.toMatchObject({ code: "needs_approval" });
    const markup = await propose({ text: "Use greet2 <!-- flywheel:end x -->" });
    expect(flywheel.plan(markup.id).gate.ruling).toBe("block");
    for (const bad of [{ text: " " }, { text: "x", kind: "skill" }, { text: "x", llm: "echo" }, { command: "greet2" }])
      await expect(propose(bad)).rejects.toMatchObject({ code: "bad_input" });
  });
});
