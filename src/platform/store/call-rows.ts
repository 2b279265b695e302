import type { Call, FailedCall, Failure, Recovery } from "../../core/model/call.js";
import type { Occurrence, PlacedCall } from "../../core/model/cluster.js";
import type { Diagnosis, Signature } from "../../core/model/signature.js";

/**
 * How calls are read back from their tables: calls `c`, episodes `e`, failures `f`, clusters `k`,
 * signatures `s`, recoveries `r`. Each is one JSON array, because the driver takes several times as long to hand
 * over the same values as columns.
 */

type Columns<Row, Names extends readonly (keyof Row)[]> = { [Index in keyof Names]: Row[Names[Index]] };

type FailureRow = [
  ...Columns<
    Failure & Diagnosis & Signature,
    ["cluster", "cause", "program", "subject", "class", "nature", "title", "message", "culprit"]
  >,
  hidden: number,
  stopped: number,
];

export type CallRow = [
  ...Columns<Call, ["agent", "id", "episode", "position", "reply", "tool", "kind", "input", "directory"]>,
  ...Columns<Call, ["startedAt", "endedAt", "status", "excuse", "exitCode", "output"]>,
  clientId: string | null,
  verbatim: number,
  failure: FailureRow | null,
  ...Columns<Call, ["shell", "declinedBy"]>,
];

type PlacedRow = [call: CallRow, session: string, project: string | null];
type OccurrenceRow = [
  PlacedRow,
  Recovery | null,
  tool: string | null,
  input: string | null,
  detour: [calls: number, seconds: number, tokens: number],
  ownSignature: string,
  rulesVersion: number,
  sessionStartedAt: number,
];

function callRow(cluster: string, signature: string): string {
  return `json_array(c.agent, c.id, c.episode, c.position, c.reply, c.tool, c.kind, c.input, c.directory,
  c.started_at, c.ended_at, c.status, c.excuse, c.exit_code, c.output, c.client_id, c.verbatim,
  iif(c.status != 'failed', NULL, json((
    SELECT json_array(${cluster}, s.cause, s.program, s.subject, s.class, s.nature, s.title,
      f.message, f.culprit, f.hidden, f.stopped)
    FROM failures f LEFT JOIN clusters k ON k.id = f.cluster JOIN signatures s ON s.id = ${signature}
    WHERE f.agent = c.agent AND f.call = c.id))), c.shell, c.declined_by)`;
}

/** As the labeller gave it, so that an episode is judged alike before it is stored and after. */
export const CALL_ROW = callRow("f.signature", "f.signature");

/** With its cluster's id and diagnosis. */
const PLACED_ROW = `json_array(${callRow("coalesce(k.id, f.signature)", "coalesce(k.signature, f.signature)")},
  e.session, e.project)`;

/** What `formatSignature` gives for `s`. */
export const FORMATTED_SIGNATURE = "s.cause || coalesce(':' || s.program, '') || coalesce(':' || s.subject, '')";

export const SELECT_CALLS = `SELECT ${PLACED_ROW} AS json FROM calls c JOIN episodes e ON e.id = c.episode`;

export const SELECT_OCCURRENCES = `SELECT json_array(${PLACED_ROW}, json(f.recovery), r.tool, r.input,
    json_array(f.detour_calls, f.detour_seconds, f.detour_tokens),
    (SELECT ${FORMATTED_SIGNATURE} FROM signatures s WHERE s.id = f.signature), f.rules_version,
    coalesce((SELECT min(started_at) FROM episodes WHERE session = e.session AND subagent IS NULL), e.started_at)) AS json
  FROM failures f JOIN calls c ON c.agent = f.agent AND c.id = f.call
  JOIN episodes e ON e.id = c.episode LEFT JOIN calls r ON r.agent = f.agent AND r.id = f.recovery ->> 'call'`;

export function callFromRow(row: CallRow): Call {
  return {
    agent: row[0],
    id: row[1],
    episode: row[2],
    position: row[3],
    reply: row[4],
    tool: row[5],
    kind: row[6],
    input: row[7],
    directory: row[8],
    startedAt: row[9],
    endedAt: row[10],
    status: row[11],
    excuse: row[12],
    exitCode: row[13],
    output: row[14],
    clientId: row[15] ?? row[1],
    verbatim: row[16] === 1,
    shell: row[18],
    declinedBy: row[19],
    failure: row[17] && failureFromRow(row[17]),
  };
}

export function placedCallFromRow([call, session, project]: PlacedRow): PlacedCall {
  return Object.assign(callFromRow(call), { session, project });
}

export function occurrenceFromRow(row: OccurrenceRow): Occurrence {
  const [call, recovery, tool, input, [calls, seconds, tokens], ownSignature, rulesVersion, sessionStartedAt] = row;
  return Object.assign(placedCallFromRow(call) as PlacedCall & FailedCall, {
    recovery,
    recoveredBy: tool === null ? null : { tool, input },
    detour: { calls, seconds, tokens },
    ownSignature,
    rulesVersion,
    sessionStartedAt,
  });
}

function failureFromRow(row: FailureRow): Failure {
  const [cluster, cause, program, subject, failureClass, nature, title, message, culprit, hidden, stopped] = row;
  const diagnosis = { signature: { cause, program, subject }, class: failureClass, nature, title };
  return { cluster, diagnosis, message, culprit, hidden: hidden === 1, stopped: stopped === 1 };
}
