import { spawnSync } from "node:child_process";
import type { HookedClient } from "../../clients/client.js";
import type { HookWords } from "../../clients/shared/hooks/command.js";
import { messageOf, systemCodeOf } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import { clipEnd } from "../../core/model/text.js";
import { type GuardFile, guardPath } from "../../platform/home/guards.js";
import { writeStateFile } from "../../platform/home/state-file.js";
import { withScratchFolderSync } from "../../platform/system/scratch.js";

const TIMEOUT_MS = 10_000;
const PROBE = "flywheel-doctor-probe";
const GUARD: GuardFile = {
  format: 1,
  fix: "fx_probe",
  cluster: "cl_probe",
  scope: { kind: "machine" },
  correction: { command: [PROBE], change: { kind: "prefix", from: [PROBE], to: ["true"] } },
  advice: PROBE,
};

/** Empty if the hook stopped the call. */
export interface Probe {
  readonly fault?: string;
  /** Why there was no scratch home to try it in, which says nothing of the hook. */
  readonly untried?: string;
}

/**
 * Runs the installed command on a made-up call, which a guard in a scratch home must stop. The real home would take
 * the run for a sign that the client fires the hook.
 */
export function probeHook(words: HookWords, client: HookedClient, machine: Machine): Probe {
  try {
    return withScratchFolderSync((home) => probeIn(home, words, client, machine));
  } catch (error) {
    // A command that only reads must work where nothing can be written, as in an agent's read-only sandbox.
    if (systemCodeOf(error) === undefined) throw error;
    return { untried: messageOf(error) };
  }
}

function probeIn(
  home: string,
  [node, script, , argument]: HookWords,
  { hooks }: HookedClient,
  { env }: Machine,
): Probe {
  writeStateFile(guardPath(home, GUARD.fix), GUARD);
  const event = {
    hook_event_name: hooks.events.PreToolUse,
    session_id: PROBE,
    cwd: home,
    tool_name: hooks.shellTool,
    tool_input: { command: PROBE },
  };
  const options = { input: JSON.stringify(event), cwd: home, env, timeout: TIMEOUT_MS, encoding: "utf8" } as const;
  const { error, stdout, stderr } = spawnSync(node, [script, home, argument], options);
  if (error) return { fault: error.message };
  const [denial = ""] = JSON.stringify(hooks.deny(PROBE)).split(PROBE);
  if (stdout.startsWith(denial) && stdout.includes(PROBE)) return {};
  return { fault: clipEnd(stderr.trim(), 300) || "it let the call through" };
}
