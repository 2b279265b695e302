import type { FailedCall, Failure } from "../model/call.js";
import type { Occurrence, PlacedCall } from "../model/cluster.js";
import type { FailureClass, Nature } from "../model/signature.js";

/** How calls are read back from their tables: calls `c`, episodes `e`, failures `f`, clusters `k`, recoveries `r`. */

export interface CallRow extends Omit<PlacedCall, "verbatim" | "failure"> {
  readonly verbatim: number;
  /** JSON, or null if the call did not fail. */
  readonly failure: string | null;
}

export interface OccurrenceRow extends CallRow {
  readonly recovery: string | null;
  readonly recoveryTool: string | null;
  readonly recoveryInput: string | null;
  readonly detourCalls: number;
  readonly detourSeconds: number;
  readonly detourTokens: number;
}

type FailureColumns = [
  string,
  string,
  string | null,
  string | null,
  FailureClass,
  Nature,
  string,
  string,
  number | null,
  number,
  number,
];

const CALL_COLUMNS = `c.agent, c.id, coalesce(c.client_id, c.id) AS clientId,
  c.episode, c.position, c.reply, c.tool, c.kind, c.input, c.verbatim, c.directory,
  c.started_at AS startedAt, c.ended_at AS endedAt, c.status, c.excuse, c.exit_code AS exitCode, c.output,
  e.session, e.project,
  iif(f.call IS NULL, NULL, json_array(k.id, k.cause, k.program, k.subject, k.class, k.nature, k.title,
    f.message, f.culprit, f.hidden, f.stopped)) AS failure`;

export const SELECT_CALLS = `SELECT ${CALL_COLUMNS} FROM calls c JOIN episodes e ON e.id = c.episode
  LEFT JOIN failures f ON f.agent = c.agent AND f.call = c.id LEFT JOIN clusters k ON k.id = f.cluster`;

export const SELECT_OCCURRENCES = `SELECT ${CALL_COLUMNS}, f.recovery,
    r.tool AS recoveryTool, r.input AS recoveryInput,
    f.detour_calls AS detourCalls, f.detour_seconds AS detourSeconds, f.detour_tokens AS detourTokens
  FROM failures f JOIN clusters k ON k.id = f.cluster JOIN calls c ON c.agent = f.agent AND c.id = f.call
  JOIN episodes e ON e.id = c.episode LEFT JOIN calls r ON r.agent = f.agent AND r.id = f.recovery ->> 'call'`;

export function callFromRow(row: CallRow): PlacedCall {
  return { ...row, verbatim: row.verbatim === 1, failure: row.failure === null ? null : failureFrom(row.failure) };
}

export function occurrenceFromRow(row: OccurrenceRow): Occurrence {
  const { recovery, recoveryTool, recoveryInput, detourCalls, detourSeconds, detourTokens, ...call } = row;
  return {
    ...(callFromRow(call) as PlacedCall & FailedCall),
    recovery: recovery === null ? null : JSON.parse(recovery),
    recoveredBy: recoveryTool === null ? null : { tool: recoveryTool, input: recoveryInput },
    detour: { calls: detourCalls, seconds: detourSeconds, tokens: detourTokens },
  };
}

function failureFrom(json: string): Failure {
  const [cluster, cause, program, subject, failureClass, nature, title, message, culprit, hidden, stopped] = JSON.parse(
    json,
  ) as FailureColumns;
  const diagnosis = { signature: { cause, program, subject }, class: failureClass, nature, title };
  return { cluster, diagnosis, message, culprit, hidden: hidden === 1, stopped: stopped === 1 };
}
