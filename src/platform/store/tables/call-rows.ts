/**
 * How calls are read back from their tables: calls `c`, episodes `e`, observations `o`, clusters `k` and signatures `s`.
 * SQLite builds each as JSON, because the driver takes several times as long to hand over the same values as columns.
 */

import { COLUMNS, fieldFor } from "./rows.js";

export function asBoolean(flag: string): string {
  return `json(iif(${flag}, 'true', 'false'))`;
}

const CONVERTED: Readonly<Record<string, string>> = {
  client_id: "coalesce(c.client_id, c.id)",
  verbatim: asBoolean("c.verbatim"),
};

/** The arguments of `json_object` that make `c` a `Call`, but for its `failure`. */
export const CALL_FIELDS = COLUMNS.calls
  .map((column) => `'${fieldFor(column)}', ${CONVERTED[column] ?? `c.${column}`}`)
  .join();

/** The `Diagnosis` in `s`. */
export const DIAGNOSIS = `json_object('signature', json_object('cause', s.cause, 'program', s.program, 'subject', s.subject),
  'class', s.class, 'nature', s.nature, 'title', s.title)`;

/** What `formatSignature` gives for `s`. */
export const FORMATTED_SIGNATURE = "s.cause || coalesce(':' || s.program, '') || coalesce(':' || s.subject, '')";

/** The observation `o` that holds the diagnosis of the call `c`. */
export const IS_FAILURE_OF_CALL = "o.call = c.id AND o.agent = c.agent AND o.type = 'failure'";

function failure(cluster: string, signature: string): string {
  return `iif(c.status != 'failed', NULL, json((
    SELECT json_object('cluster', ${cluster}, 'diagnosis', ${DIAGNOSIS}, 'message', o.message, 'culprit', o.culprit,
      'hidden', o.evidence -> 'hidden', 'stopped', ${asBoolean("o.stopped")})
    FROM observations o LEFT JOIN clusters k ON k.id = o.cluster JOIN signatures s ON s.id = ${signature}
    WHERE ${IS_FAILURE_OF_CALL})))`;
}

/** A `Call` as the labeller gave it, so that an episode is judged alike before it is stored and after. */
export const CALL = `json_object(${CALL_FIELDS}, 'failure', ${failure("o.signature", "o.signature")})`;

/** A `PlacedCall`, with its cluster's id and diagnosis. */
export const PLACED_CALL = `json_object(${CALL_FIELDS}, 'session', e.session, 'project', e.project,
  'failure', ${failure("coalesce(k.id, o.signature)", "coalesce(k.signature, o.signature)")})`;
