import { existsSync } from "node:fs";
import { localClientNamed } from "../../clients/registry.js";
import { editsInstructions, type InstructionChange } from "../../core/model/change.js";
import { distinct } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Fix, StoredFix } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import { instructionsAt } from "../../fix/instructions/list.js";
import { readSmallText, resolveLinks } from "../../platform/system/files.js";

/** We take out only what we put in. The same words, copied by hand, would still reach the controls. */
export function checkNoOtherCopy(
  machine: Machine,
  note: Fix & InstructionChange,
  agents: readonly string[],
  takenOut: readonly StoredFix[],
): void {
  // A copy may have been wrapped or indented.
  const inOneLine = (text: string): string => text.replace(/\s+/g, " ");
  for (const path of filesReaching(machine, note, agents)) {
    const copies = inOneLine(readSmallText(path) ?? "").split(inOneLine(note.advice)).length - 1;
    const ours = takenOut.filter((each) => editsInstructions(each) && resolveLinks(each.edit.path) === path).length;
    if (copies <= ours) continue;
    const message = `${path} has another copy of this note, so the controls would see it.`;
    throw new FlywheelError("conflict", message, "Take it out for the length of the trial, and run this again.");
  }
}

/** All that these clients may load in the note's project, or for a note on the machine in those of its witnesses. */
function filesReaching(
  machine: Machine,
  { scope, criterion, edit }: Fix & InstructionChange,
  agents: readonly string[],
): string[] {
  const clients = agents.map((name) => localClientNamed(name));
  const projects =
    scope.kind === "project" ? [scope.root] : criterion.witnesses.flatMap(({ project }) => project ?? []);
  const loaded = distinct(projects)
    .filter(existsSync)
    .flatMap((project) => instructionsAt(project, clients, machine))
    .flatMap(({ files }) => files.flatMap(({ path, loads }) => (loads === "never" ? [] : path)));
  const personal = clients.map((client) => client.instructions.noteFile({ kind: "machine" }, machine));
  return distinct([edit.path, ...personal, ...loaded].map((path) => resolveLinks(path)));
}
