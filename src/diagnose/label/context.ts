import { isAbsolute, normalize } from "pathe";
import type { CallRequest } from "../../core/model/call.js";
import { CONNECTION_REFUSED } from "../../core/model/causes.js";
import { wordSet } from "../../core/model/collections.js";
import type { Cause } from "../../core/model/rule.js";
import { directoryOf } from "../../core/shell/parse.js";
import type { Match } from "./match.js";
import { byAddress } from "./refusal.js";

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
  if (match.rule.cause === CONNECTION_REFUSED.cause) return byAddress(match, output);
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
