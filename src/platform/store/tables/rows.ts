import type { Call } from "../../../core/model/call.js";
import { distinct, sum } from "../../../core/model/collections.js";
import type { LabelledEpisode, Reply } from "../../../core/model/episode.js";
import type { NewObservation } from "../../../core/model/observation.js";

/**
 * What a part of one transcript adds to the store. The bulky parts are JSON text, an array for each row: that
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

/** Each table's columns, in the order of its rows. A column holds the field that `fieldFor` names. */
export const COLUMNS = {
  episodes: columns(`id agent session subagent previous project branch prompt started_at interrupted
    label tier method evidence held_since`),
  replies: columns("agent id episode model input_tokens cached_tokens output_tokens"),
  calls: columns(`agent id client_id episode position reply tool kind verbatim started_at ended_at status excuse
    exit_code directory input output shell declined_by`),
  observations: columns(`episode type key agent call signature stopped message culprit evidence
    detour_calls detour_seconds detour_tokens cause program subject class nature title`),
};

function columns(names: string): readonly string[] {
  return names.split(/\s+/);
}

/** `started_at` holds `startedAt`. */
export function fieldFor(column: string): string {
  return column.replace(/_(.)/g, (_both, letter: string) => letter.toUpperCase());
}

export function encodeRows({ episodes, replies, calls, observations }: Contents): Rows {
  const held = new Set(episodes.map(({ id }) => id));
  const named = [
    ...episodes.flatMap(({ previous }) => previous ?? []),
    ...[...replies, ...calls].map(({ episode }) => episode),
  ];
  return {
    episodes,
    continued: distinct(named).filter((id) => !held.has(id)),
    replies: encode("replies", replies),
    // Most clients' ids are unique as they are, and are not stored twice.
    calls: encode(
      "calls",
      calls.map((call) => (call.clientId === call.id ? { ...call, clientId: null } : call)),
    ),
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

export function encodeEpisodes(episodes: readonly LabelledEpisode[]): Table {
  const flat = episodes.map((episode) => ({ ...episode, evidence: JSON.stringify(episode.evidence) }));
  return encode("episodes", flat);
}

export function encodeObservations(observations: readonly NewObservation[]): Table {
  const flat = observations.map(({ diagnosis, signatureId, evidence, detour, ...rest }) => ({
    ...rest,
    ...diagnosis,
    ...diagnosis.signature,
    signature: signatureId,
    evidence: JSON.stringify(evidence),
    detourCalls: detour.calls,
    detourSeconds: detour.seconds,
    detourTokens: detour.tokens,
  }));
  return encode("observations", flat);
}

/** The rows of a table again, by column. */
export function decode<Row>(name: keyof typeof COLUMNS, { json }: Table): Row[] {
  return JSON.parse(json).map((row: unknown[]) =>
    Object.fromEntries(COLUMNS[name].map((column, at) => [column, row[at]])),
  );
}

/** A NUL or half a surrogate pair, as JSON spells them. SQLite would store neither as text. */
const UNSTORABLE = /\\u(?:0000|d[89a-f]\w\w)/;
const UNSTORABLE_OR_BACKSLASH = new RegExp(String.raw`\\\\|${UNSTORABLE.source}`, "g");

function encode(name: keyof typeof COLUMNS, records: readonly object[]): Table {
  const fields = COLUMNS[name].map(fieldFor);
  const json = JSON.stringify(records.map((record) => fields.map((field) => Reflect.get(record, field))));
  const mend = (found: string): string => (found === "\\\\" ? found : "\uFFFD");
  return { count: records.length, json: UNSTORABLE.test(json) ? json.replace(UNSTORABLE_OR_BACKSLASH, mend) : json };
}
