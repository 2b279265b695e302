import { conflict, type FlywheelError } from "../model/errors.js";
import { findAnchor } from "./fingerprints.js";
import { applyInsertion, currentBlock, findBlock, type Insertion, revertInsertion, wordingOf } from "./insertion.js";
import {
  applyLineReplacement,
  hasLineReplacement,
  type LineReplacement,
  revertLineReplacement,
} from "./line-replacement.js";
import { linesOf } from "./lines.js";
import { blocksIn, findMarker, isMarker, scanMarkdown } from "./markers.js";
import {
  applyReplacement,
  findText,
  isReverted,
  type Replacement,
  type ReplacementSite,
  revertReplacement,
  siteOf,
} from "./replacement.js";

/** A change to whole lines of a file, whose place is found by the fingerprints of its lines. */
export type Edit = Insertion | LineReplacement;

/** One edit of one file, as pure functions on its bytes. Whatever applies, finds or undoes an edit goes through this. */
export interface Editor {
  readonly action: "insert" | "replace" | "delete" | "create";
  readonly path: string;
  readonly added: string;
  readonly removed: string;
  /** Null unless the edit's place occurs exactly once. Every other byte stays. Null content is "no such file". */
  apply(content: Uint8Array | null): Uint8Array | null;
  /** What the journal must keep, for `revert` to find the edit again. */
  siteIn?(before: Uint8Array, after: Uint8Array): ReplacementSite;
  /** Whether the file holds the edit, whatever else has changed in it. */
  isIn(content: Uint8Array): boolean;
  /** The file without the edit, and with every later change. Null unless the edit is certainly there, as written. */
  revert(content: Uint8Array, site?: ReplacementSite): Uint8Array | null;
  /** Why `revert` gave null, for the user. Null if they have already taken the edit out of the file, now at `path`. */
  conflictIn(content: Uint8Array, path: string): FlywheelError | null;
}

export function editorFor(edit: Edit | Replacement): Editor {
  if ("find" in edit) return edit.find === "" ? fileCreator(edit.path, edit.replace) : textReplacer(edit);
  if (edit.side === "instead") return lineReplacer(edit);
  return isBlock(edit) ? blockInserter(edit) : fileCreator(edit.path, edit.lines.join("\n"), "\n");
}

/** Inserted lines are found again by their markers, so lines that have none are a new file of their own. */
export function isBlock(edit: Edit): edit is Insertion & { readonly lines: { readonly 0: string } } {
  return edit.side !== "instead" && isMarker(edit.lines[0] ?? "");
}

function fileCreator(path: string, text: string, ending = ""): Editor {
  return {
    action: "create",
    path,
    added: text,
    removed: "",
    apply: (content) => (content === null ? new TextEncoder().encode(text + ending) : null),
    isIn: () => true,
    revert: () => null,
    conflictIn: (_content, path) =>
      conflict(
        `${path} has been edited since the fix created it, and undoing it would lose that.`,
        "Move or delete the file, then run this again.",
      ),
  };
}

function textReplacer(edit: Replacement): Editor {
  return {
    action: edit.replace === "" ? "delete" : "replace",
    path: edit.path,
    added: edit.replace,
    removed: edit.find,
    apply: (content) => content && applyReplacement(content, edit),
    siteIn: (before, after) => siteOf(before, after, edit),
    isIn: (content) =>
      !isReverted(content, edit) && (edit.replace === "" || findText(content, edit.replace).length > 0),
    revert: (content, site) => (site ? revertReplacement(content, edit, site) : null),
    conflictIn: (content, path) => (isReverted(content, edit) ? null : editedSince(path, "edit.find")),
  };
}

function lineReplacer(edit: LineReplacement): Editor {
  return {
    action: edit.lines.length === 0 ? "delete" : "replace",
    path: edit.path,
    added: edit.lines.join("\n"),
    removed: edit.oldLines.join("\n"),
    apply: (content) => content && applyLineReplacement(content, edit),
    isIn: (content) => hasLineReplacement(content, edit),
    revert: (content) => revertLineReplacement(content, edit),
    conflictIn: (content, path) =>
      !hasLineReplacement(content, edit) && findAnchor(linesOf(content), edit.anchor).length > 0
        ? null
        : editedSince(path, "edit.oldLines"),
  };
}

function blockInserter(edit: Insertion): Editor {
  return {
    action: "insert",
    path: edit.path,
    added: edit.lines.join("\n"),
    removed: "",
    apply: (content) => applyInsertion(content ?? new Uint8Array(), edit),
    isIn(content) {
      const lines = linesOf(content);
      const block = currentBlock(lines, edit);
      return block ? wordingOf(block) !== "" : findBlock(lines, edit) >= 0;
    },
    revert(content) {
      const lines = linesOf(content);
      // A block that was only reformatted, or emptied, holds no words of the user's.
      const block = currentBlock(lines, edit);
      const isAllOurs = block !== null && ["", wordingOf(edit.lines)].includes(wordingOf(block));
      const isSingle = lines.filter(({ text }) => text.trimEnd() === edit.lines[0]).length === 1;
      return revertInsertion(content, isAllOurs && isSingle ? { ...edit, lines: block } : edit);
    },
    conflictIn: (content, path) => conflictOverBlock(content, path, edit),
  };
}

function conflictOverBlock(content: Uint8Array, path: string, edit: Insertion): FlywheelError | null {
  const lines = linesOf(content);
  const at = (index: number): string => `line ${index + 1} of ${path}`;
  const byHand = "Remove the block by hand, markers included, then run this again.";
  const [begin, end] = [findMarker(lines, edit.lines[0]), findMarker(lines, edit.lines.at(-1))];
  if (blocksIn(lines).some((each) => each.begin === begin && each.end === null))
    return conflict(`The note that begins at ${at(begin)} has no end marker, so where it ends is unknown.`, byHand);
  if (begin >= 0 || end >= 0)
    return conflict(
      `The note at ${at(begin >= 0 ? begin : end)} has been edited or copied, and undoing it would lose that.`,
      byHand,
    );
  const { openFrom } = scanMarkdown(lines);
  if (openFrom === null || !lines.slice(openFrom).some(({ text }) => text === edit.lines[0])) return null;
  return conflict(
    `The note lies in a code fence or comment that opens at ${at(openFrom)} and is never closed.`,
    "Close it, then run this again.",
  );
}

function editedSince(path: string, field: string): FlywheelError {
  return conflict(
    `The lines that the fix changed in ${path} have been edited or copied, and undoing it could lose that.`,
    `Put the old text back by hand (it is \`${field}\` in \`flywheel fixes --json\`), then run this again.`,
  );
}
