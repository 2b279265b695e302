import type { Call, Failure } from "../../../core/model/call.js";
import type { PlacedCall } from "../../../core/model/cluster.js";
import type { Diagnosis, Signature } from "../../../core/model/signature.js";

/**
 * How calls are read back from their tables: calls `c`, episodes `e`, observations `o`, clusters `k`,
 * signatures `s`. Each is one JSON array, because the driver takes several times as long to hand
 * over the same values as columns.
 */

export type Columns<Row, Names extends readonly (keyof Row)[]> = { [Index in keyof Names]: Row[Names[Index]] };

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

/** `failure` is the expression for its `FailureRow`. */
export function callRow(failure: string): string {
  return `json_array(c.agent, c.id, c.episode, c.position, c.reply, c.tool, c.kind, c.input, c.directory,
    c.started_at, c.ended_at, c.status, c.excuse, c.exit_code, c.output, c.client_id, c.verbatim,
    ${failure}, c.shell, c.declined_by)`;
}

/** The observation `o` that holds the diagnosis of the call `c`. */
export const IS_FAILURE_OF_CALL = "o.call = c.id AND o.agent = c.agent AND o.type = 'failure'";

function failureRow(cluster: string, signature: string): string {
  return `iif(c.status != 'failed', NULL, json((
    SELECT json_array(${cluster}, s.cause, s.program, s.subject, s.class, s.nature, s.title,
      o.message, o.culprit, o.evidence ->> 'hidden', o.stopped)
    FROM observations o LEFT JOIN clusters k ON k.id = o.cluster JOIN signatures s ON s.id = ${signature}
    WHERE ${IS_FAILURE_OF_CALL})))`;
}

/** As the labeller gave it, so that an episode is judged alike before it is stored and after. */
export const CALL_ROW = callRow(failureRow("o.signature", "o.signature"));

/** With its cluster's id and diagnosis. */
const PLACED_ROW = `json_array(${callRow(failureRow("coalesce(k.id, o.signature)", "coalesce(k.signature, o.signature)"))},
  e.session, e.project)`;

/** What `formatSignature` gives for `s`. */
export const FORMATTED_SIGNATURE = "s.cause || coalesce(':' || s.program, '') || coalesce(':' || s.subject, '')";

export const SELECT_CALLS = `SELECT ${PLACED_ROW} AS json FROM calls c JOIN episodes e ON e.id = c.episode`;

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

function failureFromRow(row: FailureRow): Failure {
  const [cluster, cause, program, subject, failureClass, nature, title, message, culprit, hidden, stopped] = row;
  const diagnosis = { signature: { cause, program, subject }, class: failureClass, nature, title };
  return { cluster, diagnosis, message, culprit, hidden: hidden === 1, stopped: stopped === 1 };
}
