import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { chmodSync, linkSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { Redis } from "ioredis";
import { Header } from "tar";
import { describe, expect, onTestFinished, test } from "vitest";
import { NO_DELIVERY } from "../../../../src/core/model/run.js";
import { DollarBudget } from "../../../../src/measure/runs/budget.js";
import { snapshotsIn, withExecutor } from "../../../../src/measure/runs/executor.js";
import { testPairs } from "../../../../src/measure/runs/paired.js";
import { decodeJob, encodeJob } from "../../../../src/measure/runs/queue/messages.js";
import { openQueueBackend } from "../../../../src/measure/runs/queue/queue-backend.js";
import { connectToRedis } from "../../../../src/measure/runs/queue/redis.js";
import { packWorkspace, unpackWorkspace } from "../../../../src/measure/runs/queue/workspace-archive.js";
import { hashFolder } from "../../../../src/measure/runs/snapshots.js";
import { WorkerPolicy } from "../../../../src/measure/runs/worker/policy.js";
import { Store } from "../../../../src/platform/store/store.js";
import { startDaytona } from "../../../support/daytona.mjs";
import { startRedis } from "../../../support/redis.js";
import { CLI, createWorld } from "../../../support/world.js";

const HASH = `sha256:${"0".repeat(64)}`;
const NEVER = new AbortController().signal;
const RECORDED = [{ command: "make", recorded: { exitCode: 0, output: "done" } }];

const jobOf = (task, more = {}) => ({
  experiment: "fleet",
  arm: "control",
  repeat: 0,
  agent: { driver: "fake" },
  task: { id: "task", prompt: "Do it.", workspace: HASH, script: RECORDED, ...task },
  delivery: NO_DELIVERY,
  limits: { timeoutMs: 60_000, turns: 10 },
  ...more,
});

function workspaceIn(world, name, env = {}) {
  const store = new Store(join(world.root, name));
  onTestFinished(() => store.close());
  return { store, machine: { env: { ...world.env, ...env }, userHome: world.home, platform: "linux" }, now: Date.now };
}

/** An agent that mostly writes the wrong answer, unless it has been told. */
function* pairsIn(executor, count, { slowTask = -1 } = {}) {
  const workspace = executor.snapshots.addFiles([{ path: "question", text: "42\n" }]);
  const check = { command: "cmp answer expected", files: [{ path: "expected", text: "42\n" }] };
  const delivery = { ...NO_DELIVERY, files: [{ path: "AGENTS.md", text: "Copy it." }] };
  for (let n = 0; n < count; n++) {
    const pause = n === slowTask ? "sleep 1; " : "";
    const slip = { command: `${pause}echo 41 > answer`, chance: 0.95, cues: ["copy"], recovers: false };
    const task = { id: `task-${n}`, workspace, check, script: [{ command: `${pause}cp question answer`, slip }] };
    yield { control: jobOf(task), treated: jobOf(task, { arm: "treated", delivery }) };
  }
}

const judge = (workspace, options, ...plan) =>
  withExecutor(workspace, options, async (executor) => {
    const passes = ({ result }) => result.check.passed;
    const { judgement, pairs, leftOut } = await testPairs(executor, pairsIn(executor, ...plan), { passes });
    const gist = ({ id, result }) => [id, result.check, result.calls];
    return { judgement, leftOut, pairs: pairs.map(({ runs }) => [gist(runs.control), gist(runs.treated)]) };
  });

async function setUp() {
  const world = createWorld();
  const server = await startRedis();
  const redis = new Redis(server.url);
  onTestFinished(() => {
    redis.disconnect();
    return server.stop();
  });
  const snapshots = snapshotsIn(join(world.root, "coordinator"));
  const workspace = snapshots.addFiles([{ path: "question", text: "42\n" }]);
  const open = async (more) => {
    const runner = await openQueueBackend(server.url, { snapshots, rules: [], ...more });
    onTestFinished(() => runner.close());
    return runner;
  };
  /** A worker in this process. */
  const work = (options, env) => {
    const [stop, events] = [new AbortController(), new EventEmitter()];
    const onEvent = (event) => events.emit(event.event, event);
    const done = world.open(env).fleet.work({ queue: server.url, signal: stop.signal, onEvent, ...options });
    const end = () => {
      stop.abort();
      return done;
    };
    onTestFinished(end);
    return { events, end };
  };
  return { world, server, redis, workspace, open, work };
}

describe.runIf(process.platform === "linux")("a queue on a real Redis", () => {
  test("gives the local pool's verdict and pairs, though one of two workers is killed in mid-job", async () => {
    const { world, server, redis } = await setUp();
    const starts = [];
    let [killed, printed] = [null, ""];
    const startWorker = async (name) => {
      const env = { ...world.env, FLYWHEEL_HOME: join(world.root, name), TMPDIR: world.project };
      const args = ["worker", "--queue", server.url, "--concurrency", "1", "--lost-after", "3", "--json"];
      const worker = spawn(process.execPath, [CLI, ...args], { env, stdio: ["ignore", "ignore", "pipe"] });
      onTestFinished(() => void worker.kill("SIGKILL"));
      const lines = createInterface(worker.stderr).on("line", (line) => {
        printed += line;
        const { event, run, task } = JSON.parse(line);
        if (event === "started") starts.push({ name, run });
        if (task === "task-2" && !killed && worker.kill("SIGKILL")) killed = { name, run };
      });
      await once(lines, "line");
      return worker;
    };
    const workers = await Promise.all(["one", "two"].map(startWorker));
    const coordinator = workspaceIn(world, "queued");
    const [queued, local] = await Promise.all([
      judge(coordinator, { queue: server.url }, 30, { slowTask: 2 }),
      judge(workspaceIn(world, "local"), { concurrency: 2 }, 30, { slowTask: 2 }),
    ]);

    expect(queued).toMatchObject({ judgement: { verdict: "helped" }, leftOut: 0 });
    expect(queued).toEqual(local);
    const takers = starts.filter(({ run }) => run === killed.run).map(({ name }) => name);
    expect(new Set(takers)).toEqual(new Set(["one", "two"]));
    expect(coordinator.store.runs.of().filter(({ id }) => id === killed.run)).toHaveLength(1);
    expect(await redis.keys("flywheel:order:*")).toEqual([]);
    expect(await redis.pttl((await redis.keys("flywheel:workspace:*"))[0])).toBeGreaterThan(0);
    expect(printed).not.toContain("made-up");

    const survivor = workers.find((worker) => !worker.killed);
    survivor.kill("SIGTERM");
    expect(await once(survivor, "exit")).toEqual([0, null]);
  });

  test("lets a restarted coordinator collect what it had ordered, without a second run", async () => {
    const { workspace, open, work, redis } = await setUp();
    const worker = work();
    const job = jobOf({ workspace, script: [{ command: "sleep 0.5; cat question" }] });
    const first = await open();
    const [lost, ended] = [first.run(job, NEVER).catch((error) => error), once(worker.events, "ended")];
    await once(worker.events, "started");
    await first.close();
    expect((await lost).message).toContain("Cannot use Redis");
    await ended;
    expect((await (await open()).run(job, NEVER)).calls[0].output).toContain("42");
    expect((await worker.end()).runs).toBe(1);
    expect(await redis.keys("flywheel:*order*")).toEqual([]);
  });

  test("stops a job that is withdrawn, and says so when the last worker has gone", async () => {
    const { workspace, open, work } = await setUp();
    const worker = work();
    const runner = await open({ patienceMs: { atFirst: 60_000, later: 1 } });
    const job = jobOf({ workspace, script: [{ command: "sleep 600" }] });
    const interrupt = new AbortController();
    worker.events.once("started", () => interrupt.abort());
    const [result] = await Promise.all([runner.run(job, interrupt.signal), once(worker.events, "ended")]);
    expect(result).toMatchObject({ status: "crashed", reason: "the run was stopped" });

    worker.events.once("started", worker.end);
    await expect(runner.run({ ...job, repeat: 1 }, NEVER)).rejects.toThrow("No worker is taking jobs");
  });

  /** A job for a model on loopback whose replies cost $1 each, and may cost $1.02. */
  async function paidJob(workspace, answer) {
    const reply = JSON.stringify({ choices: [{ message: { content: "DONE" } }], usage: { completion_tokens: 1000 } });
    const model = createServer((_request, response) => answer(() => response.end(reply)));
    onTestFinished(() => void model.close().closeAllConnections());
    await once(model.listen(0, "127.0.0.1"), "listening");
    const baseUrl = `http://127.0.0.1:${model.address().port}/v1`;
    const price = { input: 0, cached: 0, output: 1000 };
    return jobOf({ workspace }, { agent: { driver: "openai", model: "small", baseUrl, price } });
  }

  test("gives fewer jobs a larger share of the budget where one request would not fit an equal share", async () => {
    const { workspace, open, work } = await setUp();
    const job = await paidJob(workspace, (reply) => reply());
    work({ allow: [job.agent.baseUrl], concurrency: 4 });
    const [runner, dollars] = [await open(), new DollarBudget(2.5)];
    const results = await Promise.all([0, 1, 2, 3].map((repeat) => runner.run({ ...job, repeat }, NEVER, dollars)));
    expect(results.map(({ status }) => status).sort()).toEqual(["crashed", "crashed", "finished", "finished"]);
    expect(dollars.left).toBeCloseTo(0.5);
  });

  test("takes the whole share of a lost worker as spent, and pays for the next attempt anew", async () => {
    const { world, server, workspace, open, work } = await setUp();
    const job = await paidJob(workspace, (reply) => {
      if (lost.killed) return reply();
      lost.kill("SIGKILL");
      work({ allow: [job.agent.baseUrl], lostAfterMs: 1000 });
    });
    const args = ["worker", "--queue", server.url, "--lost-after", "1", "--allow", job.agent.baseUrl];
    const lost = spawn(process.execPath, [CLI, ...args], {
      env: { ...world.env, TMPDIR: world.project },
      stdio: "ignore",
    });
    onTestFinished(() => void lost.kill("SIGKILL"));
    const [runner, dollars] = [await open({ concurrency: 2 }), new DollarBudget(5)];
    expect((await runner.run(job, NEVER, dollars)).status).toBe("finished");
    expect(dollars.left).toBeCloseTo(5 - 2.5 - 1);
  });

  test("hides from the agent the checks that a job names, and a suite that the worker has in view", async () => {
    const { world, server, workspace, work } = await setUp();
    const [named] = ["named.toml", "suite/tasks.toml", "suite/graders/check.sh", "other"].map((name) =>
      world.write(join(world.tools, name), `# ${name}\n[tasks.a]\nhidden = "graders"\n`),
    );
    work();
    const job = jobOf({ workspace, script: [{ command: `grep -rh '^#.*' ${world.tools} | grep -v '^#!'` }] });
    const options = { queue: server.url, concealed: [named] };
    const { value } = await withExecutor(workspaceIn(world, "coordinator"), options, (executor) =>
      executor.results([job]).next(),
    );
    expect(value.result.calls[0].output.trim()).toBe("# other");
  });

  test("refuses a foreign address, unlent packages and an altered workspace", async () => {
    const { world, workspace, open, work, redis } = await setUp();
    world.write("node_modules/package", "lent\n");
    world.write("private/notes", "decoy\n");
    work({ allow: ["http://127.0.0.1:1/v1"], lend: [join(world.project, "node_modules")] });
    const runner = await open();
    const run = (task, more) => runner.run(jobOf({ workspace, ...task }, more), NEVER);

    await redis.set(`flywheel:workspace:${workspace}`, await packWorkspace(join(world.project, "private")));
    await expect(run()).rejects.toThrow("do not have its hash");
    const agent = { driver: "openai", model: "any", baseUrl: "http://127.0.0.1:2/v1" };
    await expect(run({}, { agent })).rejects.toThrow("key to http://127.0.0.1:2/v1, which its owner has not allowed");
    const reading = (name) => ({ root: world.project, dependencies: [name], script: [{ command: `cat ${name}/*` }] });
    await expect(run(reading("private"))).rejects.toThrow("do not travel with a job");
    expect((await run(reading("node_modules"))).calls[0].output).toContain("lent");
    expect((await run({ ...reading("private"), script: RECORDED })).status).toBe("finished");
  });

  test("runs the openai driver in Daytona with the worker's own key, which goes nowhere else", async () => {
    const { workspace, open, work } = await setUp();
    const service = await startDaytona();
    onTestFinished(service.close);
    const keys = [];
    const model = createServer(async (request, response) => {
      const call = {
        id: "1",
        type: "function",
        function: { name: "shell", arguments: '{"command":"cp question answer"}' },
      };
      const isFirst = !(await text(request)).includes("cp question");
      keys.push(request.headers.authorization);
      const message = isFirst ? { content: null, tool_calls: [call] } : { content: "Done." };
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify({ choices: [{ message }], usage: { prompt_tokens: 5, completion_tokens: 2 } }));
    });
    onTestFinished(() => void model.close());
    await once(model.listen(0, "127.0.0.1"), "listening");
    const baseUrl = `http://127.0.0.1:${model.address().port}/v1`;
    const worker = work(
      { sandbox: "daytona", allow: [baseUrl] },
      { ...service.env, FLYWHEEL_TRIAL_KEY: "workers-key" },
    );

    const task = { workspace, check: { command: "cmp question answer", files: [] } };
    const result = await (await open()).run(
      jobOf(task, { agent: { driver: "openai", model: "small", baseUrl } }),
      NEVER,
    );
    expect(result).toMatchObject({ status: "finished", check: { passed: true } });
    expect(keys).toEqual(["Bearer workers-key", "Bearer workers-key"]);
    expect(service.uploaded.map(({ bytes }) => bytes).join("")).not.toContain("workers-key");
    await worker.end();
    expect([service.created.length, service.sandboxes.size]).toEqual([2, 0]);
  });

  test("ends the copies of a closed connection, which would keep a stopped worker alive", async () => {
    const { server, redis } = await setUp();
    const connection = await connectToRedis(server.url, "worker");
    const copy = connection.redis.duplicate();
    await copy.connect();
    connection.close();
    redis.disconnect();
    await server.stop();
    await expect.poll(() => copy.status, { timeout: 20_000 }).toBe("end");
  });

  test("says what is missing, and never the password", async () => {
    const { server, open, redis } = await setUp();
    const failure = (address) => openQueueBackend(address, { rules: [] }).catch((error) => error);
    await expect(open({ patienceMs: { atFirst: 0, later: 0 } })).rejects.toThrow(
      `No worker is taking jobs from redis://127.0.0.1:${server.port}.`,
    );
    const wrong = await failure(`redis://:hunter2@127.0.0.1:${server.port}`);
    const unescaped = await failure(`redis://user:12/hunter2@127.0.0.1:${server.port}`);
    redis.disconnect();
    await server.stop();
    const absent = await failure(`redis://:hunter2@127.0.0.1:${server.port}`);
    expect(
      [wrong, unescaped, absent].map(({ message }) => /WRONGPASS|not a Redis URL|ECONNREFUSED/.exec(message)?.[0]),
    ).toEqual(["WRONGPASS", "not a Redis URL", "ECONNREFUSED"]);
    for (const { message, remedy, cause } of [wrong, unescaped, absent])
      expect(JSON.stringify([message, remedy, cause])).not.toContain("hunter2");
  });
});

test.runIf(process.platform === "linux")("Daytona gives the local pool's pairs, for two sandboxes a run", async () => {
  const world = createWorld();
  const service = await startDaytona();
  onTestFinished(service.close);
  const remote = await judge(workspaceIn(world, "remote", service.env), { sandbox: "daytona", concurrency: 2 }, 1);
  expect(remote).toEqual(await judge(workspaceIn(world, "local"), {}, 1));
  expect([remote.pairs.length, service.created.length, service.peak, service.sandboxes.size]).toEqual([1, 4, 2, 0]);
});

test("a worker's key goes only where its owner has allowed", () => {
  const policy = new WorkerPolicy(["claude", "https://models.example/v1/"], []);
  const isAllowed = (driver, baseUrl) => {
    try {
      policy.requireAllowed({ driver, baseUrl });
      return true;
    } catch (error) {
      expect(error.code).toBe("blocked");
      return false;
    }
  };
  expect([isAllowed("fake"), isAllowed("claude"), isAllowed("openai", "https://MODELS.example:443/v1")]).not.toContain(
    false,
  );
  const others = ["https://models.example.org/v1", "https://models.example/v1/../x", "http://models.example/v1"];
  expect([isAllowed("codex"), isAllowed("openai"), ...others.map((url) => isAllowed("claude", url))]).not.toContain(
    true,
  );
});

test("an order comes back as it was written, with the coordinator's rules", () => {
  const rules = [{ cause: "vpn-down", title: "No VPN", class: "other", nature: "friction", patterns: [/no route/m] }];
  const order = { job: jobOf({ tags: ["easy"] }), rules };
  expect(decodeJob(encodeJob(order).text)).toEqual(order);
  expect(encodeJob({ ...order, rules: [] }).id).not.toBe(encodeJob(order).id);
});

test("an order carries no credential in its history or its model's address", () => {
  const token = `ghp_${"a1B2c3".repeat(6)}`;
  const untouched = '{ "text": "as it was written" }';
  const history = `${untouched}\n${JSON.stringify({ output: `push\n${token}\n"done"` })}\n`;
  const lines = decodeJob(encodeJob({ job: jobOf({ history }), rules: [] }).text).job.task.history.split("\n");
  expect(lines).toEqual([untouched, expect.not.stringContaining(token), ""]);
  expect(JSON.parse(lines[1]).output).toMatch(/^push\n.+\n"done"$/);
  const agent = { driver: "openai", baseUrl: "https://me:hunter2@models.example/v1" };
  expect(() => encodeJob({ job: jobOf({}, { agent }), rules: [] })).toThrow("may hold a credential");
  const command = { driver: "command", command: `GH_TOKEN=${token} ./agent` };
  expect(() => encodeJob({ job: jobOf({}, { agent: command }), rules: [] })).toThrow("may hold a credential");
});

test.each([
  ["task.workspace", jobOf({ workspace: "../../etc" })],
  ["task.root", jobOf({ root: "/lent/../etc" })],
  ["task.dependencies.0", jobOf({ dependencies: ["../.ssh"] })],
  ["agent.key", jobOf({}, { agent: { driver: "openai", key: "x" } })],
  ["limits.timeoutMs", jobOf({}, { limits: { timeoutMs: 2 ** 31, turns: 1 } })],
])("a job with a bad %s is refused", (place, job) => {
  expect(() => decodeJob(encodeJob({ job, rules: [] }).text)).toThrow(`not valid at job.${place}:`);
});

describe("a packed workspace", () => {
  const emptyFolder = (world) => mkdirSync(join(world.root, "unpacked"), { recursive: true });

  test("keeps its links, modes and empty folders, within a limit", async () => {
    const world = createWorld();
    chmodSync(world.write(`${"long ".repeat(40)}/ünï\\code`, Buffer.alloc(2 ** 22)), 0o755);
    linkSync(world.write("@first", "same"), join(world.project, "second"));
    mkdirSync(join(world.project, "empty"));
    symlinkSync("/nowhere", join(world.project, "absolute"));
    symlinkSync("../..", join(world.project, "empty/up"));
    const folder = emptyFolder(world);
    await unpackWorkspace(await packWorkspace(world.project), hashFolder(world.project), folder);
    expect(readdirSync(folder)).toEqual(readdirSync(world.project));
    await expect(packWorkspace(world.project, 100)).rejects.toThrow("too large for the queue");
  });

  test.each([".env", ".git/config", "deploy/.aws/config"])("is refused if %s holds a credential", async (path) => {
    const world = createWorld();
    world.write(path, "PORT=8080\n");
    expect((await packWorkspace(world.project)).length).toBeGreaterThan(0);
    world.write(path, `url = https://ghp_${"a1B2c3".repeat(6)}@example.com\n`);
    await expect(packWorkspace(world.project)).rejects.toThrow(`${path} may hold a credential`);
  });

  test.each(["File", "SymbolicLink"])("writes no %s through a link of its own", async (type) => {
    const world = createWorld();
    const entries = [
      { path: "way", type: "SymbolicLink", linkpath: world.home },
      { path: "way/planted", type, ...(type === "File" ? {} : { linkpath: "x" }) },
    ].map((entry) => new Header({ ...entry, size: 0 }));
    for (const entry of entries) entry.encode();
    const archive = Buffer.concat([...entries.map(({ block }) => block), Buffer.alloc(1024)]);
    await expect(unpackWorkspace(archive, HASH, emptyFolder(world))).rejects.toThrow(/EEXIST|outside/);
    expect(readdirSync(world.home)).toEqual(["tools"]);
  });
});
