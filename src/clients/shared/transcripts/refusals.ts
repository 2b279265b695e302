import type { Decliner } from "../../../core/model/call.js";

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
export function refusalIn(output: string, recorded: Decliner | null = null): Refusal {
  if (BY_POLICY.test(output)) return { by: "policy", reason: POLICY_REASON.exec(output)?.[1] ?? null };
  if (recorded === "policy") return { by: "policy", reason: STOCK_MESSAGE.test(output) ? null : output.trim() || null };
  const reason = USER_REASON.exec(output)?.[1] ?? (STOCK_MESSAGE.test(output) ? "" : output);
  return { by: "user", reason: reason.trim() || null };
}
