import { join } from "node:path";
import { onTestFinished } from "vitest";
import { privatePaths } from "../../src/clients/registry.js";
import { NO_DELIVERY } from "../../src/core/model/run.js";
import { DollarBudget } from "../../src/measure/runs/budget.js";
import { executeRun } from "../../src/measure/runs/execute.js";
import { Snapshots } from "../../src/measure/runs/snapshots.js";
import { Bubblewrap } from "../../src/platform/sandbox/bubblewrap.js";
import { findProgram } from "../../src/platform/system/process.js";
import { trialEnv } from "./real-clients.js";
import { serveScript } from "./script-server.mjs";
import { createWorld } from "./world.js";

export async function scriptedModel(script) {
  const model = await serveScript(script);
  onTestFinished(model.close);
  return model;
}

/** Runs one job in a world's sandbox, which has only loopback. Each part of `job` is merged with a plain one's. */
export function runAgent({ agent, task, delivery, limits, files = [], ...job }, { world = createWorld(), env } = {}) {
  const machine = { env: { ...world.env, ...trialEnv(world), ...env }, userHome: world.home, platform: "linux" };
  const hidden = privatePaths(world.env.FLYWHEEL_HOME, machine);
  const sandbox = new Bubblewrap(findProgram("bwrap", world), { machine, hidden });
  const snapshots = new Snapshots(join(world.env.FLYWHEEL_HOME, "snapshots"));
  const whole = {
    experiment: "test",
    arm: "treated",
    repeat: 0,
    agent,
    ...job,
    task: { id: "greet", prompt: "Say hello.", workspace: snapshots.addFiles(files), ...task },
    delivery: { ...NO_DELIVERY, ...delivery },
    limits: { timeoutMs: 120_000, turns: 20, ...limits },
  };
  const dollars = limits?.usd === undefined ? null : new DollarBudget(limits.usd);
  return executeRun(whole, { sandbox, snapshots, machine, rules: [], dollars }, new AbortController().signal);
}
