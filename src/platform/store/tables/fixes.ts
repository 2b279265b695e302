import { groupBy } from "../../../core/model/collections.js";
import type { Evidence } from "../../../core/model/evidence.js";
import type { Fix, FixState, StoredFix } from "../../../core/model/fix.js";
import { resolveId } from "../../../core/model/ids.js";
import { standingOf } from "../../../core/model/standing.js";
import type { FixSubject } from "../../../core/model/subject.js";
import type { Database } from "../database.js";
import { currentCluster } from "./clusters.js";

interface Row {
  readonly content: string;
  readonly state: FixState;
  readonly changed_at: number;
  readonly rejection: string | null;
  readonly other_subject: string | null;
  readonly evidence: string;
}

const SELECT = `SELECT content, state, changed_at, rejection, other_subject,
  (SELECT json_group_array(json(content)) FROM (SELECT content FROM evidence WHERE fix = fixes.id ORDER BY seq)) AS evidence
  FROM fixes`;
/** The id of what a fix answers now. */
const SUBJECT = `coalesce(${currentCluster("cluster")}, content ->> 'cluster')`;
const PLACE = `${SUBJECT}, kind, content -> '$.scope', content -> '$.edit.path'`;

/** The clusters that each fix answers now: the one that its id leads to, then the parts that share it. */
const ANSWERS = `(SELECT id AS fix, ${currentCluster("cluster")} AS cluster FROM fixes WHERE cluster IS NOT NULL
  UNION ALL SELECT fix, ${currentCluster("cluster")} FROM shared_fixes)`;

function fromRow({ content, state, changed_at, rejection, other_subject, evidence }: Row): StoredFix {
  const subject: FixSubject = other_subject === null ? { kind: "cluster" } : JSON.parse(other_subject);
  const fix = { ...(JSON.parse(content) as Fix), subject, state, changedAt: new Date(changed_at).toISOString() };
  const { proof, experiment } = standingOf(fix, JSON.parse(evidence));
  const effect = (experiment?.verdict ?? null) as StoredFix["effect"];
  return { ...fix, verdict: proof?.verdict ?? null, effect, ...(rejection === null ? {} : { rejection }) };
}

export class Fixes {
  /** `onChange` is told when a fix gets a new state or new evidence. */
  constructor(
    private readonly db: Database,
    private readonly onChange: () => void,
  ) {}

  /**
   * Proposing the same fix again leaves its evidence as it is, and its state too unless another had taken its place.
   * A fix that `replaces` another has that one's subject.
   */
  add(fix: Fix, now: number, subject: FixSubject | undefined = this.find(fix.replaces ?? "")?.subject): StoredFix {
    const answers = subject && subject.kind !== "cluster" ? [null, JSON.stringify(subject)] : [fix.cluster, null];
    const sql = `INSERT OR IGNORE INTO fixes (id, kind, content, state, changed_at, made_at, cluster, other_subject)
      VALUES (?1, ?2, ?3, 'proposed', ?4, ?4, ?5, ?6)`;
    this.db.run(sql, fix.id, fix.kind, JSON.stringify(fix), now, ...answers);
    const revive = "UPDATE fixes SET state = 'proposed', changed_at = ? WHERE id = ? AND state = 'superseded'";
    if (this.db.run(revive, now, fix.id) > 0) this.onChange();
    return this.find(fix.id) as StoredFix;
  }

  /** The fix that now stands where a superseded one stood, or null if that has been forgotten. */
  successorOf(id: string): string | null {
    const sql = `SELECT id FROM fixes WHERE state != 'superseded'
      AND (content ->> 'replaces' = ?1 OR (${PLACE}) IS (SELECT ${PLACE} FROM fixes WHERE id = ?1))
      ORDER BY state IN ('queued', 'applied') DESC, changed_at DESC LIMIT 1`;
    return this.db.get<{ id: string }>(sql, id)?.id ?? null;
  }

  find(id: string): StoredFix | null {
    const row = this.db.get<Row>(`${SELECT} WHERE id = ?`, id);
    return row ? fromRow(row) : null;
  }

  /** When it was first stored, or null if it is not. */
  madeAt(id: string): number | null {
    return this.db.get<{ made_at: number }>("SELECT made_at FROM fixes WHERE id = ?", id)?.made_at ?? null;
  }

  /** By its id, or the start of it. */
  named(reference: string): StoredFix {
    const ids = this.list().map(({ id }) => id);
    return this.find(resolveId(reference, ids, "fix", "Run `flywheel fixes` to list them.")) as StoredFix;
  }

  /** All fixes, or those for the cluster, rule or lesson with this id. Most recently changed first. */
  list(subject: string | null = null): StoredFix[] {
    const sql = `${SELECT} WHERE ?1 IS NULL OR (cluster IS NULL AND content ->> 'cluster' = ?1)
      OR id IN (SELECT fix FROM ${ANSWERS} WHERE cluster = ${currentCluster("?1")}) ORDER BY changed_at DESC, id`;
    return this.db.all<Row>(sql, subject).map(fromRow);
  }

  /** The ids of the fixes that answer only clusters which are ignored. */
  ignored(): Set<string> {
    const sql = `SELECT fix FROM ${ANSWERS} GROUP BY fix HAVING min(cluster IN (SELECT id FROM clusters WHERE ignored))`;
    return new Set(this.db.all<{ fix: string }>(sql).map(({ fix }) => fix));
  }

  /** Most recently rejected first. */
  rejected(): StoredFix[] {
    return this.db.all<Row>(`${SELECT} WHERE state = 'rejected' ORDER BY changed_at DESC, id`).map(fromRow);
  }

  byCluster(): Map<string, StoredFix[]> {
    const fixes = new Map(this.list().map((fix) => [fix.id, fix]));
    const answers = this.db.all<{ fix: string; cluster: string }>(`SELECT DISTINCT fix, cluster FROM ${ANSWERS}`);
    const groups = [...groupBy(answers, ({ cluster }) => cluster)];
    return new Map(groups.map(([cluster, own]) => [cluster, own.flatMap(({ fix }) => fixes.get(fix) ?? [])]));
  }

  clustersOf(fix: string): string[] {
    return this.db.json(`SELECT json_group_array(cluster) FROM ${ANSWERS} WHERE fix = ?`, fix);
  }

  /**
   * Once a fix is queued, blocked or applied, an older one for the same place need no longer wait for a person, though a
   * person's own edit, or a fix in a field trial, gives way only to one that lands.
   * A rejection stands, unless a write that was under way has reached its file.
   */
  setState(id: string, state: FixState, now: number): void {
    const sql = `UPDATE fixes SET state = ?2, changed_at = ?3, rejection = NULL
      WHERE id = ?1 AND (state != 'rejected' OR ?2 = 'applied')`;
    if (this.db.run(sql, id, state, now) === 0) return;
    const supersede = `UPDATE fixes SET state = 'superseded', changed_at = ?2
       WHERE state = 'queued' AND id != ?1 AND ?3 != 'undone' AND (${PLACE}) IS (SELECT ${PLACE} FROM fixes WHERE id = ?1)
         AND (?3 = 'applied' OR (content ->> 'source' != 'person'
           AND id NOT IN (SELECT fix FROM field_trials WHERE ending IS NULL)))`;
    this.db.run(supersede, id, now, state);
    this.onChange();
  }

  /** A person's say on one fix. It leaves the rest of the queue as it is. */
  setReviewed(id: string, state: FixState, now: number, rejection: string | null = null): void {
    this.db.run("UPDATE fixes SET state = ?, changed_at = ?, rejection = ? WHERE id = ?", state, now, rejection, id);
    this.onChange();
  }

  addEvidence(evidence: Evidence): void {
    const row = [evidence.id, evidence.fix, JSON.stringify(evidence)];
    this.db.run("INSERT OR IGNORE INTO evidence (id, fix, content) VALUES (?, ?, ?)", ...row);
    this.onChange();
  }

  /** Oldest first. */
  evidence(fix: string): Evidence[] {
    return this.db.contents("SELECT content FROM evidence WHERE fix = ? ORDER BY seq", fix);
  }
}
