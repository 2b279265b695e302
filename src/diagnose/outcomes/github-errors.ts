import { FlywheelError, messageOf } from "../../core/model/errors.js";
import { asObject, type JsonObject } from "../../core/model/json.js";
import { safeExcerpt } from "../../core/redact/excerpt.js";
import type { Host } from "./hosts.js";

/** Null for an error that is not about a request. Octokit's own holds the request, so it is not kept as the cause. */
export function explain(error: unknown, host: Host, repo: string, tokenSource: string | null): FlywheelError | null {
  const { status, response } = asObject(error);
  if (typeof status !== "number") return null;
  const said = safeExcerpt(messageOf(error), 300);
  if (response === undefined)
    return new FlywheelError("conflict", `Cannot reach ${host.api}: ${said}.`, "Check the host and your connection.");

  const token = tokenSource && `the token ${tokenSource}`;
  const setToken = `Set ${host.tokenVariables[0]} to a token that can read its pull requests, or log in with \`gh auth login\`.`;
  if (status === 401)
    return new FlywheelError("bad_input", `${host.name} ${token ? `refused ${token}` : "needs a token"}.`, setToken);
  if (status === 404) {
    const message = `${host.name} has no repository ${repo} that ${token ? `${token} can see` : "is public"}.`;
    return new FlywheelError("not_found", message, `Check the name. ${setToken}`);
  }
  if (status === 429 || (status === 403 && /rate limit/i.test(said))) {
    const wait = `Try again ${whenAllowed(asObject(asObject(response).headers))}.`;
    const remedy = token ? wait : `${wait} A token in ${host.tokenVariables[0]} raises the limit.`;
    return new FlywheelError("conflict", `The rate limit of ${host.name} is used up.`, remedy);
  }
  const message = `${host.name} answered ${status} for ${repo}: ${said}`;
  return status === 403
    ? new FlywheelError("blocked", message, setToken)
    : new FlywheelError("conflict", message, "Try again later.");
}

function whenAllowed(headers: JsonObject): string {
  const reset: string | null = new Date(Number(headers["x-ratelimit-reset"]) * 1000).toJSON();
  return reset && headers["x-ratelimit-remaining"] === "0" ? `after ${reset}` : "later";
}
