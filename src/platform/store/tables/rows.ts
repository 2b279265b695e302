import type { Call } from "../../../core/model/call.js";
import { distinct, groupBy, sum, wordSet } from "../../../core/model/collections.js";
import type { LabelledEpisode, Reply } from "../../../core/model/episode.js";
import type { NewObservation } from "../../../core/model/observation.js";

/**
 * What a stretch of one transcript adds to the store. The bulky parts are JSON text, an array for each row: that
 * passes between threads as one copy, and into SQLite as one statement.
 */
export interface Rows {
  /** Labelled as if these rows were all that there is. The store finds out where that is not so. */
  readonly episodes: readonly LabelledEpisode[];
  /** The episodes that these rows follow or add to, but do not hold. */
  readonly continued: readonly string[];
  readonly replies: Table;
  readonly calls: Table;
  readonly observations: Table;
}

export interface Table {
  readonly count: number;
  readonly json: string;
}

export interface Contents {
  readonly episodes: readonly LabelledEpisode[];
  readonly replies: readonly Reply[];
  readonly calls: readonly Call[];
  readonly observations: readonly NewObservation[];
}

/** Each table's columns, in the order of its rows. */
export const COLUMNS = {
  episodes: `id agent session subagent previous project branch prompt started_at interrupted label tier method evidence
    held_since`,
  replies: "agent id episode model input_tokens cached_tokens output_tokens",
  calls: `agent id client_id episode position reply tool kind verbatim started_at ended_at status excuse exit_code
    directory input output shell declined_by`,
  observations: `episode type key agent call signature stopped message culprit evidence
    detour_calls detour_seconds detour_tokens cause program subject class nature title`,
} as const;

export function encodeRows({ episodes, replies, calls, observations }: Contents): Rows {
  const held = new Set(episodes.map(({ id }) => id));
  const named = distinct([
    ...episodes.flatMap(({ previous }) => previous ?? []),
    ...replies.map(episodeOf),
    ...calls.map(episodeOf),
  ]);
  return {
    episodes,
    continued: named.filter((id) => !held.has(id)),
    replies: tableOf(replies.map(replyRow)),
    calls: tableOf(calls.map(callRow)),
    observations: encodeObservations(observations),
  };
}

export function joinRows(all: readonly Rows[]): Rows {
  const joined = (name: "replies" | "calls" | "observations"): Table => {
    const tables = all.map((rows) => rows[name]).filter(({ count }) => count > 0);
    return { count: sum(tables, ({ count }) => count), json: `[${tables.map(({ json }) => json.slice(1, -1))}]` };
  };
  return {
    episodes: all.flatMap(({ episodes }) => episodes),
    continued: all.flatMap(({ continued }) => continued),
    replies: joined("replies"),
    calls: joined("calls"),
    observations: joined("observations"),
  };
}

/** For each directory that a call was made in, the episodes that made one. */
export function episodesByDirectory({ calls }: Rows): Map<string, string[]> {
  const columns = [...wordSet(COLUMNS.calls)];
  const [episode, directory] = [columns.indexOf("episode"), columns.indexOf("directory")];
  const rows = (JSON.parse(calls.json) as string[][]).filter((row) => row[directory] !== null);
  const groups = [...groupBy(rows, (row) => row[directory] as string)];
  return new Map(groups.map(([name, own]) => [name, distinct(own.map((row) => row[episode] as string))]));
}

export function encodeEpisodes(episodes: readonly LabelledEpisode[]): Table {
  return tableOf(episodes.map(episodeRow));
}

export function encodeObservations(observations: readonly NewObservation[]): Table {
  return tableOf(observations.map(observationRow));
}

function episodeOf({ episode }: Reply | Call): string {
  return episode;
}

function episodeRow(e: LabelledEpisode): unknown[] {
  return [
    e.id,
    e.agent,
    e.session,
    e.subagent,
    e.previous,
    e.project,
    e.branch,
    e.prompt,
    e.startedAt,
    e.interrupted,
    e.label,
    e.tier,
    e.method,
    JSON.stringify(e.evidence),
    e.heldSince ?? null,
  ];
}

function replyRow(r: Reply): unknown[] {
  return [r.agent, r.id, r.episode, r.model, r.inputTokens, r.cachedTokens, r.outputTokens];
}

function callRow(c: Call): unknown[] {
  return [
    c.agent,
    c.id,
    c.clientId === c.id ? null : c.clientId,
    c.episode,
    c.position,
    c.reply,
    c.tool,
    c.kind,
    c.verbatim,
    c.startedAt,
    c.endedAt,
    c.status,
    c.excuse,
    c.exitCode,
    c.directory,
    c.input,
    c.output,
    c.shell,
    c.declinedBy,
  ];
}

function observationRow(o: NewObservation): unknown[] {
  const { signature, nature, title } = o.diagnosis;
  return [
    o.episode,
    o.type,
    o.key,
    o.agent,
    o.call,
    o.signatureId,
    o.stopped,
    o.message,
    o.culprit,
    JSON.stringify(o.evidence),
    o.detour.calls,
    o.detour.seconds,
    o.detour.tokens,
    signature.cause,
    signature.program,
    signature.subject,
    o.diagnosis.class,
    nature,
    title,
  ];
}

/** A NUL or half a surrogate pair, as JSON spells them. SQLite would store neither as text. */
const UNSTORABLE = /\\u(?:0000|d[89a-f]\w\w)/;
const UNSTORABLE_OR_BACKSLASH = new RegExp(String.raw`\\\\|${UNSTORABLE.source}`, "g");

function tableOf(rows: readonly unknown[][]): Table {
  const json = JSON.stringify(rows);
  const mend = (found: string): string => (found === "\\\\" ? found : "\uFFFD");
  return { count: rows.length, json: UNSTORABLE.test(json) ? json.replace(UNSTORABLE_OR_BACKSLASH, mend) : json };
}
