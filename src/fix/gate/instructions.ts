import type { InstructionChange } from "../../core/model/change.js";
import { sameWords } from "../../core/model/collections.js";
import { approval, block, type Objection } from "../../core/model/decision.js";
import type { Fix } from "../../core/model/fix.js";
import type { Policy } from "../../core/model/policy.js";
import { REDACTED } from "../../core/redact/mark.js";
import { isBlock } from "../../core/text-edit/editor.js";
import { findAnchor } from "../../core/text-edit/fingerprints.js";
import { frontMatterOf } from "../../core/text-edit/front-matter.js";
import { applyInsertion, findBlock, type Insertion } from "../../core/text-edit/insertion.js";
import {
  applyLineReplacement,
  hasLineReplacement,
  knowsOldLines,
  type LineReplacement,
} from "../../core/text-edit/line-replacement.js";
import { type Line, linesOf } from "../../core/text-edit/lines.js";
import { blocksIn, scanMarkdown } from "../../core/text-edit/markers.js";
import { checkBudget, checkRepetition } from "./budget.js";
import type { Target } from "./target.js";

type InstructionFix = Fix & InstructionChange;

/** Judges an edit of a file of instructions: a block to insert, lines to replace or delete, or a new file. */
export function* checkInstructionEdit(fix: InstructionFix, target: Target, policy: Policy): Iterable<Objection> {
  const { edit } = fix;
  if (edit.side === "instead") yield* checkLineReplacement(edit, target);
  else if (isBlock(edit)) yield* checkBlock(fix, edit, target, policy);
  else if (target.content !== null)
    yield block("already_present", `${edit.path} exists. Give the ${fix.kind} another name.`);

  if (target.wouldHide)
    yield block("hides_instructions", `Creating ${edit.path} would stop the client loading ${target.wouldHide}.`);
  else if (!target.isLoaded)
    yield approval(
      "not_known_to_load",
      `${edit.path} is not the file that Flywheel would choose: check that the client loads it.`,
    );
}

function* checkBlock(note: InstructionFix, edit: Insertion, target: Target, policy: Policy): Iterable<Objection> {
  const content = target.content ?? new Uint8Array();
  const lines = linesOf(content);
  const obstacle = obstacleTo(edit, lines);
  if (obstacle) {
    yield obstacle;
    return;
  }
  const after = applyInsertion(content, edit) as Uint8Array;
  yield* checkLoading(edit, after, target);
  yield* checkBudget(edit.path, linesOf(after), policy);
  yield* checkRepetition(note, lines, target.companions?.() ?? []);
}

function* checkLineReplacement(edit: LineReplacement, target: Target): Iterable<Objection> {
  const content = target.content ?? new Uint8Array();
  const lines = linesOf(content);
  const places = findAnchor(lines, edit.anchor);
  const fault = anchorFault("The lines that it changes", places.length, edit.path);
  if (hasLineReplacement(content, edit) && (places.length > 0 || edit.lines.length > 0))
    yield block("already_present", `${edit.path} already has this change.`);
  else if (fault) yield fault;
  else if ([...edit.oldLines, ...edit.lines].some((line) => line.includes(REDACTED)))
    yield block("secret_in_text", `It changes a line of ${edit.path} that holds something like a secret.`);
  else if (!knowsOldLines(edit))
    yield block("not_text", "The lines that it changes are not UTF-8, so it could not be undone.");
  else {
    const after = applyLineReplacement(content, edit) as Uint8Array;
    const part = structureChangedBy(edit, (places[0] as number) + edit.above, lines, linesOf(after));
    if (part) yield block("edits_structure", `In ${edit.path} it changes ${part}. Edit that by hand.`);
    if (after.length > content.length) yield* checkRoom(after, target, "the change");
  }
}

/** The part that an edit must leave alone: front matter can grant tools, fences and comments hide text, and notes are ours. */
function structureChangedBy(
  edit: LineReplacement,
  first: number,
  before: readonly Line[],
  after: readonly Line[],
): string | null {
  const frontMatter = (lines: readonly Line[]): string[] =>
    lines.slice(0, frontMatterOf(lines).length).map(({ text }) => text);
  if (!sameWords(frontMatter(before), frontMatter(after))) return "the front matter";
  const end = first + edit.oldLines.length;
  if (blocksIn(before).some((note) => note.begin < end && (note.end ?? note.begin + 1) >= first))
    return "one of Flywheel's notes";
  const quotingOf = (lines: readonly Line[], count: number): string =>
    scanMarkdown(lines).quoted.toSpliced(first, count).join();
  const isQuotingKept = quotingOf(before, edit.oldLines.length) === quotingOf(after, edit.lines.length);
  return isQuotingKept ? null : "where a code fence or a comment begins or ends";
}

function obstacleTo(edit: Insertion, lines: readonly Line[]): Objection | null {
  const unclosed = blocksIn(lines).find(({ end }) => end === null);
  if (unclosed) {
    const where = `line ${unclosed.begin + 1} of ${edit.path}`;
    return block(
      "marker_unclosed",
      `The note that begins at ${where} has no end marker. Put it back, or remove the note.`,
    );
  }
  const marker = findBlock(lines, edit);
  if (marker >= 0)
    return block("already_present", `${edit.path} already has a note for this failure, at line ${marker + 1}.`);
  const places = edit.anchor.length === 0 ? 1 : findAnchor(lines, edit.anchor).length;
  return anchorFault("The lines beside which the note goes", places, edit.path);
}

function anchorFault(lines: string, places: number, path: string): Objection | null {
  if (places === 0) return block("anchor_absent", `${lines} are no longer in ${path}. Propose it again.`);
  return places > 1 ? block("anchor_repeated", `${lines} occur more than once in ${path}. Propose it again.`) : null;
}

/** Checks that the client would read the note: the file may have grown, or gained a code fence, since it was placed. */
function* checkLoading(edit: Insertion, after: Uint8Array, target: Target): Iterable<Objection> {
  const { loadLimit } = target;
  const lines = linesOf(after);
  const first = findBlock(lines, edit);
  const last = first < 0 ? undefined : lines[first + edit.lines.length - 1];
  if (!last || blocksIn(lines).some(({ end }) => end === null))
    yield block("not_loaded", "The note would land inside a code fence, a comment or another note. Propose it again.");
  else if (loadLimit !== null && last.end > loadLimit)
    yield block(
      "not_loaded",
      `The note would land past the ${loadLimit} bytes that the client loads. Propose it again.`,
    );
  else yield* checkRoom(after, target, "the note");
}

/** Whether the grown file pushes text past the client's limit, its own or that of a file loaded after it. */
function* checkRoom({ length }: Uint8Array, { loadLimit, behind }: Target, cause: string): Iterable<Objection> {
  if (loadLimit === null) return;
  if (length > loadLimit) {
    const message = `The client loads only ${loadLimit} bytes of this file, so ${cause} pushes other text out.`;
    yield approval("pushes_text_out", message);
    return;
  }
  const later = behind?.();
  if (later && length + later.bytes > loadLimit)
    yield approval(
      "pushes_text_out",
      `This file and those below it share ${loadLimit} bytes, so ${cause} pushes text out in a session that loads ${later.path}.`,
    );
}
