import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { renderTrial, renderTrialPlan, renderTrialReport, renderTrialTable } from "../../../../src/cli/render/trial.js";
import { standingOf } from "../../../../src/core/model/standing.js";
import { recordEvidence } from "../../../../src/measure/proofs/measure.js";
import { Store } from "../../../../src/platform/store/store.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { fails, ok, prompt } from "../../../support/transcripts.js";
import { greetingWorld } from "../../../support/trials.js";
import { createWorld, SCRIPT_MISTAKE } from "../../../support/world.js";

const [WRONG, RIGHT] = ["./greet.sh", "sh ./greet.sh"];
const later = () => ({ start: new Date(Date.now() + 3_600_000).toISOString() });
const obedient = (isTold) => (isTold ? [RIGHT] : [WRONG, RIGHT]);

/** An agent whose commands depend only on whether it was sent the advice. A reply costs a cent. */
async function agentThat(commandsFor, advice) {
  const server = createServer(async (request, response) => {
    const { messages } = await json(request);
    const step = messages.filter(({ role }) => role === "tool").length;
    const command = commandsFor(messages.some(({ content }) => content?.includes(advice)))[step];
    if (command instanceof Error) return response.writeHead(400).end(JSON.stringify({ error: { message: "Broken" } }));
    const call = { id: `call_${step}`, function: { name: "shell", arguments: JSON.stringify({ command }) } };
    const message = command ? { tool_calls: [call] } : { content: "DONE" };
    return response.end(
      JSON.stringify({ choices: [{ message }], usage: { prompt_tokens: 1000, completion_tokens: 0 } }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const price = { input: 10, cached: 0, output: 0 };
  return { driver: "openai", model: "m", baseUrl: `http://127.0.0.1:${server.address().port}`, price };
}

async function prepared(commandsFor, options = {}) {
  const world = greetingWorld(3);
  const { flywheel, fix } = await world.proposed(options);
  const agent = await agentThat(commandsFor, fix.advice);
  const run = (more = {}) => flywheel.trials.run({ fix: fix.id, agent, approved: true, concurrency: 1, ...more });
  return { world, flywheel, fix, agent, run };
}

beforeEach(skipStoreCopies);

describe("a trial on an agent that really runs", () => {
  test("takes back a stored gain that rests on runs which did not do the job", async () => {
    const { world, flywheel, fix, run } = await prepared((isTold) => (isTold ? ["sh -n ./greet.sh"] : [WRONG]));
    const { plan: _plan, spent: _spent, evidence: _evidence, ...trial } = await run({ maxRuns: 3 });
    const [pair] = trial.pairs;
    const pairs = Array(8).fill({ ...pair, treated: { ...pair.treated, didJob: true, passed: true } });
    const store = new Store(world.env.FLYWHEEL_HOME);
    onTestFinished(() => store.close());
    store.trials.save({ ...trial, pairs, verdict: "helped" });
    const gain = { method: "trial", verdict: "helped", detail: "It helped.", figures: {}, runs: [] };
    recordEvidence({ store, now: Date.now }, fix, gain);
    const effect = () => standingOf(fix, flywheel.plan(fix.id).evidence).experiment?.verdict;
    expect(effect()).toBe("helped");

    await expect(run({ approved: false })).rejects.toMatchObject({ code: "needs_approval" });
    expect(flywheel.trials.list()).toMatchObject([{ verdict: "inconclusive", delta: 0 }]);
    expect(effect()).toBeUndefined();
  });

  test("needs approval, goes on where it stopped, gets no second chance, can turn out overfit, and is forgotten", async () => {
    let needsTelling = true;
    const { world, flywheel, fix, agent, run } = await prepared((isTold) => obedient(isTold || !needsTelling));
    await expect(run({ approved: false })).rejects.toMatchObject({ code: "needs_approval" });
    const plan = await flywheel.trials.plan({ fix: fix.id, agent });
    expect(flywheel.trials.list()).toEqual([]);
    // Each recorded episode had two replies of 300 fresh tokens.
    expect(plan.forecast.perRun).toEqual({ usd: expect.closeTo(0.006), tokens: 18_800, from: "episodes" });
    expect(plan.forecast.scenarios[0].usd).toBeCloseTo(plan.forecast.scenarios[0].runs * 0.006);

    const begun = await run({ maxRuns: 6 });
    expect(begun).toMatchObject({ verdict: "inconclusive", stop: "runs", pairs: { length: 2 }, spent: { runs: 6 } });
    const ended = await run({ timeoutMs: 600_000, maxRuns: 11 });
    expect(ended).toMatchObject({
      id: begun.id,
      verdict: "helped",
      pairs: { length: 8 },
      spent: { runs: 11, reused: 1 },
    });
    expect(ended.plan.forecast.perRun.from).toBe("runs");
    expect(ended.evidence).toMatchObject({ method: "trial", verdict: "helped", figures: { delta: 1, pairs: 8 } });

    const again = await run({ approved: false, timeoutMs: 5_000, repeats: 50 });
    expect(again).toMatchObject({ pairs: ended.pairs, spent: null, evidence: ended.evidence });
    expect(flywheel.plan(fix.id).evidence.map(({ verdict }) => verdict)).toEqual(["inconclusive", "helped"]);

    const attemptOf = async (options) => {
      const { attempt, alpha } = (await flywheel.trials.plan({ fix: fix.id, agent, ...options })).trial;
      return [attempt, alpha];
    };
    expect(await attemptOf({ agent: { ...agent, model: "another" } })).toEqual([2, expect.closeTo(0.05 / 3)]);
    expect(await attemptOf({ treatment: "placebo" })).toEqual([null, 0.05]);

    needsTelling = false;
    for (const guest of ["a", "b", "c"]) world.claude([prompt(`Greet ${guest}.`), ...SCRIPT_MISTAKE], later());
    await flywheel.harvest();
    expect(await run({ allTasks: true })).toMatchObject({ verdict: "inconclusive", overfit: true, stop: "decided" });
    expect(flywheel.plan(fix.id).fix.effect).toBe(null);

    expect(existsSync(join(flywheel.home, "snapshots"))).toBe(false);
    await flywheel.forget({ project: world.project });
    expect([flywheel.trials.list(), flywheel.runs.list()]).toEqual([[], []]);
  });

  test("calls a note that makes the agent do nothing harmful, and shows the dependencies without their secrets", async () => {
    const { world, flywheel, fix, run } = await prepared((isTold) =>
      isTold ? [] : [`! test -s vendor/auth.json && test -s vendor/lib && ${RIGHT}`],
    );
    for (const name of ["auth.json", "lib"]) world.write(`vendor/${name}`, "text");
    const { verdict, pairs } = await run();
    expect(pairs[0].treated).toMatchObject({ passed: false, metFailure: false, didJob: false });
    expect(verdict).toBe("harmed");
    expect(flywheel.plan(fix.id).gate.objections.map(({ code }) => code)).toContain("harmed");
  });

  test("stops, with no evidence, where neither arm does the job", async () => {
    const { run } = await prepared(() => []);
    expect(await run()).toMatchObject({ stop: "job_not_done", pairs: { length: 6 }, evidence: null });
  });

  test("ends at a preflight that crashes, and uses up no attempt", async () => {
    let isBroken = true;
    const { flywheel, run } = await prepared((isTold) => (isBroken ? [new Error()] : obedient(isTold)));
    await expect(run()).rejects.toThrow(/preflight run.*Broken/);
    expect(flywheel.trials.list()).toMatchObject([{ attempt: null, pairs: [] }]);
    isBroken = false;
    expect(await run({ maxRuns: 3 })).toMatchObject({ attempt: 1, pairs: { length: 1 } });
  });

  test("is not run by two commands at once", async () => {
    const { run } = await prepared(() => []);
    const approved = async () => {
      await expect(run()).rejects.toThrow("is being run by another command");
      return true;
    };
    expect(await run({ approved, maxRuns: 1 })).toMatchObject({ spent: { runs: 1 } });
    expect(await run({ maxRuns: 2 })).toMatchObject({ pairs: { length: 1 } });
  });

  test("counts no pair whose control saw the fix", async () => {
    const { world, fix, run } = await prepared(() => []);
    world.write("AGENTS.md", `In my own words: ${fix.advice}\n`);
    const report = await run();
    expect(report).toMatchObject({
      stop: "void_pairs",
      pairs: [],
      voidPairs: { length: 3 },
      attempt: null,
      evidence: null,
    });
    expect(renderTrialReport(report).join("\n")).toContain("in a run that should be without it");
  });

  test("stops where one arm always crashes, and after a crash goes on with the pair that was half run", async () => {
    let crashes = 3;
    const { run } = await prepared((isTold) => (isTold || crashes-- <= 0 ? [] : [new Error()]));
    const broken = await run();
    expect(broken).toMatchObject({ stop: "void_pairs", voidPairs: { length: 3 }, spent: { runs: 7 } });
    crashes = 1;
    expect(await run({ maxRuns: 5 })).toMatchObject({ pairs: { length: 1 }, voidPairs: { length: 4 } });
    expect(await run({ maxRuns: 1 })).toMatchObject({ pairs: { length: 2 }, spent: { reused: 1 } });
  });

  test("takes a suite's tasks, hidden from the agent, without one whose check is green from the start", async () => {
    const { world, run } = await prepared((isTold) => (isTold ? ["touch done"] : [`test -s ${file} && touch done`]));
    // A folder on the PATH is shown in the sandbox.
    const file = join(world.tools, "suite", "own.tasks.toml");
    const task = (id, check) => `[test.${id}]\nprompt = "Finish."\ncheck = "${check}"\n`;
    world.write(file, task("red", "test -f done") + task("green", "true"));
    const { pairs, plan, stop } = await run({ suite: join(world.tools, "suite"), repeats: 2 });
    const pair = { task: "red", heldOut: true, control: { passed: false }, treated: { passed: true } };
    expect({ pairs, stop }).toMatchObject({ pairs: [pair, pair], stop: "plan" });
    expect(plan.leftOut).toEqual([{ id: "green", reason: "its check passes before the agent starts" }]);
  });

  test("judges a guard on the detour, though it never prevents the failure", async () => {
    const { run } = await prepared((isTold) => (isTold ? [WRONG, RIGHT] : [WRONG, "ls", RIGHT]), { kind: "guard" });
    const { measure, delta, pairs } = await run({ maxRuns: 3 });
    expect([measure, delta]).toEqual(["detour", 1]);
    expect(pairs[0]).toMatchObject({
      control: { detour: { calls: 2 } },
      treated: { metFailure: true, detour: { calls: 1 } },
    });
  });
});

describe("a simulated trial", () => {
  async function simulated(sessions) {
    const world = createWorld();
    const mark = join(world.root, "ran");
    const mistake = fails(`greet > ${mark}`, "bash: line 1: greet: command not found", 127);
    const record = (text, more) =>
      world.claude([prompt(text), mistake, ok(`greet2 > ${mark}`)], { cwd: "/gone", ...more });
    for (let index = 0; index < sessions; index++) record(`Task ${index}`);
    const flywheel = await world.harvested({ PATH: "" });
    return { flywheel, mark, record, cluster: flywheel.clusters()[0].signature };
  }

  test("runs nothing, needs no sandbox, says what it is, and is never evidence", async () => {
    const { flywheel, mark, cluster } = await simulated(3);
    const plan = await flywheel.trials.plan({ cluster });
    expect(flywheel.fixes()).toEqual([]);
    const report = await flywheel.trials.run({ cluster });
    expect(report).toMatchObject({ verdict: "helped", simulated: true, attempt: null, evidence: null });
    expect(flywheel.fixes()).toMatchObject([{ id: report.fix, effect: null }]);
    expect(existsSync(mark)).toBe(false);
    for (const lines of [
      renderTrialPlan(plan),
      renderTrialReport(report),
      renderTrial(report),
      renderTrialTable([report]),
    ])
      expect(lines.join("\n")).toContain("simulated");

    for (const treatment of ["placebo", "nothing"]) {
      const check = await flywheel.trials.run({ cluster, treatment, maxRuns: 2 * report.pairs.length + 10 });
      expect(check).toMatchObject({ treatment, verdict: "inconclusive", stop: "runs", voidPairs: [] });
    }
  });

  test("answers to a signature of flywheel 0.1, and refuses what it cannot use", async () => {
    const { flywheel, cluster } = await simulated(2);
    const [now, before] = [cluster, "bash:command_not_found:greet:greet"].map((name) =>
      flywheel.trials.plan({ cluster: name }),
    );
    expect((await before).trial.id).toBe((await now).trial.id);
    await expect(flywheel.trials.plan({ cluster, agent: { driver: "fake", model: "m" } })).rejects.toThrow("no model");
    await expect(flywheel.trials.plan({ cluster: "bash:command_not_found:wave:wave" })).rejects.toThrow("no cluster");
  });

  test("goes on past its verdict, on request, until every task was tried, and is powered by 60 later ones", async () => {
    const { flywheel, record } = await simulated(2);
    const fix = (await flywheel.propose(flywheel.clusters()[0].id)).id;
    for (let index = 0; index < 60; index++) record(`Later ${index}`, later());
    await flywheel.harvest();
    expect(await flywheel.trials.run({ fix })).toMatchObject({ verdict: "helped", powered: false });
    const { pairs, stop, powered } = await flywheel.trials.run({ fix, allTasks: true, maxRuns: 200 });
    expect([new Set(pairs.map(({ task }) => task)).size, pairs.length, stop, powered]).toEqual([
      62,
      62,
      "decided",
      true,
    ]);
  });
});
