import type { FailureEvidence, Occurrence } from "../../../core/model/cluster.js";
import type { Observation } from "../../../core/model/observation.js";
import type { Database, Parameter } from "../database.js";
import { asBoolean, CALL_FIELDS, DIAGNOSIS, FORMATTED_SIGNATURE } from "./call-rows.js";
import { currentCluster } from "./clusters.js";
import { EVERYTHING, OBSERVED, OBSERVED_AT, parametersOf, type Selection, selected } from "./selection.js";

const OBSERVATION = `json_object('type', o.type, 'agent', o.agent, 'episode', o.episode, 'session', e.session,
  'project', e.project, 'call', o.call, 'tool', c.tool, 'kind', c.kind, 'input', c.input, 'directory', c.directory,
  'cluster', o.cluster, 'diagnosis', ${DIAGNOSIS}, 'message', o.message, 'culprit', o.culprit,
  'stopped', ${asBoolean("o.stopped")}, 'evidence', json(o.evidence),
  'detour', json_object('calls', o.detour_calls, 'seconds', o.detour_seconds, 'tokens', o.detour_tokens),
  'ownSignature', (SELECT ${FORMATTED_SIGNATURE} FROM signatures s WHERE s.id = o.signature),
  'rulesVersion', o.rules_version, 'startedAt', ${OBSERVED_AT}, 'sessionStartedAt',
  coalesce((SELECT min(started_at) FROM episodes WHERE session = e.session AND subagent IS NULL), e.started_at))`;

/** A failure comes with the whole of its call, and with the call that recovered it. */
const SELECT = `SELECT json_array(${OBSERVATION}, iif(o.type != 'failure', NULL, json_object(${CALL_FIELDS},
    'recoveredBy', iif(r.id IS NULL, NULL, json_object('tool', r.tool, 'input', r.input))))) AS json
  FROM ${OBSERVED} JOIN clusters k ON k.id = o.cluster JOIN signatures s ON s.id = coalesce(k.signature, o.signature)
  LEFT JOIN calls r ON r.agent = o.agent AND r.id = o.evidence ->> '$.recovery.call'`;

const IS_IN_CLUSTER = `o.cluster = ${currentCluster("?4")}`;

/** The observations that are in clusters. They come cluster by cluster, and oldest first within each. */
export class Observations {
  constructor(private readonly db: Database) {}

  ofType(type: string, selection: Selection): Iterable<Observation> {
    return this.where("o.type = ?4", selection, type);
  }

  /** A cluster's former id will do. */
  inCluster(cluster: string, selection: Selection = EVERYTHING): Observation[] {
    return [...this.where(IS_IN_CLUSTER, selection, cluster)];
  }

  /** The type of a cluster's members. Null if it has none left. */
  typeIn(cluster: string): string | null {
    const sql = `SELECT type FROM observations WHERE cluster = ${currentCluster("?")} LIMIT 1`;
    return this.db.get<{ type: string }>(sql, cluster)?.type ?? null;
  }

  /** For each type, the version of its detector that has been run over every episode. */
  detectorVersions(): Map<string, number> {
    return new Map(
      this.db.json<[string, number][]>("SELECT json_group_array(json_array(type, version)) FROM detectors"),
    );
  }

  /** Records that these are now all the detectors. What any other saw is dropped, since nothing could describe it. */
  setDetectors(detectors: readonly { readonly type: string; readonly version: number }[]): void {
    this.db.run("DELETE FROM detectors");
    for (const { type, version } of detectors) this.db.run("INSERT INTO detectors VALUES (?, ?)", type, version);
    this.db.run("DELETE FROM observations WHERE type NOT IN (SELECT type FROM detectors)");
  }

  private *where(condition: string, selection: Selection, parameter: Parameter): Iterable<Observation> {
    const sql = `${SELECT} WHERE ${selected(OBSERVED_AT)} AND ${condition}
      ORDER BY o.cluster, ${OBSERVED_AT}, c.position, c.id, o.episode, o.key`;
    for (const { json } of this.db.iterate<{ json: string }>(sql, ...parametersOf(selection), parameter))
      yield fromRow(JSON.parse(json));
  }
}

function fromRow([observation, failedCall]: [
  Observation,
  Omit<Occurrence, "failure" | "recovery"> | null,
]): Observation {
  if (!failedCall) return observation;
  const { cluster, diagnosis, message, culprit, stopped } = observation;
  const { hidden, recovery } = observation.evidence as FailureEvidence;
  const failure = { cluster, diagnosis, message, culprit, hidden, stopped };
  return Object.assign(observation, failedCall, { failure, recovery }) satisfies Occurrence;
}
