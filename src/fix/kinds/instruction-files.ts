/** What the kinds that write a client's instructions share, to be delivered in a trial. */

import { join, relative } from "node:path";
import { localClientNamed } from "../../clients/registry.js";
import type { InstructionChange } from "../../core/model/change.js";
import type { Machine } from "../../core/model/machine.js";
import { isWithin } from "../../core/model/paths.js";
import type { TextFile } from "../../core/model/run.js";
import { resolveLinks } from "../../platform/system/files.js";
import type { Arms } from "./kind.js";

const FILLER = "This line is here on purpose, and asks for nothing.";

/** A placebo's text, of about this many characters. */
export function filler(length: number): string {
  return Array(Math.max(Math.round(length / FILLER.length), 1))
    .fill(FILLER)
    .join(" ");
}

export function armsWithFiles(control: TextFile[], treated: TextFile[], watchFor: string[]): Arms {
  return { control: { files: control, guards: [], watchFor }, treated: { files: treated, guards: [], watchFor } };
}

/** Whether the fix is in its client's folder, or in the place that the client keeps for every project. */
export function isPersonal(fix: InstructionChange, place: "noteFile" | "skillsFolder", machine: Machine): boolean {
  const { instructions, folders } = localClientNamed(fix.agents[0]);
  return [instructions[place]({ kind: "machine" }, machine), folders.config(machine)].some((path) =>
    isWithin(resolveLinks(path), resolveLinks(fix.edit.path)),
  );
}

/** A path in a client's folder as the sandbox has it: in the usual place under `~`, wherever the user's is. */
export function inSandboxHome(locate: (machine: Machine) => string, machine: Machine): string {
  return join("~", relative(machine.userHome, locate({ ...machine, env: {} })));
}

/** Null where a link leads out of the folder, to a file of the user's. */
export function resolveWithin(folder: string, name: string): string | null {
  const path = resolveLinks(join(folder, name));
  return isWithin(resolveLinks(folder), path) ? path : null;
}
