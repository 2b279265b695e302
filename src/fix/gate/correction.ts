import { isGuard } from "../../core/model/change.js";
import { commonPrefix } from "../../core/model/collections.js";
import { type Correction, wordsChangedBy } from "../../core/model/correction.js";
import { approval, type Objection } from "../../core/model/decision.js";
import type { Fix } from "../../core/model/fix.js";
import { clipEnd } from "../../core/model/text.js";
import { correctCommandLine } from "../../core/shell/correct.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { risksIn } from "./text.js";

const SHOWN_LENGTH = 120;
/** Of what a long command line has before the change. */
const WORDS_BEFORE = 6;

/** Asks a person about a correction that may change the command's meaning. No proof settles that: another job can succeed too. */
export function* checkCorrection(fix: Fix, keepsMeaning: boolean): Iterable<Objection> {
  if (fix.correction === null || keepsMeaning) return;
  const more = fix.correction.partial
    ? ` Each session that recovered also changed something else: see \`flywheel show ${fix.cluster}\`.`
    : "";
  const message = `It ${differenceIn(fix.correction)}${exampleOf(fix, fix.correction)}.${more} Check that this does the same job.`;
  yield approval(isGuard(fix) ? "advice_untested" : "may_do_less", message);
}

/** The words that a change brings in. */
export function wordsAddedBy({ change }: Correction): string {
  const isOnlyDropped = change.kind === "unwrap" || (change.kind === "flags" && change.add.length === 0);
  return isOnlyDropped ? "" : wordsChangedBy(change).join(" ");
}

export function risksOf(correction: Correction): string[] {
  return risksIn(wordsAddedBy(correction));
}

/** Tells the person when stock advice stands in for a recovery that switched a safeguard off. */
export function* checkRecovery({ source }: Fix, recovery: Correction | null): Iterable<Objection> {
  const risks = source === "stock" && recovery ? risksOf(recovery) : [];
  if (risks.length === 0) return;
  const message = `Your sessions got past it with ${code(risks)}, which weakens a safeguard. This advises another way.`;
  yield approval("risky_recovery", message);
}

function differenceIn({ change }: Correction): string {
  switch (change.kind) {
    case "prefix": {
      const head = commonPrefix(change.from, change.to).length;
      const [from, to] = [change.from.slice(head), change.to.slice(head)];
      const tail = commonPrefix(from.toReversed(), to.toReversed()).length;
      return swap(from.slice(0, from.length - tail), to.slice(0, to.length - tail));
    }
    case "unwrap":
      return swap([change.wrapper], []);
    case "flags":
      return swap(change.drop, change.add);
    case "variables":
      return `sets ${code(change.assignments)}`;
    case "source":
      return `first runs ${code(["source", change.script])}`;
    case "directory":
      return `runs the command in ${code([change.to])}, not in ${code([change.from])}`;
    case "quote":
      return "quotes patterns";
  }
}

function swap(dropped: readonly string[], added: readonly string[]): string {
  if (dropped.length === 0) return `adds ${code(added)}`;
  return added.length === 0 ? `drops ${code(dropped)}` : `puts ${code(added)} in place of ${code(dropped)}`;
}

/** The newest recorded command that the change applies to, before and after. */
function exampleOf({ criterion }: Fix, correction: Correction): string {
  for (const witness of criterion.witnesses) {
    const advised = correctCommandLine(correction, parseCommandLine(witness.command), witness);
    if (advised === witness.command) continue;
    const [before, after] = [witness.command, advised].map((line) => line.split(/\s+/)) as [string[], string[]];
    const skipped = Math.max(commonPrefix(before, after).length - WORDS_BEFORE, 0);
    const shown = (words: string[]): string =>
      code([clipEnd([...(skipped > 0 ? ["…"] : []), ...words.slice(skipped)].join(" "), SHOWN_LENGTH)]);
    return `, so ${shown(before)} becomes ${shown(after)}`;
  }
  return "";
}

function code(words: readonly string[]): string {
  return `\`${words.join(" ")}\``;
}
