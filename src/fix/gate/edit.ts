import { basename, dirname } from "pathe";
import type { Objection } from "../../core/model/decision.js";
import type { Edit, NoteContent, SkillContent } from "../../core/model/fix.js";
import { DEFAULT_POLICY, type Policy } from "../../core/model/policy.js";
import { faultInSkill, SKILL_FILE, skillIn } from "../../core/model/skill.js";
import { applyEdit, findAnchor, findBlock } from "../../core/text-edit/edit.js";
import { type Line, linesOf } from "../../core/text-edit/lines.js";
import { blocksIn } from "../../core/text-edit/markers.js";
import { checkBudget, checkRepetition } from "./budget.js";
import { approval, block } from "./objections.js";
import { checkSize, type Target } from "./target.js";

export const MAX_CHANGED_LINES = DEFAULT_POLICY.maxLines;

export function* checkNote(note: NoteContent, target: Target, policy: Policy): Iterable<Objection> {
  const { edit } = note;
  yield* checkSize(edit.lines.join("\n"), policy);
  const content = target.content ?? new Uint8Array();
  const lines = linesOf(content);
  const obstacle = obstacleTo(edit, lines);
  if (obstacle) {
    yield obstacle;
  } else {
    const after = applyEdit(content, edit) as Uint8Array;
    yield* checkLoading(edit, after, target);
    yield* checkBudget(edit.path, linesOf(after), policy);
    yield* checkRepetition(note, lines, target.companions?.() ?? []);
  }
  if (target.wouldHide)
    yield block("hides_instructions", `Creating ${edit.path} would stop the client loading ${target.wouldHide}.`);
  else yield* checkKnownToLoad(edit, target);
}

export function* checkSkill({ edit }: SkillContent, target: Target, policy: Policy): Iterable<Objection> {
  yield* checkSize(edit.lines.join("\n"), policy);
  const skill = skillIn(edit.lines);
  const isInPlace = basename(edit.path) === SKILL_FILE && basename(dirname(edit.path)) === skill?.name;
  const fault =
    skill && isInPlace
      ? faultInSkill(skill)
      : "A skill is a SKILL.md in a folder of its name, with only a name and a description in its front matter.";
  if (fault) yield block("invalid_skill", fault);
  if (target.content !== null) yield block("already_present", `${edit.path} exists. Give the skill another name.`);
  yield* checkKnownToLoad(edit, target);
}

function obstacleTo(edit: Edit, lines: readonly Line[]): Objection | null {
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
  const beside = "The lines beside which the note goes";
  if (places === 0) return block("anchor_absent", `${beside} are no longer in ${edit.path}. Propose it again.`);
  if (places > 1) return block("anchor_repeated", `${beside} occur more than once in ${edit.path}. Propose it again.`);
  return null;
}

/** The file may have grown, or gained a code fence, since the note's place was chosen. */
function* checkLoading(edit: Edit, after: Uint8Array, { loadLimit, behind }: Target): Iterable<Objection> {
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
  else if (loadLimit !== null && after.length > loadLimit)
    yield approval(
      "pushes_text_out",
      `The client loads only ${loadLimit} bytes of this file, so the note pushes other text out.`,
    );
  else if (loadLimit !== null) {
    const later = behind?.();
    if (later && after.length + later.bytes > loadLimit)
      yield approval(
        "pushes_text_out",
        `This file and those below it share ${loadLimit} bytes, so the note pushes text out in a session that loads ${later.path}.`,
      );
  }
}

function* checkKnownToLoad({ path }: Edit, { isLoaded }: Target): Iterable<Objection> {
  if (!isLoaded)
    yield approval(
      "not_known_to_load",
      `${path} is not the file that Flywheel would choose: check that the client loads it.`,
    );
}
