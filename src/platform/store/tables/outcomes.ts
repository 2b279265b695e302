import type { Capture, Label, Tier } from "../../../core/model/episode.js";
import type { Database } from "../database.js";
import { pathKey } from "./cursors.js";
import { parametersOf, type Selection, selected } from "./selection.js";

export interface LabelCount {
  readonly label: Label;
  readonly tier: Tier;
  readonly method: string;
  readonly episodes: number;
}

/** How a run's files stood when its verifier's result was last looked for. */
export interface VerifierCheck {
  readonly run: string;
  readonly results: string;
  /** The episode that the results were taken to be about. */
  readonly episode: string | null;
}

/** What is known about episodes from outside their transcripts. Gold labels themselves are saved through `Episodes`. */
export class Outcomes {
  constructor(private readonly db: Database) {}

  /** Commonest first. */
  counts(selection: Selection): LabelCount[] {
    const sql = `SELECT label, tier, method, count(*) AS episodes FROM episodes e WHERE ${selected("started_at")}
      GROUP BY label, tier, method ORDER BY episodes DESC, method, label`;
    return this.db.all(sql, ...parametersOf(selection));
  }

  findCapture(episode: string): Capture | null {
    return this.db.contents<Capture>("SELECT content FROM captures WHERE episode = ?", episode)[0] ?? null;
  }

  /** Adds to what is known, which may come from a log that has since been removed. Says whether that changed it. */
  addCapture(episode: string, { start, end, failures }: Capture): boolean {
    const known = this.findCapture(episode);
    const byCall = new Map([...(known?.failures ?? []), ...failures].map((failure) => [failure.call, failure]));
    const capture = { start: known?.start ?? start, end: end ?? known?.end ?? null, failures: [...byCall.values()] };
    const sql = `INSERT INTO captures VALUES (?, ?)
      ON CONFLICT DO UPDATE SET content = excluded.content WHERE content != excluded.content`;
    return this.db.run(sql, episode, JSON.stringify(capture)) > 0;
  }

  /** Gives the last check of a run, by its path. */
  verifierChecks(): (path: string) => VerifierCheck | undefined {
    const rows = this.db.all<VerifierCheck & { file: string }>("SELECT * FROM verifier_checks");
    const byKey = new Map(rows.map((row) => [row.file, row]));
    return (path) => byKey.get(pathKey(path));
  }

  saveVerifierCheck(path: string, { run, results, episode }: VerifierCheck): void {
    this.db.run("INSERT OR REPLACE INTO verifier_checks VALUES (?, ?, ?, ?)", pathKey(path), run, results, episode);
  }

  /** Writes the whole store, as it is now, into an empty file. */
  copyStoreInto(path: string): void {
    this.db.run("VACUUM INTO ?", path);
  }
}
