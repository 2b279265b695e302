import type { Diagnosis, Signature } from "../../core/model/signature.js";
import { clipEnd } from "../../core/model/text.js";
import type { Invocation } from "../../core/shell/invocation.js";
import { isBuild, isCheck, jobOf, launchedProgram, runsOwnCode } from "../../core/shell/programs.js";
import type { Match } from "./match.js";
import { templateOf } from "./template.js";

export function diagnoseMatch({ rule, program, subject, culprit }: Match, tool: string): Diagnosis {
  const signature: Signature = {
    cause: rule.cause,
    program: programFor(),
    subject: subject === null ? null : clipEnd(rule.spell?.(subject) ?? subject, 100),
  };
  const title = rule.title.replace(
    /\{(program|subject)\}/g,
    (_slot, name: "program" | "subject") => signature[name] ?? "",
  );
  return { signature, class: rule.class, nature: rule.nature, title };

  function programFor(): string | null {
    if (rule.per === "job") return culprit ? jobOf(culprit) : tool;
    if (rule.cause === "unknown-option" && program === null && culprit && passesOnFlags(culprit))
      return culprit.words.slice(0, 3).join(" ");
    if (rule.per === "program" || rule.title.includes("{program}"))
      return program ?? (culprit ? launchedProgram(culprit) : tool);
    return null;
  }
}

/** In `npm run lint -- --fix` and `go run ./cmd/x --fix`, it is not the runner that has to know the flag. */
function passesOnFlags({ program, words: [, verb, script = "-", ...rest] }: Invocation): boolean {
  return verb === "run" && !script.startsWith("-") && (program === "go" || rest.includes("--"));
}

/** A failure that no rule knows is grouped by who failed and by the template of its message. */
export function diagnoseUnknown(message: string, culprit: Invocation | null, tool: string): Diagnosis {
  const program = culprit ? jobOf(culprit) : tool;
  const operands = culprit?.words.slice(1).filter((word) => !program.split(" ").includes(word));
  const subject = templateOf(message.replace(/^(?:error|fatal): /i, ""), operands) || null;
  return {
    signature: { cause: "unrecognised", program, subject },
    class: "other",
    nature: culprit && (isCheck(culprit) || isBuild(culprit) || runsOwnCode(culprit)) ? "work" : "friction",
    title: subject === null ? `\`${program}\` fails without a message` : `\`${program}\` fails: ${subject}`,
  };
}

/** The placeholder diagnosis of a guard's cluster until the store has one of the cluster's own failures, which a new store may never do. */
export const STOPPED_BY_GUARD: Diagnosis = {
  signature: { cause: "stopped-by-guard", program: null, subject: null },
  class: "harness_blocked",
  nature: "friction",
  title: "A guard stops a command",
};
