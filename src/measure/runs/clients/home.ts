import { join } from "node:path";
import type { Machine } from "../../../core/model/machine.js";
import type { SandboxWorkspace } from "../sandbox-workspace.js";

/** The machine as the agent finds it: an empty home, and no variable that moves a client's folder. */
export function freshMachine({ home }: SandboxWorkspace, machine: Machine): Machine {
  return { ...machine, userHome: home, env: {} };
}

/** Spells out a leading `~/`. */
export function inHome({ home }: SandboxWorkspace, path: string): string {
  return path.startsWith("~/") ? join(home, path.slice(2)) : path;
}
