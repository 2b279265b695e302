import { goldOutcome, type Outcome } from "../../../core/model/episode.js";
import { asNumber, asObject } from "../../../core/model/json.js";

/** The result in an object that has Harbor's `verifier_result`, SWE-bench's `resolved` or a plain `reward`. */
export function resultIn(part: unknown): Outcome | null {
  const { verifier_result, resolved, reward, reward_valid } = asObject(part);
  if (reward_valid === false) return null;
  if (typeof resolved !== "boolean") return resultOfRewards(asObject(verifier_result).rewards ?? { reward });
  return goldOutcome(resolved, "verifier.resolved", `the verifier found the task ${resolved ? "" : "not "}resolved`);
}

/** Only full marks pass. A reward above 1 is on an unknown scale, and several that disagree decide nothing. */
export function resultOfRewards(rewards: unknown): Outcome | null {
  const named = asObject(rewards);
  const given = "reward" in named ? [named.reward] : Object.values(named);
  const scores = given.flatMap((score) => asNumber(score) ?? []);
  if (scores.length === 0 || scores.length < given.length || scores.some((score) => score > 1)) return null;
  const passes = scores.filter((score) => score === 1).length;
  if (passes > 0 && passes < scores.length) return null;
  return goldOutcome(passes > 0, "verifier.reward", `the verifier's reward was ${scores.slice(0, 10).join(", ")}`);
}
