import { setImmediate as nextTurn } from "node:timers/promises";
import { printWarning } from "../../src/cli/run.js";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

/** Runs `work` with this process in the world's project, and with no environment but the world's. */
export async function inside(world, work, extraEnv = {}) {
  const [folder, env] = [process.cwd(), { ...process.env }];
  const become = (next) => {
    for (const name of Object.keys(process.env)) delete process.env[name];
    Object.assign(process.env, next);
  };
  become({ ...world.env, ...extraEnv });
  process.chdir(world.project);
  try {
    return await work();
  } finally {
    process.chdir(folder);
    become(env);
  }
}

/** Runs a command of the CLI in this process, and returns its status and output. A process would take ten times as long. */
export async function captureOutput(command) {
  const printed = { stdout: "", stderr: "" };
  const writes = { stdout: process.stdout.write, stderr: process.stderr.write };
  const signalListeners = STOP_SIGNALS.flatMap((name) => process.listeners(name));
  // Warnings are emitted a tick late, and those of earlier calls are not this command's.
  await nextTurn();
  const warningListeners = process.listeners("warning");
  process.removeAllListeners("warning").on("warning", printWarning);
  for (const name of Object.keys(printed)) {
    process[name].write = (text) => {
      printed[name] += text;
      return true;
    };
  }
  try {
    await command();
    await nextTurn();
    return { status: process.exitCode ?? 0, ...printed };
  } finally {
    process.exitCode = undefined;
    for (const name of Object.keys(printed)) process[name].write = writes[name];
    process.off("warning", printWarning);
    for (const listener of warningListeners) process.on("warning", listener);
    for (const name of STOP_SIGNALS)
      for (const listener of process.listeners(name))
        if (!signalListeners.includes(listener)) process.off(name, listener);
  }
}
