import { privatePaths } from "../../clients/registry.js";
import { memoisedByIdentity } from "../../core/model/collections.js";
import type { Witness } from "../../core/model/criterion.js";
import { requirePositive } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import { readConfig } from "../../platform/config/config.js";
import type { Context } from "../../platform/context.js";
import { findSandbox, type NoSandbox } from "../../platform/sandbox/find.js";
import { MEBIBYTE } from "../../platform/sandbox/limits.js";
import type { ReplaySettings } from "./replay.js";
import { shellOf } from "./shell.js";

export const DEFAULT_TIMEOUT_MS = 120_000;

/** Each holds for one replayed command. */
export interface RunLimits {
  readonly timeoutMs?: number;
  /** For all of its processes together. By default 4,096. */
  readonly maxMemoryMiB?: number;
  /** At once. By default 512. */
  readonly maxProcesses?: number;
}

/** What a measurement runs on. The sandbox is looked for only when there is something to run. */
export interface Rig {
  readonly machine: Machine;
  open(): Promise<ReplaySettings | NoSandbox>;
}

export function rigFor(
  { store, machine }: Context,
  { timeoutMs = DEFAULT_TIMEOUT_MS, maxMemoryMiB, maxProcesses }: RunLimits,
): Rig {
  requirePositive({ timeoutMs, maxMemoryMiB, maxProcesses });
  const limits = {
    ...(maxMemoryMiB === undefined ? {} : { memoryBytes: maxMemoryMiB * MEBIBYTE }),
    ...(maxProcesses === undefined ? {} : { processes: maxProcesses }),
  };
  return {
    machine,
    async open() {
      const sandbox = await findSandbox({ machine, hidden: privatePaths(store.home, machine), limits });
      if ("missing" in sandbox) return sandbox;
      const { rules } = readConfig(store.home);
      return {
        sandbox,
        machine,
        timeoutMs,
        rules,
        shellOf: memoisedByIdentity((witness: Witness) => shellOf(witness, store, machine)),
      };
    },
  };
}
