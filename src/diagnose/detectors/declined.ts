import type { Call, Decliner } from "../../core/model/call.js";
import type { Invocation } from "../../core/shell/invocation.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { isScaffolding, isWorker, jobOf } from "../../core/shell/programs.js";
import type { Detection, Detector } from "./detector.js";

/**
 * Calls that the user or a permission rule declined, by job. The signature's program is the job, the message is the reason
 * given, and the evidence says who declined. To decline a question or a plan is to answer it, so those are left out.
 */
export const declined: Detector<"declined"> = {
  type: "declined",
  version: 1,
  noun: "declined call",
  detect: (_episode, calls) =>
    calls.filter(({ excuse, kind }) => excuse === "declined" && kind !== "ask").map(detectionOf),
  explain: ({ program }) => `Each is a call of \`${program}\` that you or a permission rule declined.`,
};

/** These only prepare for the job that the user objects to. */
const PREPARATION = /^git (?:add|fetch)$/;

function detectionOf(call: Call): Detection {
  const { kind, tool, input, output, declinedBy } = call;
  const main = kind === "shell" ? mainInvocation(input ?? "") : undefined;
  // Each client has its own names for the shell and the file tools.
  const job = main ? jobOf(main) : ["shell", "edit", "read"].includes(kind) ? kind : tool;
  const { by, reason } = refusalIn(output ?? "", declinedBy);
  return {
    call,
    signature: { cause: "declined", program: job, subject: null },
    title: `\`${job}\` was declined`,
    message: reason ?? "",
    culprit: main?.offset,
    detour: { calls: 1, seconds: 0, tokens: 0 },
    evidence: { by },
  };
}

function mainInvocation(command: string): Invocation | undefined {
  const { invocations } = parseCommandLine(command);
  const workers = invocations.filter(isWorker);
  return (
    workers.find((each) => !PREPARATION.test(jobOf(each))) ??
    workers[0] ??
    invocations.find((each) => !isScaffolding(each)) ??
    invocations[0]
  );
}

/** What a client's message says about a declined call. */
export interface Refusal {
  readonly by: Decliner;
  readonly reason: string | null;
}

const BY_POLICY =
  /^(?:Permission (?:to use|for this action)|Claude requested permissions|This (?:Bash )?command (?:requires|contains)|The user has specified a rule|Tool execution )|rejected by configuration|^exec_command failed(?!.*rejected by user)/s;
const POLICY_REASON = /\bReason: (.+?)\.*(?: If you have other tasks|$)/s;
const USER_REASON =
  /(?:the user said|reason for the rejection|following feedback|user feedback|rejected your commands? with the following message):(.+)/is;
/** How the clients' own messages start. One version of Claude Code gave only the user's words. */
const STOCK_MESSAGE =
  /^(?:The user |User |Commands? not executed|\[Operation Cancelled\]|exec_command failed|(?:exec command |patch )?rejected\b|(?:permission )?(?:denied|declined)\b)/i;

/** `recorded` is who declined, where the client says so apart from its message. */
function refusalIn(output: string, recorded: Decliner | null): Refusal {
  if (BY_POLICY.test(output)) return { by: "policy", reason: POLICY_REASON.exec(output)?.[1] ?? null };
  if (recorded === "policy") return { by: "policy", reason: STOCK_MESSAGE.test(output) ? null : output.trim() || null };
  const reason = USER_REASON.exec(output)?.[1] ?? (STOCK_MESSAGE.test(output) ? "" : output);
  return { by: "user", reason: reason.trim() || null };
}
