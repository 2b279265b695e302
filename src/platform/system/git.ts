/** The one place that starts git. */

import type * as ChildProcess from "node:child_process";
import { createRequire } from "node:module";
import type { Machine } from "../../core/model/machine.js";

/**
 * Git takes no lock that it can do without, so it is safe to kill and never blocks the user's own. It starts neither the
 * repository's hooks nor its file monitor, and it takes no path for a pattern.
 */
const SAFE_FLAGS = "--no-optional-locks --literal-pathspecs -c core.fsmonitor= -c core.hooksPath=/dev/null".split(" ");
/** These say where the user's settings are. Any other of git's variables, such as `GIT_DIR`, may name another repository. */
const SETTINGS_VARIABLE = /^GIT_CONFIG_(?:GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+)$/;
const MAX_OUTPUT_BYTES = 256 * 2 ** 20;
const DEFAULT_TIMEOUT_MS = 10_000;

/** Git's output, or null if it has no answer: it is missing or too slow, or the folder is in no repository. */
export function askGit(
  folder: string,
  args: readonly string[],
  machine: Machine,
  { input = "", timeoutMs = DEFAULT_TIMEOUT_MS }: { readonly input?: string; readonly timeoutMs?: number } = {},
): Buffer | null {
  const { status, stdout } = childProcess().spawnSync("git", [...SAFE_FLAGS, "-C", folder, ...args], {
    env: safeEnvironment(machine),
    input,
    maxBuffer: MAX_OUTPUT_BYTES,
    timeout: timeoutMs,
    killSignal: "SIGKILL",
  });
  return status === 0 ? stdout : null;
}

/** For work that may take long and must succeed. It gives git's output, and rejects with Node's error. */
export function runGit(
  folder: string,
  args: readonly string[],
  machine: Machine,
  variables: Readonly<Record<string, string>> = {},
): Promise<string> {
  const options = { env: { ...safeEnvironment(machine), ...variables }, maxBuffer: MAX_OUTPUT_BYTES };
  return new Promise((resolve, reject) => {
    childProcess().execFile("git", [...SAFE_FLAGS, "-C", folder, ...args], options, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    );
  });
}

/** Without `GIT_NO_LAZY_FETCH`, a partial clone would go to the network for an object that it lacks. */
function safeEnvironment({ env, userHome }: Machine): Machine["env"] {
  const kept = Object.entries(env).filter(([name]) => !name.startsWith("GIT_") || SETTINGS_VARIABLE.test(name));
  return { ...Object.fromEntries(kept), HOME: userHome, GIT_NO_LAZY_FETCH: "1" };
}

/** Loaded on first use, because it is slow to load and most of the hook's events never ask git. */
function childProcess(): typeof ChildProcess {
  return createRequire(import.meta.url)("node:child_process");
}
