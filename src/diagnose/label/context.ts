import { isAbsolute, normalize } from "pathe";
import type { CallRequest } from "../../core/model/call.js";
import { CONNECTION_REFUSED } from "../../core/model/causes.js";
import { wordSet } from "../../core/model/collections.js";
import type { Cause } from "../../core/model/rule.js";
import { directoryOf } from "../../core/shell/parse.js";
import type { Match } from "./match.js";
import { REFUSAL } from "./rules/environment.js";

/** Causes that no message states. They show only beside the command, or the directory that it ran in. */

export const WRONG_DIRECTORY: Cause = {
  cause: "wrong-directory",
  class: "file_not_found",
  nature: "friction",
  title: "A path repeats folders that the shell is already in",
};

export const BACKTICKS_RUN: Cause = {
  cause: "backticks-run",
  class: "shell_syntax",
  nature: "friction",
  title: "The shell runs text in backticks that was meant as plain text",
};

/** A project often holds a folder of its own name, so one shared name shows nothing unless it is one of these. */
const SUBFOLDERS = wordSet(
  "src lib test tests docs scripts app apps packages frontend backend web ui client server api",
);

/** The match, or the deeper cause of which its message is only the effect. */
export function inContext(match: Match, request: CallRequest, output: string): Match {
  if (match.rule.cause === CONNECTION_REFUSED.cause) return keyedByAddress(match, output);
  const cause = isInBackticks(match, request) ? BACKTICKS_RUN : repeatsDirectory(match, request) && WRONG_DIRECTORY;
  return cause ? { ...match, rule: { ...cause, patterns: [] }, subject: null } : match;
}

/** Markdown's backticks, within double quotes or a here-document. A substitution that is meant follows `=` or stands bare. */
function isInBackticks({ rule, program, subject }: Match, { input }: CallRequest): boolean {
  const isShellComplaint = /^(?:command-not-found|script-not-found|script-not-executable)$/.test(rule.cause);
  const at = isShellComplaint && input ? input.indexOf(`\`${program ?? subject}`) : -1;
  if (at < 0) return false;
  const before = (input as string).slice(0, at);
  const isQuoted = before.split('"').length % 2 === 0 || before.includes("<<");
  return isQuoted && !/="?$/.test(before);
}

/** The path that was not found starts with folders that the shell is already in: `src/a.ts`, from within `src`. */
function repeatsDirectory({ rule, subject, word, culprit }: Match, request: CallRequest): boolean {
  const directory = culprit ? directoryOf(culprit, request.directory) : request.directory;
  const given = subject ?? word;
  if (rule.class !== "file_not_found" || directory === null || given === null) return false;
  const here = `${normalize(directory).replace(/\/$/, "")}/`;
  const path = normalize(given);
  if (isAbsolute(path) && (culprit === null || !path.startsWith(here))) return false;
  const [first = "", second] = path
    .slice(isAbsolute(path) ? here.length : 0)
    .split("/")
    .filter(Boolean);
  if (second !== undefined && here.includes(`/${first}/${second}/`)) return true;
  return here.endsWith(`/${first}/`) && (SUBFOLDERS.has(first) || (second === undefined && culprit !== null));
}

/** A refused connection is grouped by the address that refused it, since starting that server cures every client. */
export const SERVER_DOWN: Cause = {
  cause: "server-down",
  class: "network",
  nature: "friction",
  title: "Nothing accepts connections at `{subject}`",
};

const LOOPBACK = String.raw`localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]|::1`;
const HOST = String.raw`(?<host>${LOOPBACK}|[a-z][\w.-]{0,99}|\d+(?:\.\d+){3})`;
const IS_LOOPBACK = new RegExp(`^(?:${LOOPBACK})$`);

/** A bare `name:number` may be a file and its line, so a host must be a loopback one or follow certain words. */
const ADDRESSES = [
  /\.s\.PGSQL\.(?<port>\d+)/,
  new RegExp(String.raw`(?<![\w.-])${HOST}["']?(?: \([^)]{1,50}\))?,? port[ =](?<port>\d+)`, "i"),
  new RegExp(String.raw`(?:ECONNREFUSED |tcp |to |server |//|(?=${LOOPBACK}))${HOST}:(?<port>\d+)(?![\w@])`, "i"),
];
const URL_ARGUMENT = new RegExp(
  String.raw`^(?:\w+://(?:[^/@]*@)?|(?=${LOOPBACK}))${HOST}(?::(?<port>\d+))?(?:[/?]|$)`,
  "i",
);

/** Linux hands out the ports from here on at random, and macOS and Windows a part of them. */
const FIRST_EPHEMERAL_PORT = 32_768;

/** The match, keyed by the address in the output or else in the command. With no lasting one, it stays keyed by its job. */
function keyedByAddress(match: Match, output: string): Match {
  const refusals = [match.message, ...output.split("\n").filter((line) => REFUSAL.test(line))];
  const found = firstIn(refusals, ADDRESSES) ?? firstIn(match.culprit?.words.slice(1) ?? [], [URL_ARGUMENT]);
  if (!found || Number(found.port) >= FIRST_EPHEMERAL_PORT) return match;
  const { host = "localhost", port } = found;
  const name = IS_LOOPBACK.test(host) ? "localhost" : host.toLowerCase();
  return { ...match, rule: { ...SERVER_DOWN, patterns: [] }, subject: port ? `${name}:${port}` : name };
}

function firstIn(texts: readonly string[], patterns: readonly RegExp[]): { host?: string; port?: string } | undefined {
  return texts.flatMap((text) => patterns.map((pattern) => pattern.exec(text)?.groups)).find(Boolean);
}
