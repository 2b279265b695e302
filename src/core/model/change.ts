import { type Edit, type Editor, editorFor } from "../text-edit/editor.js";
import type { Replacement } from "../text-edit/replacement.js";
import type { Correction } from "./correction.js";

/**
 * What a fix changes, whatever its kind and whatever it answers. The proof, the gate's checks, the write, the test of
 * presence and the undo all follow from these fields, so a new kind of fix gets them by taking one of the three shapes.
 */
export type FixChange = InstructionChange | GuardChange | EnvironmentChange;

/** An edit of a file that clients load as instructions. */
export interface InstructionChange {
  /** The clients that it reaches. The first is the one that it was written for. */
  readonly agents: readonly [string, ...string[]];
  readonly correction: Correction | null;
  /** Inserted lines need our markers, which `prepareNote` adds. Lines without them are the whole of a new file. */
  readonly edit: Edit;
}

/** A rule for our hook, kept in Flywheel's own folder. */
export interface GuardChange {
  readonly correction: Correction;
}

/** A change after which the unchanged command works: an edit to a project file, or a command for the user to run. */
export type EnvironmentChange = { readonly correction: null } & (
  | { readonly edit: Replacement; readonly setup: null }
  | { readonly edit: null; readonly setup: string }
);

export function editsInstructions<Fix extends FixChange>(fix: Fix): fix is Extract<Fix, { agents: unknown }> {
  return "agents" in fix;
}

export function isGuard<Fix extends FixChange>(fix: Fix): fix is Exclude<Fix, { edit: unknown }> {
  return !("edit" in fix);
}

export function changesEnvironment<Fix extends FixChange>(fix: Fix): fix is Extract<Fix, { setup: unknown }> {
  return "setup" in fix;
}

/** Whether it rewrites or removes lines that the user wrote, and so is no advice that could be given by itself. */
export function replacesInstructions(fix: FixChange): boolean {
  return editsInstructions(fix) && fix.edit.side === "instead";
}

/** Null if the fix edits none of the user's files: for a guard, and for a set-up command. */
export function editorOf(fix: FixChange): Editor | null {
  return "edit" in fix && fix.edit ? editorFor(fix.edit) : null;
}

export function setupOf(fix: FixChange): string | null {
  return changesEnvironment(fix) ? fix.setup : null;
}
