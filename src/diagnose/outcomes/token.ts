import { spawnSync } from "node:child_process";
import { FlywheelError } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import type { Host } from "./hosts.js";

/** The keychain may ask its user first. */
const TIMEOUT_MS = 60_000;

export interface Token {
  readonly token: string;
  /** Completes "the token ...". */
  readonly source: string;
}

/** From the environment, or else from the GitHub CLI's log-in for that host. */
export function tokenFor(host: Host, env: Machine["env"]): Token | null {
  const variable = host.tokenVariables.find((each) => env[each]?.trim());
  const token = (variable === undefined ? loggedIn(host, env) : env[variable])?.trim();
  if (!token) return null;
  const source = variable === undefined ? "from `gh auth token`" : `in ${variable}`;
  // Otherwise the error about an invalid header would quote it.
  if (/^[!-~]+$/.test(token)) return { token, source };
  const remedy = `Set ${variable ?? host.tokenVariables[0]} to the token alone.`;
  throw new FlywheelError("bad_input", `The token ${source} holds characters that no token has.`, remedy);
}

/** Null if `gh` is not installed or has no log-in there. A public repository needs none. */
function loggedIn({ name }: Host, env: Machine["env"]): string | null {
  // `gh` would give out a variable's token for a host that we do not send it to.
  const rest = Object.fromEntries(
    Object.entries(env).filter(([variable]) => !/^G(?:H|ITHUB)_\w*TOKEN$/.test(variable)),
  );
  const options = { env: rest, encoding: "utf8", timeout: TIMEOUT_MS } as const;
  const { status, stdout } = spawnSync("gh", ["auth", "token", "--hostname", name], options);
  return status === 0 ? stdout : null;
}
