import { spawnSync } from "node:child_process";
import { FlywheelError } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";

type Environment = Machine["env"];

export interface Host {
  /** As in a remote's address, so without a port. */
  readonly name: string;
  readonly api: string;
  /** Where its token is looked for, in order. */
  readonly tokenVariables: readonly string[];
}

export interface Repository {
  readonly host: Host;
  readonly owner: string;
  readonly name: string;
}

const PUBLIC_HOST = "github.com";
const PUBLIC_TOKENS = ["GH_TOKEN", "GITHUB_TOKEN"];
const ENTERPRISE_TOKENS = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
const LOOPBACK = /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/;
const NAME = /^(?!\.{1,2}$)[\w.-]+$/;

/** Takes `owner/name`, `host/owner/name` or the repository's web address. */
export function repositoryNamed(reference: string, env: Environment): Repository {
  const parts = reference.replace(/(?:\.git)?\/?$/, "").split("/");
  const [name = "", owner = ""] = [parts.pop(), parts.pop()];
  if (!NAME.test(owner) || !NAME.test(name)) {
    const remedy = "Give owner/name, or host/owner/name for an enterprise host.";
    throw new FlywheelError("bad_input", `"${withoutCredentials(reference)}" does not name a repository.`, remedy);
  }
  return { host: parts.length > 0 ? hostAt(parts.join("/")) : defaultHost(env), owner, name };
}

function defaultHost({ GH_HOST, GITHUB_API_URL }: Environment): Host {
  if (GH_HOST || !GITHUB_API_URL) return hostAt(GH_HOST || PUBLIC_HOST);
  const url = addressOf(GITHUB_API_URL);
  return { ...hostAt(url.origin), api: url.origin + url.pathname.replace(/\/$/, "") };
}

function hostAt(address: string): Host {
  const { host, hostname, origin, pathname } = addressOf(address);
  if (pathname !== "/") throw new FlywheelError("bad_input", `"${address}" is not a host.`, "Give host/owner/name.");
  if (/^(?:www\.|api\.)?github\.com$/.test(host))
    return { name: PUBLIC_HOST, api: `https://api.${PUBLIC_HOST}`, tokenVariables: PUBLIC_TOKENS };
  const tenant = /^(?:api\.)?([^.]+\.ghe\.com)$/.exec(host)?.[1];
  if (tenant) return { name: tenant, api: `https://api.${tenant}`, tokenVariables: ENTERPRISE_TOKENS };
  return { name: hostname, api: `${origin}/api/v3`, tokenVariables: ENTERPRISE_TOKENS };
}

function addressOf(address: string): URL {
  const full = address.includes("://") ? address : `https://${address}`;
  const url = URL.canParse(full) ? new URL(full) : null;
  const isSafe = url?.protocol === "https:" || (url?.protocol === "http:" && LOOPBACK.test(url.hostname));
  if (url && isSafe && url.username === "" && url.password === "") return url;
  throw new FlywheelError(
    "bad_input",
    `"${withoutCredentials(address)}" is not an address that a token can be sent to.`,
    "Give a host's name or an https address, with no user name or password.",
  );
}

function withoutCredentials(address: string): string {
  return address.slice(address.lastIndexOf("@") + 1);
}

/** The keychain may ask its user first. */
const TIMEOUT_MS = 60_000;

export interface Token {
  readonly token: string;
  /** Completes "the token ...". */
  readonly source: string;
}

/** From the environment, or else from the GitHub CLI's log-in for that host. */
export function readToken(host: Host, env: Machine["env"]): Token | null {
  const variable = host.tokenVariables.find((each) => env[each]?.trim());
  const token = (variable === undefined ? readGhToken(host, env) : env[variable])?.trim();
  if (!token) return null;
  const source = variable === undefined ? "from `gh auth token`" : `in ${variable}`;
  // Otherwise the error about an invalid header would quote it.
  if (/^[!-~]+$/.test(token)) return { token, source };
  const remedy = `Set ${variable ?? host.tokenVariables[0]} to the token alone.`;
  throw new FlywheelError("bad_input", `The token ${source} holds characters that no token has.`, remedy);
}

/** Null if `gh` is not installed or has no log-in there. A public repository needs none. */
function readGhToken({ name }: Host, env: Machine["env"]): string | null {
  // `gh` would give out a variable's token for a host that we do not send it to.
  const rest = Object.fromEntries(
    Object.entries(env).filter(([variable]) => !/^G(?:H|ITHUB)_\w*TOKEN$/.test(variable)),
  );
  const options = { env: rest, encoding: "utf8", timeout: TIMEOUT_MS } as const;
  const { status, stdout } = spawnSync("gh", ["auth", "token", "--hostname", name], options);
  return status === 0 ? stdout : null;
}
