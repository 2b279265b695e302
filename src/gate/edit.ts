import { basename } from "pathe";
import type { Objection } from "../model/decision.js";
import { findAnchor, findBlock } from "../model/edit.js";
import type { Edit } from "../model/fix.js";
import { linesOf } from "../model/lines.js";
import { isSecretName, isWithin, relativeWithin } from "../model/paths.js";
import { approval, block } from "./objections.js";

export const MAX_CHANGED_LINES = 20;

/** The file that an edit would change, as it is now. Its paths have their links resolved. */
export interface Target {
  readonly path: string;
  readonly content: Uint8Array | null;
  /** The project, and the client's folder of instructions. */
  readonly allowedFolders: readonly string[];
  readonly flywheelHome: string;
  /** The client is known to load this file, up to `loadLimit` bytes. */
  readonly isLoaded: boolean;
  readonly loadLimit: number | null;
  readonly isHardLinked: boolean;
  /** The instruction file that the client would stop loading if this one were created. */
  readonly wouldHide: string | null;
}

/** An edit names one file, so no fix can touch two. */
export function* checkEdit(edit: Edit, target: Target): Iterable<Objection> {
  yield* checkPlace(edit, target);
  if (edit.lines.length > MAX_CHANGED_LINES) {
    yield block("too_many_lines", `It adds ${edit.lines.length} lines, and the limit is ${MAX_CHANGED_LINES}.`);
  }
  if (target.content?.includes(0)) yield block("not_text", `${edit.path} is not UTF-8 text. Save it as UTF-8.`);
  else yield* checkAnchor(edit, target);

  if (target.content === null) yield approval("creates_file", `It creates ${edit.path}.`);
  if (target.isHardLinked)
    yield approval("breaks_hard_link", `Replacing ${edit.path} parts it from its hard links for good.`);
  if (target.wouldHide)
    yield block("hides_instructions", `Creating ${edit.path} would stop the client loading ${target.wouldHide}.`);
  else if (!target.isLoaded)
    yield approval(
      "not_known_to_load",
      `${edit.path} is not the file that Flywheel would choose: check that the client loads it.`,
    );
  if (
    edit.side === "before" &&
    target.loadLimit !== null &&
    (target.content?.length ?? 0) + edit.lines.join("").length > target.loadLimit
  ) {
    yield approval(
      "pushes_text_out",
      `The client loads only ${target.loadLimit} bytes of this file, so the note pushes other text out.`,
    );
  }
}

function* checkPlace(edit: Edit, { path, allowedFolders, flywheelHome }: Target): Iterable<Objection> {
  const inner = allowedFolders.map((folder) => relativeWithin(folder, path)).find((each) => each !== null);
  const parts = (inner ?? basename(path)).split("/");
  // Only prose is open to a note, which keeps it out of every client's settings and of all code.
  const isProse = [edit.path, path].every((name) => /\.(?:md|mdc|markdown|txt)$/i.test(name));
  if (
    !isProse ||
    isWithin(flywheelHome, path) ||
    parts.some((part) => part.toLowerCase() === ".git" || isSecretName(part))
  ) {
    yield block(
      "protected_file",
      `${path} is protected: a note may go only into a Markdown or text file of instructions.`,
    );
  } else if (inner === undefined) {
    yield block("outside_scope", `${path} lies outside ${allowedFolders.join(" and ")}.`);
  }
}

function* checkAnchor(edit: Edit, { content }: Target): Iterable<Objection> {
  const lines = linesOf(content ?? new Uint8Array());
  const marker = findBlock(lines, edit);
  if (marker >= 0)
    yield block("already_present", `${edit.path} already has a note for this failure, at line ${marker + 1}.`);
  if (edit.anchor.length === 0) return;
  const places = findAnchor(lines, edit.anchor).length;
  if (places === 0)
    yield block(
      "anchor_absent",
      `The lines beside which the note goes are no longer in ${edit.path}. Propose it again.`,
    );
  if (places > 1)
    yield block(
      "anchor_repeated",
      `The lines beside which the note goes occur more than once in ${edit.path}. Propose it again.`,
    );
}
