import type { LearningRun } from "../../../core/model/learning.js";
import type { Finding } from "../../../core/model/run.js";
import type { Database } from "../database.js";

export class StoredLearning {
  constructor(private readonly db: Database) {}

  save(run: LearningRun): void {
    const row = [run.id, JSON.stringify(run), Date.parse(run.updatedAt)];
    this.db.run("INSERT OR REPLACE INTO learning_runs VALUES (?, ?, ?)", ...row);
  }

  /** Most recently changed first. */
  list(): LearningRun[] {
    return this.db.contents("SELECT content FROM learning_runs ORDER BY changed_at DESC, id");
  }

  reply(id: string): string | null {
    return this.db.get<{ reply: string }>("SELECT reply FROM lesson_replies WHERE id = ?", id)?.reply ?? null;
  }

  keepReply(id: string, reply: string): void {
    this.db.run("INSERT OR IGNORE INTO lesson_replies VALUES (?, ?)", id, reply);
  }

  /** With `requested`, only one that `blame` itself was asked for. */
  finding(run: string, { requested = false } = {}): Finding | null {
    const sql = "SELECT content FROM findings WHERE run = ? AND requested >= ?";
    return this.db.contents<Finding>(sql, run, requested)[0] ?? null;
  }

  keepFinding(finding: Finding, { requested }: { readonly requested: boolean }): void {
    const sql = `INSERT INTO findings VALUES (?, ?, ?)
       ON CONFLICT DO UPDATE SET content = excluded.content, requested = max(requested, excluded.requested)`;
    this.db.run(sql, finding.run, JSON.stringify(finding), requested);
  }
}
