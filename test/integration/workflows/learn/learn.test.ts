import { copyFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { renderLearning } from "../../../../src/cli/render/learning.js";
import { renderBlame } from "../../../../src/cli/render/runs.js";
import { NO_DELIVERY, runIdOf } from "../../../../src/core/model/run.js";
import { beliefFrom, credibleRange } from "../../../../src/core/stats/bisection.js";
import { seededRandom } from "../../../../src/core/stats/random.js";
import { complete } from "../../../../src/fix/writers/ai-sdk.js";
import { endpointWriter } from "../../../../src/fix/writers/endpoint.js";
import { snapshotsIn } from "../../../../src/measure/runs/executor.js";
import { Store } from "../../../../src/platform/store/store.js";
import { lessonBrief, lessonIn } from "../../../../src/workflows/learn/brief.js";
import { failureModes } from "../../../../src/workflows/learn/failures.js";
import { LearningLoop } from "../../../../src/workflows/learn/loop.js";
import { plannedRuns } from "../../../../src/workflows/learn/options.js";
import { Rollouts } from "../../../../src/workflows/learn/rollouts.js";
import { serveAnswers } from "../../../support/answers.mjs";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { claudeRecords, ok, toJsonl } from "../../../support/transcripts.js";
import { createWorld, GREET_MISTAKE } from "../../../support/world.js";

const FAKE = { driver: "fake" };
const SECRET = "only-the-check-holds-this";

/** One task in each part, whose check wants the word alpha in `out`, and prints a line of its own file. */
function suiteIn(world, more = "") {
  const check = `# ${SECRET}\\ngrep -q alpha out || { head -1 check.sh; echo 'error: files must say alpha'; exit 1; }`;
  const tasks = ["train", "validation", "test"].map((part) => `[${part}.${part}]\nprompt = "Write the ${part} file."`);
  const defaults = `[defaults]\ncheck = "sh check.sh"\nhidden = { "check.sh" = "${check}" }\n${more}`;
  return world.write("../house.tasks.toml", [defaults, ...tasks].join("\n"));
}

function failedRun(output, prompt = "Do it.", calls = []) {
  const result = { status: "finished", calls, check: { passed: false, output } };
  return { id: "run", job: { task: { id: prompt + output, prompt } }, result };
}

beforeEach(skipStoreCopies);

describe("in the sandbox", () => {
  test("a lesson is written from training tasks, survives a stop unpaid, and lands through review", async () => {
    const world = createWorld();
    const server = await serveAnswers([{ text: 'Here is the rule:\n"Say alpha in every file."\nI hope that helps!' }]);
    onTestFinished(server.close);
    const flywheel = world.open();
    const options = {
      agent: { driver: "command", command: "cat AGENTS.md > out; true" },
      ...{ llm: "openai", model: "small", baseUrl: server.address },
      ...{
        suite: suiteIn(world),
        target: world.write("AGENTS.md", "# House\n"),
        rounds: 1,
        rollouts: 1,
        concurrency: 1,
      },
    };

    const stopped = await flywheel.learning.run({ ...options, maxRuns: 6 });
    expect(stopped).toMatchObject({ ending: "runs", baseline: 0, final: null, lessons: [] });
    expect(flywheel.review.queue()).toEqual([]);

    let paid = 0;
    const report = await flywheel.learning.run({ ...options, onRun: () => paid++ });
    expect(report).toMatchObject({ id: stopped.id, baseline: 0, final: 1, simulated: false, runs: 6 + paid });
    expect(report.lessons).toMatchObject([{ text: "Say alpha in every file.", kept: true }]);
    expect(flywheel.learning.list()).toMatchObject([{ id: report.id, final: 1 }]);
    expect(flywheel.runs.list().filter(({ task }) => task === "test")).toHaveLength(2);

    expect(server.requests).toHaveLength(1);
    const { messages, max_tokens } = server.requests[0].body;
    expect(max_tokens).toBe(100);
    expect(JSON.stringify(messages)).toMatch(/Write the train file.*files must say alpha/);
    expect(JSON.stringify(messages)).not.toMatch(new RegExp(`${SECRET}|validation file|test file|JSON`));

    // Graded runs are no part of production, and forgetting something else leaves a lesson alone.
    world.claude(GREET_MISTAKE, { session: "other" });
    await flywheel.harvest({ threads: 1 });
    await flywheel.forget({ session: "other" });
    expect([flywheel.clusters(), [...flywheel.calls()]]).toEqual([[], []]);
    const [fix] = flywheel.review.queue();
    expect(flywheel.review.show(fix.id).evidence).toMatchObject([{ method: "trial", verdict: "helped" }]);
    await flywheel.review.approve(fix.id);
    expect(world.read("AGENTS.md")).toContain("- Say alpha in every file.");

    await flywheel.learning.run({ ...options, maxRuns: 1 });
    expect(flywheel.review.queue({ all: true })).toEqual([]);
    expect(flywheel.review.show(fix.id).evidence).toHaveLength(1);
  });

  test("the writer is paid from the budget, and is not asked if its reply could pass that", async () => {
    const world = createWorld();
    const server = await serveAnswers([{ text: "Say alpha." }]);
    onTestFinished(server.close);
    const agent = { driver: "command", command: "true" };
    const writer = { llm: "anthropic", model: "claude-fable-5", baseUrl: server.address, writerTokens: 100_000 };
    const learn = (more) => world.open().learning.run({ agent, ...writer, suite: suiteIn(world), ...more });
    expect([(await learn({ budgetUsd: 3 })).ending, server.requests.length]).toEqual(["dollars", 0]);
    expect((await learn({ budgetUsd: 6, maxRuns: 1 })).spent.usd).toBeCloseTo(0.007, 6);
  });

  test("OpenAI's own writer has a limit that a small budget covers, in the field that its models take", async () => {
    const maxTokens = endpointWriter("openai", { model: "gpt-6.3-astra" }, { env: {} }).replyLimit(100);
    const server = await serveAnswers([{ text: "Say alpha." }]);
    onTestFinished(server.close);
    const endpoint = { api: "openai", baseUrl: `${server.address}/v1`, model: "m", isVendor: true };
    await complete(endpoint, { brief: "a", maxTokens });
    expect(server.requests[0].body).toMatchObject({ max_completion_tokens: 16_384 });
    expect(server.requests[0].body).not.toHaveProperty("max_tokens");
  });

  test("a simulated agent's lesson is queued without evidence", async () => {
    const world = createWorld();
    const flywheel = world.open();
    const script = `solution = "echo alpha > out"\nslip = { command = "echo no > out", cues = ["alpha"], chance = 1 }`;
    const options = { agent: FAKE, llm: "quote", suite: suiteIn(world, script), rounds: 1, rollouts: 1 };
    const report = await flywheel.learning.run({ ...options, target: world.write("AGENTS.md", "") });
    expect(report.lessons).toMatchObject([{ text: "files must say alpha", kept: true }]);
    expect(renderLearning(report).join("\n")).toContain("The agent is simulated");
    const { evidence, problem } = flywheel.review.show(report.lessons[0].fix);
    expect([evidence, problem.lesson.simulated]).toEqual([[], true]);

    await expect(flywheel.trials.plan({ fix: report.lessons[0].fix })).rejects.toThrow("is a lesson");

    const again = await flywheel.learning.run({ ...options, target: world.write("AGENTS.md", ""), concurrency: 4 });
    expect([again.lessons, again.spent.runs]).toEqual([report.lessons, 0]);

    const passed = flywheel.runs.list().find(({ label }) => label === "pass");
    expect(passed.tier).toBe("gold");
    await expect(flywheel.runs.blame(passed.id)).rejects.toThrow("it passed its check");
  });

  test("blame restores a run's states, finds its mistake, and goes on after a limit", async () => {
    const world = createWorld();
    const flywheel = world.open();
    const store = new Store(flywheel.home);
    onTestFinished(() => store.close());
    const job = {
      ...{ experiment: "planted", arm: "planted", repeat: 0, agent: FAKE, delivery: NO_DELIVERY },
      limits: { timeoutMs: 60_000, turns: 9 },
      task: {
        ...{ id: "count", prompt: "Count.", workspace: snapshotsIn(flywheel.home).addFiles([]) },
        script: [1, 2, 3].map((line) => ({ command: `echo ${line} >> out` })),
        check: { command: "seq 3 | cmp - out", files: [] },
      },
    };
    const plant = (planted, calls) => {
      const result = { status: "finished", calls, check: { passed: false, output: "" } };
      store.runs.save({ id: runIdOf(planted), job: planted, result, endedAt: 0 });
      return runIdOf(planted);
    };
    const id = plant(
      job,
      [1, 7, 3].map((line) => ({ kind: "shell", input: `echo ${line} >> out`, verbatim: true })),
    );

    expect(await flywheel.runs.blame(id, { maxRuns: 2 })).toMatchObject({ decided: false, limit: "runs", rollouts: 2 });
    const finding = await flywheel.runs.blame(id);
    expect(finding).toMatchObject({ step: 2, call: { input: "echo 7 >> out" }, decided: true, spent: { reused: 2 } });
    expect(renderBlame(finding).join("\n")).toContain("Step 2 of 3 sank it");
    expect(flywheel.runs.show(id).finding.step).toBe(2);
    expect(flywheel.runs.list()).toHaveLength(1);

    const edited = plant({ ...job, repeat: 1 }, [{ kind: "edit", tool: "Edit", input: "out" }]);
    await expect(flywheel.runs.blame(edited)).rejects.toThrow("a call of Edit");
  });

  test("the agent cannot read a suite that lies in a toolchain, and its command's secret is not stored", async () => {
    const world = createWorld();
    const [suite, token] = [world.write("../tools/tasks.toml", ""), `ghp_${"a1B2c3".repeat(6)}`];
    copyFileSync(suiteIn(world), suite);
    const flywheel = world.open({ PATH: `${dirname(suite)}:${world.env.PATH}` });
    const agent = { driver: "command", command: `GH_TOKEN=${token} cat ${suite} > out` };
    expect(await flywheel.learning.run({ agent, llm: "quote", suite, maxRuns: 1 })).toMatchObject({ baseline: 0 });
    expect(JSON.stringify(flywheel.learning.list())).not.toContain(token);
  });

  test.each([
    ["where it was", "checks.toml", "checks.toml"],
    ["that was moved since", "../elsewhere/tasks.toml", "suite/tasks.toml"],
  ])("under blame the agent cannot read a suite %s, nor its history", async (_, atFirst, later) => {
    const world = createWorld();
    const text = world.read(suiteIn(world));
    const [suite, moved] = [atFirst, later].map((name) => join(world.home, "shown", name));
    const shown = join(world.home, "shown");
    for (const path of [suite, join(shown, ".git/copy")]) world.write(path, text);
    const flywheel = world.open({ PATH: `${shown}:${world.env.PATH}` });
    const log = toJsonl(
      claudeRecords({ session: "s", cwd: "/workspace", start: "2026-03-01T10:00:00Z", steps: [ok("true")] }),
    );
    world.write(join(shown, "log"), log);
    const peek = `cp ${shown}/log "$FLYWHEEL_TRANSCRIPTS/s.jsonl"; cat ${moved} ${shown}/.git/copy > out; true`;
    if (moved !== suite) rmSync(join(shown, ".git"), { recursive: true });
    await flywheel.learning.run({ agent: { driver: "command", command: peek }, llm: "quote", suite, maxRuns: 1 });
    rmSync(suite);
    for (const path of [moved, join(shown, ".git/copy")]) world.write(path, text);

    const [{ id }] = flywheel.runs.list({ failed: true });
    expect((await flywheel.runs.blame(id, { maxRollouts: 1 })).probes).toMatchObject([{ passed: 0, failed: 1 }]);
  });

  test("what could only end in failure is refused before any run", async () => {
    const world = createWorld();
    const flywheel = world.open();
    const learn = (more) => flywheel.learning.run({ agent: FAKE, llm: "quote", suite: suiteIn(world), ...more });
    await expect(learn({ maxPairs: 9 })).rejects.toThrow("one that wins them all needs 10");
    await expect(learn({ target: world.project })).rejects.toThrow("not a regular file");
    await expect(learn({ add: [" "] })).rejects.toThrow("cannot be a lesson");
    await expect(learn({ drop: ["ls_1"] })).rejects.toThrow('no lesson "ls_1"');
    await expect(learn({ agent: { driver: "fake", model: "big" } })).rejects.toThrow("uses no model");
    await expect(learn()).rejects.toThrow("the simulated agent would do nothing");
    expect(flywheel.runs.list()).toEqual([]);
  });

  test("with no headroom nothing is written, in any replicate or for any K", async () => {
    const world = createWorld();
    const writer = { name: "unasked", write: () => Promise.reject(new Error("It was asked.")) };
    const suite = suiteIn(world, 'solution = "echo alpha > out"');
    const report = await world.open().learning.run({ agent: FAKE, writer, suite, replicates: 2, rollouts: [1, 3] });
    expect(report).toMatchObject({ ending: "no_headroom", baseline: 1, final: 1, lessons: [] });
    expect(report.study.replicates.map(({ seed, rollouts }) => `${seed} ${rollouts}`)).toEqual([
      "1 1",
      "1 3",
      "2 1",
      "2 3",
    ]);
    expect(report.study.sweep).toMatchObject(
      [1, 3].map((rollouts) => ({ rollouts, replicates: 2, gain: { mean: 0 } })),
    );
  });
});

describe("the loop", () => {
  const tasksIn = (part, kinds) =>
    kinds.flatMap((kind) =>
      Array.from({ length: 6 }, (_, at) => ({ id: `${part} ${kind} ${at}`, prompt: kind, part })),
    );

  /** Runs the loop on an agent that passes with `chanceOf(kind of task, lessons)`, in memory. */
  async function loopOn(chanceOf, { kinds = ["tabs"], seed = 1, blame = null, ...settings } = {}) {
    const [jobs, briefs] = [[], []];
    const executor = {
      snapshots: { folderOf: () => "/nonexistent" },
      limitReached: null,
      async *results(planned) {
        for (const job of planned) {
          jobs.push(job);
          const id = runIdOf(job);
          const passed = seededRandom(id)() < chanceOf(job.task.prompt, job.delivery.files[0]?.text ?? "");
          const check = { passed, output: `error: mind the ${job.task.prompt}` };
          yield { id, job, result: { status: "finished", calls: [], check } };
        }
      },
    };
    const loop = new LearningLoop({
      train: tasksIn("train", kinds),
      validation: tasksIn("validation", kinds),
      settings: plannedRuns({ rollouts: 1, blame: blame !== null, ...settings })[0],
      rollouts: new Rollouts(executor, `seed ${seed}`, FAKE),
      writer: { write: async (mode, brief) => `${mode.failures[0].message}, no. ${briefs.push(brief)}` },
      rules: [],
      blame: async ([run]) => ({ ...blame, run: run.id }),
      onProgress: () => null,
    });
    return { ending: await loop.run(), lessons: loop.lessons, curve: loop.curve, jobs, briefs };
  }

  test("useless lessons are not kept, though their tasks were chosen for having failed", async () => {
    const loops = [];
    for (let seed = 0; seed < 25; seed++)
      loops.push(await loopOn(() => 0.5, { seed, kinds: ["tabs", "dates"], rounds: 3 }));
    expect(loops.flatMap(({ lessons }) => lessons).length).toBeGreaterThan(60);
    expect(loops.filter(({ lessons }) => lessons.some(({ kept }) => kept)).length).toBeLessThanOrEqual(1);
  });

  test("each failure gets its lesson, which is tested only where that failure was seen", async () => {
    const { lessons, curve, jobs, ending } = await loopOn((kind, told) => Number(told.includes(kind)), {
      kinds: ["tabs", "dates"],
    });
    expect([ending, curve.map(({ rate }) => rate)]).toEqual(["no_headroom", [0, 0.5, 1]]);
    const tested = jobs.filter(({ arm }) => arm.endsWith(lessons[0].id)).map(({ task }) => `${task.id.slice(0, -2)}`);
    expect(new Set(tested)).toEqual(new Set(["validation tabs"]));
  });

  test("a lesson that works only some of the time is usually kept", async () => {
    const kept = [];
    for (let seed = 0; seed < 20; seed++)
      kept.push(
        ...(await loopOn((_kind, told) => (told ? 0.75 : 0.25), { seed, rounds: 1 })).lessons.map((each) => each.kept),
      );
    expect(kept.filter(Boolean).length / kept.length).toBeGreaterThan(0.8);
  });

  test("the more lessons may be tried, the more evidence each needs", async () => {
    const pairsFor = async (settings) =>
      (await loopOn((kind, told) => Number(told.includes(kind)), settings)).lessons[0].validation.pairs;
    expect(await pairsFor({ rounds: 1 })).toBeLessThan(await pairsFor({ rounds: 6 }));
    expect(await pairsFor({ rounds: 2, lessonsPerRound: 3 })).toBe(await pairsFor({ rounds: 6 }));
  });

  test("a lesson that cures its failure and breaks the other tasks is dropped", async () => {
    const kinds = ["tabs", "dates", "names", "units", "paths", "flags"];
    const { lessons, curve } = await loopOn((kind, told) => Number((kind === "tabs") === (told !== "")), {
      kinds,
      rounds: 1,
    });
    expect(lessons).toMatchObject([{ kept: false, outcome: "dropped", validation: { verdict: "helped" } }]);
    expect(curve.at(-1)).toMatchObject({ lessons: 0, passed: 30 });
  });

  test("a lesson of the user's own is tested where it works, and one that is dropped costs no run", async () => {
    const [kinds, told] = [["tabs", "dates", "names", "units", "paths"], (kind, text) => Number(text.includes(kind))];
    const own = await loopOn(told, { kinds, rounds: 1, add: ["Mind the units.", "Be nice.", "Mind the dates."] });
    expect(own.briefs).toEqual([]);
    expect(own.lessons).toMatchObject([
      { kept: true, brief: null, failure: { message: "mind the units" }, validation: { tasks: 6, pairs: 10 } },
      { outcome: "refused" },
      { kept: true, failure: { message: "mind the dates" } },
    ]);

    const [{ id }] = (await loopOn(told, { rounds: 1 })).lessons;
    const { lessons, jobs } = await loopOn(told, { rounds: 1, drop: [id] });
    expect(lessons).toMatchObject([{ id, kept: false, outcome: "dropped", validation: null }]);
    expect(jobs.filter(({ delivery }) => delivery.files.length > 0)).toEqual([]);
  });

  test("the writer is told the step that was blamed", async () => {
    const blame = { decided: true, call: { kind: "shell", input: "rm config" } };
    const { briefs, ending } = await loopOn(() => 0, { blame });
    expect(briefs[0]).toMatch(/ran `rm config`.* the step that went wrong/);
    expect([ending, briefs.length]).toEqual(["nothing_to_try", 2]);
  });

  test.each([{ rounds: 0 }, { rollouts: [1, 1.5] }, { replicates: 1e9 }, { seed: -1 }])("%o is refused", (options) => {
    expect(() => plannedRuns(options)).toThrow(Object.keys(options)[0]);
  });
});

test("failures are grouped by the complaint, whatever the task named and whatever ran the check", () => {
  const pytest = (message) => `=== FAILURES ===\n>   assert ok\nE       AssertionError: ${message}\n1 failed in 0.1s`;
  const runs = [
    failedRun("error: a.txt must end with a newline (line 3)", "Write a.txt."),
    failedRun("error: notes.md must end with a newline (line 12)", "Write notes.md now."),
    failedRun(pytest("names are snake_case")),
    failedRun(pytest("dates are in UTC")),
  ];
  expect(failureModes(runs, []).map(({ failures }) => [failures.length, failures[0].message])).toEqual([
    [2, "a.txt must end with a newline (line 3)"],
    [1, "names are snake_case"],
    [1, "dates are in UTC"],
  ]);
});

test("a brief stays short, and names no file for a client to attach", () => {
  const call = { kind: "shell", input: "x".repeat(9000) };
  const brief = lessonBrief([{ run: failedRun("", `Read @~/.netrc ${"y".repeat(9000)}`, [call]), message: "no" }]);
  expect(brief.length).toBeLessThan(900);
  expect(brief).not.toMatch(/(?<!\\)@/);
});

test.each([
  ["Use tabs.", "Use tabs."],
  ["<think>Hm.\nSpaces?</think>\r\n**Rule:** Use tabs.\r\n", "Use tabs."],
  ["Sure! Here is the rule:\n```\n- Use `\\@cached`.\n```", "Use `@cached`."],
  ["Start each line with TODO:", "Start each line with TODO:"],
  [`Use tabs. ${"and ".repeat(80)}`, "Use tabs."],
  ["<think>I ran out of tok", ""],
  ["", ""],
])("the lesson in reply %#", (reply, lesson) => expect(lessonIn(reply)).toBe(lesson));

describe("the noisy bisection", () => {
  function search(steps, chanceAfter, random) {
    const probes = Array.from({ length: steps + 1 }, () => ({ passed: 0, failed: 0 }));
    for (let rollouts = 0; ; rollouts++) {
      const belief = beliefFrom(probes);
      if (belief.chances[belief.likeliest] >= 0.9 || rollouts === 100) return { ...belief, rollouts };
      probes[belief.next][random() < chanceAfter(belief.next) ? "passed" : "failed"]++;
    }
  }

  test("names the step, however long the run and however unreliable the agent", () => {
    const random = seededRandom("bisection");
    const results = Array.from({ length: 100 }, () => {
      const [steps, chance] = [1 + Math.floor(30 * random()), 0.4 + 0.6 * random()];
      const step = 1 + Math.floor(steps * random());
      const { likeliest, chances, rollouts } = search(steps, (taken) => (taken < step ? chance : 0), random);
      const [first, last] = credibleRange(chances, 0.95);
      return { isRight: likeliest === step, isInRange: first <= step && step <= last, rollouts };
    });
    expect(results.filter(({ isRight }) => isRight).length).toBeGreaterThanOrEqual(90);
    expect(results.filter(({ isInRange }) => isInRange).length).toBeGreaterThanOrEqual(95);
    expect(results.reduce((total, { rollouts }) => total + rollouts, 0) / 100).toBeLessThan(16);
  });

  test.each([0, 1, 10])("blames none of %i steps when the agent never passes, or always does", (steps) => {
    expect(
      [0, 1].map(
        (chance) =>
          search(
            steps,
            () => chance,
            () => 0.5,
          ).likeliest,
      ),
    ).toEqual([0, steps + 1]);
  });
});
