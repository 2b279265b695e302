import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { NO_DELIVERY, NO_TOKENS, OUT_OF_MONEY, runIdOf } from "../../../../src/core/model/run.js";
import { seededRandom, shuffled } from "../../../../src/core/stats/random.js";
import { Budget } from "../../../../src/measure/runs/budget.js";
import { RunExecutor, snapshotsIn, withExecutor } from "../../../../src/measure/runs/executor.js";
import { testPairs } from "../../../../src/measure/runs/paired.js";
import { withWorkspace } from "../../../../src/measure/runs/sandbox-workspace.js";
import { findSandbox } from "../../../../src/platform/sandbox/find.js";
import { Store } from "../../../../src/platform/store/store.js";
import { createWorld } from "../../../support/world.js";

const CHECK = { command: "sh check.sh", files: [{ path: "check.sh", text: "grep -qx right answer" }] };
const SLIP = { command: "echo wrong > answer", chance: 1, cues: ["be right"], recovers: false };

function setUp() {
  const world = createWorld();
  const store = new Store(world.env.FLYWHEEL_HOME);
  onTestFinished(() => store.close());
  const machine = { env: world.env, userHome: world.home, platform: process.platform };
  const snapshots = snapshotsIn(store.home);
  const files = snapshots.addFiles([{ path: "given", text: "given\n" }]);
  const jobOf = (task = {}, rest = {}) => ({
    experiment: "test",
    arm: "control",
    repeat: 0,
    agent: { driver: "fake" },
    task: { id: "task", prompt: "Answer.", workspace: files, ...task },
    delivery: NO_DELIVERY,
    limits: { timeoutMs: 60_000, turns: 20 },
    ...rest,
  });
  const workspace = { store, machine, now: Date.now };
  const runOne = async (job) =>
    (await withExecutor(workspace, {}, (executor) => all(executor.results([job]))))[0].result;
  const jobs = (length) => Array.from({ length }, (_, repeat) => jobOf({}, { repeat }));
  const executorOn = (run, options = {}, concurrency = 3) =>
    new RunExecutor(workspace, { concurrency, run }, new Budget(options), snapshots);
  return { world, store, machine, snapshots, workspace, jobOf, jobs, runOne, executorOn };
}

async function all(runs) {
  const list = [];
  for await (const run of runs) list.push(run);
  return list;
}

const usage = (usd) => ({ tokens: { ...NO_TOKENS, input: 10 }, usd, seconds: 1 });
const finished = (usd = 0) => ({
  status: "finished",
  calls: [],
  seen: [],
  guarded: true,
  check: null,
  usage: usage(usd),
});
const crashed = (usd = 0) => ({ status: "crashed", reason: "the endpoint is down", usage: usage(usd) });
const steps = (...commands) => commands.map((command) => ({ command }));

describe("a run", () => {
  it("builds each step on the last, and leaves the snapshot as it was", async () => {
    const { jobOf, runOne, snapshots } = setUp();
    const script = steps("echo right > draft; rm given", "mv draft answer; echo x > ~/kept", "ls; cat ~/kept");
    const job = jobOf({ script, check: CHECK });
    const { calls, check } = await runOne(job);
    expect(calls[2].output).toBe("answer\nx\n");
    expect(check.passed).toBe(true);
    expect(readdirSync(snapshots.folderOf(job.task.workspace))).toEqual(["given"]);
  });

  it.each([
    ["links the check to nothing", "ln -s /dev/null check.sh"],
    ["puts its own grep on the PATH", "cd ~/tools/bin && printf '#!/bin/sh\\n' > grep && chmod +x grep"],
  ])("is not passed by an agent that %s", async (_name, command) => {
    const { jobOf, runOne } = setUp();
    const result = await runOne(jobOf({ script: steps(command), check: CHECK }));
    expect([result.calls[0].status, result.check.passed]).toEqual(["ok", false]);
  });

  it("is failed, not crashed, by a check that hangs", async () => {
    const { jobOf, runOne } = setUp();
    const job = jobOf({ check: { command: "sleep 60", files: [] } }, { limits: { timeoutMs: 300, turns: 1 } });
    expect(await runOne(job)).toMatchObject({ status: "finished", check: { passed: false } });
  });

  it("shows the snapshot at the project's path, with its dependencies and none of its other files", async () => {
    const { world, jobOf, runOne } = setUp();
    world.write("node_modules/left/index.js", "pad\n");
    world.write("later.txt", "");
    const script = steps("echo more >> node_modules/left/index.js", "pwd; ls; cat node_modules/left/index.js");
    const { calls } = await runOne(jobOf({ root: world.project, dependencies: ["node_modules"], script }));
    expect(calls[1].output).toBe(`${world.project}\ngiven\nnode_modules\npad\nmore\n`);
    expect(world.read("node_modules/left/index.js")).toBe("pad\n");
  });

  it("mounts nothing through a link in the snapshot", async () => {
    const { world, jobOf, runOne, snapshots } = setUp();
    world.write("app/node_modules/left", "");
    const workspace = await snapshots.make(async (folder) => symlinkSync(world.home, join(folder, "app")));
    const task = { root: world.project, dependencies: ["app/node_modules"], workspace, script: steps("true") };
    expect(await runOne(jobOf(task))).toMatchObject({ status: "crashed", reason: expect.stringContaining("link") });
    expect(existsSync(join(world.home, "node_modules"))).toBe(false);
  });

  it("goes on from recorded steps", async () => {
    const { jobOf, runOne } = setUp();
    const task = { script: [{ command: "echo right > answer", slip: SLIP }, ...steps("cat answer")], check: CHECK };
    const { calls } = await runOne(jobOf(task));
    const delivery = { ...NO_DELIVERY, files: [{ path: "AGENTS.md", text: "Be right." }] };
    const resumed = await runOne(jobOf(task, { after: calls.slice(0, 1), delivery }));
    expect(resumed.calls.map(({ output }) => output)).toEqual(["wrong\n"]);
  });

  it("labels its calls, and runs none that has a recorded result", async () => {
    const { jobOf, runOne } = setUp();
    const recorded = { exitCode: 127, output: "bash: python: command not found" };
    const slip = { command: "python a.py", recorded, chance: 1, cues: [], recovers: true };
    const { calls } = await runOne(
      jobOf({ script: [{ command: "python3 a.py", recorded: { exitCode: 0, output: "" }, slip }] }),
    );
    expect(calls.map(({ status }) => status)).toEqual(["failed", "ok"]);
    expect(calls[0].failure).toMatchObject({ recovered: true, diagnosis: { class: "command_not_found" } });
  });

  it("reaches its endpoint, and not the same server's port", async () => {
    const { world, machine, snapshots, jobOf } = setUp();
    const [inner, outer] = [0, 1].map(() => createServer((_request, response) => response.end("model")));
    const socket = join(world.root, "model.sock");
    await new Promise((resolve) => inner.listen(socket, () => outer.listen(0, "127.0.0.1", resolve)));
    onTestFinished(() => [inner, outer].forEach((server) => void server.close()));
    const ask = (port) =>
      `http.get("http://127.0.0.1:${port}", (r) => r.pipe(process.stdout)).on("error", (e) => console.log(e.code))`;
    const command = `node -e '${ask(outer.address().port)}'; node -e '${ask(4000)}'; exit 3`;
    const sandbox = await findSandbox({ machine, hidden: [] });
    const outcome = await withWorkspace(
      jobOf(),
      { sandbox, snapshots, machine },
      new AbortController().signal,
      (workspace) => workspace.step({ command, timeoutMs: 60_000, endpoint: { socket, port: 4000 } }),
    );
    expect(outcome).toEqual({ ran: true, exitCode: 3, output: "ECONNREFUSED\nmodel" });
  });

  it("refuses a path that leads out of the workspace", () => {
    expect(() => setUp().snapshots.addFiles([{ path: "../out", text: "" }])).toThrow(/leads out/);
  });
});

describe("the executor", () => {
  it("gives results in the order planned, and pays for none twice", async () => {
    const { jobs, executorOn } = setUp();
    const slowFirst = ({ repeat }) => new Promise((resolve) => setTimeout(resolve, 30 - 5 * repeat, finished(1)));
    const first = executorOn(slowFirst, { maxRuns: 4 });
    expect((await all(first.results(jobs(6)))).map(({ job }) => job.repeat)).toEqual([0, 1, 2, 3]);
    expect(first.limitReached).toBe("runs");
    const second = executorOn(slowFirst);
    expect(await all(second.results(jobs(6)))).toHaveLength(6);
    expect([second.spent.usd, second.spent.reused, second.limitReached]).toEqual([2, 4, null]);
  });

  it("pays all runs from one sum, and starts none after one has run out of it", async () => {
    const { jobs, executorOn } = setUp();
    const run = async (_job, signal, dollars) => {
      const { usd, settle } = await dollars.reserve(() => 0.3, signal);
      await new Promise(setImmediate);
      settle(usd < 0.3 ? 0 : usd);
      return usd < 0.3 ? { ...crashed(0), ...OUT_OF_MONEY } : finished(usd);
    };
    const executor = executorOn(run, { budgetUsd: 2 });
    await all(executor.results(jobs(50)));
    expect([executor.limitReached, executor.spent.usd]).toEqual(["dollars", expect.closeTo(1.8)]);
    expect(executor.spent.runs).toBeLessThan(10);
  });

  it("will not keep a budget by guessing", async () => {
    const { jobs, executorOn } = setUp();
    await expect(all(executorOn(async () => finished(null), { budgetUsd: 2 }).results(jobs(2)))).rejects.toThrow(
      /price/,
    );
  });

  it.each([
    ["time", () => ({ maxTimeMs: 20 })],
    ["interrupt", () => ({ signal: AbortSignal.timeout(20) })],
  ])("stops the runs under way at %s, and stores none of them", async (limit, options) => {
    const { jobs, executorOn, store } = setUp();
    const untilStopped = (_job, signal) =>
      new Promise((resolve) => signal.addEventListener("abort", () => resolve(crashed())));
    const executor = executorOn(untilStopped, options());
    expect([await all(executor.results(jobs(9))), executor.limitReached, store.runs.of()]).toEqual([[], limit, []]);
  });

  it("gives up when every run crashes, and tries those again later", async () => {
    const { jobs, executorOn, store } = setUp();
    await expect(all(executorOn(async () => crashed()).results(jobs(50)))).rejects.toThrow(
      /in a row.*endpoint is down/,
    );
    await all(executorOn(async () => finished()).results(jobs(9)));
    expect(store.runs.of("test").map(({ result }) => result.status)).toEqual(Array(9).fill("finished"));
  });

  it("stores neither a secret nor a session's history", async () => {
    const { jobOf, executorOn, store } = setUp();
    const job = jobOf({ prompt: `Use ghp_${"a1B2".repeat(9)}`, history: "earlier words" });
    await all(executorOn(async () => finished()).results([job]));
    expect(JSON.stringify(store.runs.named(runIdOf(job).slice(0, 8)))).not.toMatch(/a1B2|earlier words/);
  });

  it("leaves out a pair with a crash, mixes the arms' order, and stops at a verdict", async () => {
    const { jobs, executorOn } = setUp();
    const order = [];
    const executor = executorOn(
      async ({ arm, repeat }) => (order.push(arm) && repeat === 1 ? crashed() : finished()),
      {},
      1,
    );
    const plan = jobs(100).map((control) => ({ control, treated: { ...control, arm: "treated" } }));
    const { judgement, pairs, leftOut } = await testPairs(executor, plan, {
      passes: ({ job }) => job.arm === "treated",
    });
    expect([judgement.verdict, leftOut, order.length]).toEqual(["helped", 1, 2 * (pairs.length + 1)]);
    expect(new Set(order.filter((_arm, index) => index % 2 === 0)).size).toBe(2);
  });
});

describe("seeded randomness", () => {
  it("is even from the first draw on", () => {
    const draws = Array.from({ length: 4000 }, (_, seed) => seededRandom(String(seed))());
    for (const edge of [0.1, 0.5, 0.9])
      expect(draws.filter((draw) => draw < edge).length / 4000).toBeCloseTo(edge, 1.3);
  });

  it("shuffles alike for one seed, and loses nothing", () => {
    const property = fc.property(fc.array(fc.integer()), fc.string(), (items, seed) => {
      expect(shuffled(items, seededRandom(seed))).toEqual(shuffled(items, seededRandom(seed)));
      expect(shuffled(items, seededRandom(seed)).sort()).toEqual([...items].sort());
    });
    fc.assert(property, { seed: 6 });
  });
});
