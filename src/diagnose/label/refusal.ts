import type { Cause } from "../../core/model/rule.js";
import type { Match } from "./match.js";
import { REFUSAL } from "./rules/environment.js";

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
export function byAddress(match: Match, output: string): Match {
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
