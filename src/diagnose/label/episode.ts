import { type Call, isFailed } from "../../core/model/call.js";
import type { Capture, Episode, Label, Outcome, Tier } from "../../core/model/episode.js";
import { labelCall } from "./call.js";
import { commits, editsAFile, runsACheck } from "./work.js";

const REBUKES = [
  /^(?:no+|nope|wrong|stop)(?:[,.!]|$)(?! ?(?:thanks|thank you|that's (?:all|fine)|leave it))/,
  /^(?:that|this|it)(?:'s| is| was) (?:still )?(?:wrong|broken|incorrect|not (?:what|right|correct|working|fixed|it\b))/,
  /^(?:(?:it|that|this) )?(?:still )?(?:didn't|did not|doesn't|does not) (?:work|help|fix)/,
  /^(?:(?:it|that|this)(?:'s| is)? )?still (?:fail|broken|wrong|not\b|no\b|the same|getting|seeing|crash|error)/,
  /^(?:same (?:error|issue|problem)|you (?:broke|forgot|missed|didn't|did not)|why did you|i (?:said|told you)\b)/,
  /^(?:please )?(?:revert|undo) (?:that|this|it|those|your)\b/,
];
const OPENING_LENGTH = 80;

/**
 * Labels an episode from its transcript and from what our hook recorded, so never as gold. `next` is the episode that
 * followed it. docs/methods.md has the figures behind the tiers.
 */
export function labelEpisode(
  episode: Episode,
  calls: readonly Call[],
  next: Episode | null,
  capture: Capture | null = null,
): Outcome {
  if (episode.interrupted) return outcome("fail", "weak", "transcript.interrupted", "the user interrupted it");
  // An agent that carried on and got something to work has probably worked around an earlier failure.
  const last = calls.at(-1);
  if (last && isFailed(last))
    return outcome("fail", "strong", "transcript.unrecovered_terminal_error", "its last call failed", last);
  if (last && capture && failedUnseen(last, capture))
    return outcome("fail", "strong", "hook.terminal_error", "the hook saw its last call fail", last);
  if (next && isRebuke(next.prompt))
    return outcome("fail", "weak", "transcript.user_rebuke", "the next prompt objects");

  const judged = calls.filter((call) => call.status === "ok" || call.status === "failed");
  const lastEdit = judged.findLastIndex((call) => call.status === "ok" && editsAFile(call));
  const check = lastEdit < 0 ? undefined : judged.slice(lastEdit + 1).findLast(runsACheck);
  if (check?.status === "ok")
    return outcome("pass", "weak", "transcript.verified_green", "a check passed after the last edit", check);
  const commit = capture && hasMoved(capture) && judged.findLast(commits);
  if (commit) return outcome("pass", "weak", "hook.committed", `it ended on commit ${capture.end?.commit}`, commit);
  if (lastEdit >= 0 && !judged.some(isFailed))
    return outcome("pass", "weak", "transcript.clean_edit", "it made edits, and no call failed");
  return { label: "unknown", tier: "unknown", method: "transcript.insufficient", evidence: [] };
}

function isRebuke(prompt: string): boolean {
  const opening = prompt.slice(0, OPENING_LENGTH).trim().toLowerCase().replaceAll("’", "'");
  return REBUKES.some((rebuke) => rebuke.test(opening));
}

/** Whether the hook saw a call fail whose result the transcript lacks. A transcript's own result says more. */
function failedUnseen(call: Call, { failures }: Capture): boolean {
  const seen = call.status === "unknown" && failures.find((failure) => failure.call === call.clientId);
  if (!seen) return false;
  return labelCall(call, { output: "", exitCode: seen.exitCode, flagged: true, excuse: null }).status === "failed";
}

function hasMoved({ start, end }: Capture): boolean {
  return start !== null && end !== null && end.commit !== null && end.commit !== start.commit;
}

function outcome(label: Label, tier: Tier, method: string, why: string, call?: Call): Outcome {
  return { label, tier, method, evidence: [{ call: call?.id ?? null, why }] };
}
