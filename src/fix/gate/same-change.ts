import type { Fix } from "../../core/model/fix.js";
import { skillIn } from "../../core/model/skill.js";
import type { Replacement } from "../../core/text-edit/replacement.js";

/**
 * Whether two fixes say or do the same to the same project. Ids cannot tell: the criterion grows, authors vary, and
 * the same advice can go into another file.
 */
export function isSameFix(one: Fix, other: Fix): boolean {
  const overlap = one.scope.kind === "machine" || other.scope.kind === "machine" || one.scope.root === other.scope.root;
  if (one.kind === "environment" && other.kind === "environment" && one.edit && other.edit)
    return isSameChange(one.edit, other.edit);
  return overlap && one.kind === other.kind && substanceOf(one) === substanceOf(other);
}

/** Equal for advice that differs only in case and spacing. */
export function gistOf(advice: string): string {
  return words(advice).toLowerCase();
}

function words(text: string): string {
  return text.trim().replace(/\s+/g, " ");
}

function substanceOf(fix: Fix): string {
  switch (fix.kind) {
    case "note":
      return gistOf(fix.advice);
    case "guard":
      return JSON.stringify(fix.correction);
    case "skill":
      return words(skillIn(fix.edit.lines)?.body ?? fix.edit.lines.join("\n"));
    case "environment":
      return words(fix.setup ?? "");
  }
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
