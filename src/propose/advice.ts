import type { Agent } from "../agents/agent.js";
import type { Members } from "../cluster/summarise.js";
import { describeCorrection, findWorkaround } from "../cluster/workaround.js";
import type { Workaround } from "../model/cluster.js";
import type { Correction } from "../model/correction.js";
import { FlywheelError } from "../model/errors.js";
import type { Diagnosis } from "../model/signature.js";
import { count, isPlainWord } from "../model/text.js";

export type Advice =
  | { readonly source: "recoveries"; readonly advice: string; readonly correction: Correction }
  | { readonly source: "stock"; readonly advice: string; readonly correction: null };

/** What to tell the agent: what the recoveries agree on, else the client's stock advice. It never guesses. */
export function findAdvice(members: Members, agent: Agent): Advice {
  const { cluster, diagnosis } = members[0].failure;
  const workaround = findWorkaround(members);
  if (diagnosis.nature === "friction" && workaround?.correction) {
    const { correction } = workaround;
    return {
      source: "recoveries",
      advice: `Run ${describeCorrection(correction)}.${reasonFor(diagnosis)}`,
      correction,
    };
  }
  const advice = stockAdvice(diagnosis.signature.cause, agent);
  if (advice !== null) return { source: "stock", advice, correction: null };
  throw new FlywheelError(
    "no_fix_known",
    `No fix is known for ${cluster}: ${whyNone(diagnosis, workaround)}.`,
    `Run \`flywheel show ${cluster}\` to see what the agent did.`,
  );
}

export function stockAdvice(cause: string, agent: Agent): string | null {
  return agent.errors.find((rule) => rule.cause === cause)?.advice ?? null;
}

/** Anyone can write a tool's output, so no more than a single plain word of it may become a standing instruction. */
function reasonFor({ signature: { cause, program, subject }, title }: Diagnosis): string {
  const words = [...(program?.split(" ") ?? []), ...(subject === null ? [] : [subject])];
  return cause !== "unrecognised" && words.every(isPlainWord) ? ` ${title}.` : "";
}

function whyNone({ nature }: Diagnosis, workaround: Workaround | null): string {
  if (nature === "work") return "it is the ordinary feedback of development, not a mistake to prevent";
  if (workaround === null) return "the agent was never seen to recover from it";
  if (workaround.recoveredSessions === 1) return "only one session recovered from it, and one is not agreement";
  return `${count(workaround.recoveredSessions, "session")} recovered from it, but they agree on no change to the command`;
}
