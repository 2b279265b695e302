import { mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sum } from "../../src/core/model/collections.js";
import { NO_DELIVERY } from "../../src/core/model/run.js";
import { withExecutor } from "../../src/measure/runs/executor.js";
import { Store } from "../../src/platform/store/store.js";
import { serveScript } from "../../test/support/script-server.mjs";

const TICKS_PER_SECOND = 100;
const CLIENTS = [
  { driver: "command", command: "true" },
  { driver: "claude" },
  { driver: "codex" },
  { driver: "gemini" },
];

/** Fields 14 and 15 are a process's own time, and 16 and 17 that of the children it has reaped. */
function cpuSeconds(pid, from, to) {
  const fields = readFileSync(`/proc/${pid}/stat`, "latin1").split(") ")[1].split(" ");
  return sum(fields.slice(from - 3, to - 2), Number) / TICKS_PER_SECOND;
}

/** A sandbox outlives its launcher by a moment, so its time goes to the first process of our namespace. */
async function spent() {
  await new Promise((resolve) => setTimeout(resolve, 200));
  return { own: cpuSeconds("self", 14, 15), others: cpuSeconds("self", 16, 17) + cpuSeconds(1, 16, 17) };
}

const runs = Number(process.argv[2]);
const userHome = realpathSync(mkdtempSync(join(tmpdir(), "flywheel-bench-")));
const store = new Store(join(userHome, ".flywheel"));
const machine = { env: { HOME: userHome, PATH: process.env.PATH }, userHome, platform: "linux" };
const model = await serveScript(["greet world", "echo hello world"]);

await withExecutor({ store, machine, now: Date.now }, { concurrency: 1 }, async (executor) => {
  const task = { id: "greet", prompt: "Say hello.", workspace: executor.snapshots.addFiles([]) };
  const plain = { experiment: "bench", arm: "control", task, delivery: NO_DELIVERY };
  const run = async (agent, repeat) => {
    const job = {
      ...plain,
      repeat,
      agent: { ...agent, baseUrl: model.address },
      limits: { timeoutMs: 120_000, turns: 9 },
    };
    for await (const { result } of executor.results([job]))
      if (result.status !== "finished") throw new Error(result.reason);
  };
  for (const agent of CLIENTS) {
    await run(agent, 0);
    const before = await spent();
    for (let repeat = 1; repeat <= runs; repeat++) await run(agent, repeat);
    const after = await spent();
    const each = (part) => ((after[part] - before[part]) / runs).toFixed(2);
    console.log(`${agent.driver}: ${each("others")} s in the sandbox, ${each("own")} s in Flywheel and the model`);
  }
});
model.close();
store.close();
rmSync(userHome, { recursive: true, force: true });
