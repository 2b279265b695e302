import type { Correction } from "../../core/model/correction.js";
import { type Criterion, type Fix, isInScope, type Scope, type SkillContent } from "../../core/model/fix.js";
import { hashValue } from "../../core/model/hash.js";
import { skillIn } from "../../core/model/skill.js";
import type { Replacement } from "../../core/text-edit/replacement.js";

type AdviceGiven = Pick<Fix, "source" | "advice" | "correction"> & { readonly criterion: Pick<Criterion, "signature"> };

/**
 * The one definition of "the same fix": two fixes of one kind that say or do the same to some of the same sessions.
 * Ids cannot tell, since an id also hashes the criterion, which grows with each failure, the author and the file.
 */
export function isSameFix(one: Fix, other: Fix): boolean {
  return scopesOverlap(one.scope, other.scope) && hasSameContent(one, other);
}

export function scopesOverlap(one: Scope, other: Scope): boolean {
  return one.kind === "machine" || other.kind === "machine" || isInScope(one, other.root) || isInScope(other, one.root);
}

function hasSameContent(one: Fix, other: Fix): boolean {
  switch (one.kind) {
    case "note":
      return other.kind === "note" && givesSameAdvice(one, other);
    case "guard":
      return other.kind === "guard" && isSameCorrection(one.correction, other.correction);
    case "skill":
      return other.kind === "skill" && bodyOf(one) === bodyOf(other);
    case "environment":
      if (other.kind !== "environment") return false;
      if (one.edit && other.edit) return isSameChange(one.edit, other.edit);
      return words(one.setup ?? "") === words(other.setup ?? "");
  }
}

/**
 * Whatever their kinds. Advice that Flywheel worded is compared by what it was derived from, so that it stays the same
 * when a release rewords it. A writer's or a person's is compared by its words, without case or spacing.
 */
export function givesSameAdvice(one: AdviceGiven, other: AdviceGiven): boolean {
  if (words(one.advice).toLowerCase() === words(other.advice).toLowerCase()) return true;
  if (one.source !== other.source) return false;
  if (one.source === "stock") return one.criterion.signature.cause === other.criterion.signature.cause;
  return one.source === "recoveries" && isSameCorrection(one.correction, other.correction);
}

/** The other fields say where a correction was seen, and change as failures arrive. */
function isSameCorrection(one: Correction | null, other: Correction | null): boolean {
  return !!one && !!other && hashValue([one.command, one.change]) === hashValue([other.command, other.change]);
}

function bodyOf({ edit }: SkillContent): string {
  return words(skillIn(edit.lines)?.body ?? edit.lines.join("\n"));
}

function words(text: string): string {
  return text.trim().replace(/\s+/g, " ");
}

/** However much of the text around the change each one quotes. */
function isSameChange(one: Replacement, other: Replacement): boolean {
  const growthOf = ({ find, replace }: Replacement): number => replace.length - find.length;
  if (one.path !== other.path || growthOf(one) !== growthOf(other)) return false;
  if (one.find === other.find) return one.replace === other.replace;
  return agreeWhereTheyOverlap(one, other) || agreeWhereTheyOverlap(other, one);
}

/** Tries each place in the first's text at which the second's could begin. */
function agreeWhereTheyOverlap(first: Replacement, second: Replacement): boolean {
  if (second.find === "") return false;
  for (let at = 0; at < first.find.length; at++) {
    const overlap = first.find.slice(at, at + second.find.length);
    if (!second.find.startsWith(overlap)) continue;
    // That one text ends in the letters with which the other begins is no sign that they stand at one place.
    const isContained = overlap === second.find || overlap === first.find;
    if (!isContained && (splitsWord(first.find, at) || splitsWord(second.find, overlap.length))) continue;
    const byFirst = first.replace + second.find.slice(overlap.length);
    const bySecond = first.find.slice(0, at) + second.replace + first.find.slice(at + overlap.length);
    if (byFirst === bySecond) return true;
  }
  return false;
}

function splitsWord(text: string, at: number): boolean {
  return /\w\w/.test(text.charAt(at - 1) + text.charAt(at));
}
