import { basename, dirname, join, relative } from "node:path";
import { type InstructionChange, replacesInstructions } from "../../core/model/change.js";
import { FlywheelError } from "../../core/model/errors.js";
import { isMarkdown, isWithin, relativeWithin } from "../../core/model/paths.js";
import type { TextFile } from "../../core/model/run.js";
import { type Edit, editorFor, isBlock } from "../../core/text-edit/editor.js";
import { currentBlock, revertInsertion } from "../../core/text-edit/insertion.js";
import { decode, linesOf } from "../../core/text-edit/lines.js";
import { rewordingOf } from "../../platform/advice/reworded.js";
import { readSmallFile } from "../../platform/system/files.js";
import { loads } from "../instructions/loading.js";
import { advisedForm, COMMAND_FORM, describeAllowedChanges } from "../propose/advised-form.js";
import { placeNote, prepareNote } from "../propose/note.js";
import { armsWithFiles, filler, inSandboxHome, isPersonal, resolveWithin } from "./instruction-files.js";
import { type Arms, badDraft, type FixWith, type Kind, type TrialSite } from "./kind.js";
import { givesSameAdvice } from "./same-advice.js";

/** `command` is the newest witness in its advised form, if there is one. */
type NoteDraft = { readonly advice: string; readonly command?: string };

/** Advice in a file that the agent loads: a block between our markers, or a change to the user's own lines. */
export const note: Kind<"note", InstructionChange, NoteDraft> = {
  name: "note",
  noun: "a note",
  drafting: {
    forms: [
      {
        use: "The project is sound and the agent needs to know something. Leave out `command` if there is no witness, or the advice does not change it.",
        fields: COMMAND_FORM,
        optional: ["command"],
      },
    ],
    adviceField: "advice",
    isOfferedByDefault: true,
    requires: null,
    claimsTarget: isMarkdown,
    fromAdvice: (advice, command) => ({ advice, command }),
    placeholder: (advice) => ({ advice }),
    fromDraft({ command }, setting) {
      const { correction, criterion, instructionFile, client, machine, met } = setting;
      if (command && correction === null) {
        const reason =
          describeAllowedChanges(criterion) ?? 'This failure has no recorded command to test "command" against.';
        throw badDraft(`${reason} Without "command", the note is kept as unproven.`);
      }
      return { correction, ...prepareNote(instructionFile, setting, client, machine, met) };
    },
    toDraft({ advice, correction, criterion }) {
      const command = correction && advisedForm(correction, criterion);
      return command ? { advice, command } : { advice };
    },
  },
  isSame(one, other) {
    if (!replacesInstructions(one) && !replacesInstructions(other)) return givesSameAdvice(one, other);
    const [a, b] = [editorFor(one.edit), editorFor(other.edit)];
    return a.path === b.path && a.removed === b.removed && a.added === b.added;
  },
  loading: {
    personalFolder: (client, machine) => dirname(client.instructions.noteFile({ kind: "machine" }, machine)),
    isLoaded: loads,
    textPerSession: ({ edit }, { instructions }) =>
      edit.lines.filter((line) => !(instructions.stripsComments && line.startsWith("<!--"))).join("\n"),
    readRewording: ({ advice, edit }) => (isBlock(edit) ? rewordingOf(advice, edit) : null),
  },
  metric: "recurrence",
  trial: {
    arms: armsFor,
    placebo(fix) {
      if (!isBlock(fix.edit)) return null;
      const advice = filler(fix.advice.length);
      const lines = fix.edit.lines.map((line) => line.replace(fix.advice, advice));
      return { ...fix, advice, edit: { ...fix.edit, lines } };
    },
    reaches: (fix, project, machine) => isPersonal(fix, "noteFile", machine) || isWithin(project, fix.edit.path),
  },
  // The hook can add to a session's context, and take nothing out. A word about the trial would change what is tested.
  fieldTrial: ({ edit }) => (isBlock(edit) ? { note: edit.lines.slice(1, -1).join("\n"), guard: null } : null),
};

/** The file without the edit. A block goes whatever it now says: it may be reworded, or an earlier note on the failure. */
export function withoutEdit(content: Uint8Array, edit: Edit): Uint8Array {
  if (!isBlock(edit)) return editorFor(edit).revert(content) ?? content;
  const lines = currentBlock(linesOf(content), edit);
  return (lines && revertInsertion(content, { ...edit, lines })) ?? content;
}

/** Both arms get the instruction file as it is today, since that is what the fix would change. */
function armsFor(fix: FixWith<InstructionChange>, site: TrialSite): Arms {
  const { path, content } = readInstructions(fix, site);
  const control = content && withoutEdit(content, fix.edit);
  const limit = site.client?.instructions.defaultLimit ?? null;
  const edit = isBlock(fix.edit) ? placeNote(path, control, [...fix.edit.lines], limit) : fix.edit;
  const treated = editorFor(edit).apply(control);
  if (treated === null) {
    const message = `The lines that the fix changes are not in ${path}, which is the file that this agent reads.`;
    throw new FlywheelError("conflict", message, "Try it on the client that it was written for, or propose it again.");
  }
  const filesWith = (bytes: Uint8Array | null): TextFile[] => (bytes ? [{ path, text: decode(bytes) }] : []);
  // Words that the user's file already had cannot show which arm a run was in.
  const newLines = edit.lines.map((line) => line.trim()).filter((line) => !decode(control).includes(line));
  return armsWithFiles(filesWith(control), filesWith(treated), isBlock(edit) ? [fix.advice] : newLines);
}

/** The file that the trial's agent reads, by its path in the sandbox. */
function readInstructions(fix: InstructionChange, site: TrialSite): { path: string; content: Uint8Array | null } {
  const { client, machine, snapshot, project } = site;
  if (client && isPersonal(fix, "noteFile", machine)) {
    const own = client.instructions.noteFile({ kind: "machine" }, machine);
    return { path: join(inSandboxHome(client.folders.config, machine), basename(own)), content: readSmallFile(own) };
  }
  const root = project ?? snapshot;
  const asProposed = client && project && fix.agents.includes(client.name) && relativeWithin(project, fix.edit.path);
  const loaded = client && relative(root, client.instructions.noteFile({ kind: "project", root }, machine));
  const path = asProposed || loaded || site.instructionFile;
  const then = resolveWithin(snapshot, path);
  const today = project === null ? null : readSmallFile(join(project, path));
  return { path, content: today ?? (then === null ? null : readSmallFile(then)) };
}
