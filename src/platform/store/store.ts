import { statSync } from "node:fs";
import { asNumber, parseObject } from "../../core/model/json.js";
import { AdvicePublisher } from "../advice/publisher.js";
import { homePath } from "../home/layout.js";
import { withHomeLock } from "../home/lock.js";
import { readSmallText } from "../system/files.js";
import { Clusters } from "./clusters.js";
import type { Database } from "./database.js";
import { readOnlyError } from "./errors.js";
import { StoredFieldTrials } from "./field.js";
import { Imports } from "./imports.js";
import { Journal } from "./journal.js";
import { openDatabase } from "./open.js";
import { Copies } from "./recovery/copies.js";
import { requireSound } from "./recovery/soundness.js";
import { Sessions } from "./sessions.js";
import { Activity } from "./tables/activity.js";
import { AtlasQueries } from "./tables/atlas.js";
import { Attribution } from "./tables/attribution.js";
import { Calls } from "./tables/calls.js";
import { Cursors } from "./tables/cursors.js";
import { Episodes } from "./tables/episodes.js";
import { Eraser } from "./tables/eraser.js";
import { Fixes } from "./tables/fixes.js";
import { Forgotten } from "./tables/forgotten.js";
import { Grouping } from "./tables/grouping.js";
import { Intake } from "./tables/intake.js";
import { StoredLearning } from "./tables/learning.js";
import { LedgerIndex } from "./tables/ledger-index.js";
import { Observations } from "./tables/observations.js";
import { Outcomes } from "./tables/outcomes.js";
import { Redactions } from "./tables/redactions.js";
import { StoredRuns } from "./tables/runs.js";
import { StoredTrials } from "./tables/trials.js";

/** The one SQLite file in a Flywheel home. Opening it creates it, private to the user, and migrates it. */
export class Store {
  readonly cursors: Cursors;
  readonly episodes: Episodes;
  readonly sessions: Sessions;
  readonly attribution: Attribution;
  readonly outcomes: Outcomes;
  readonly calls: Calls;
  readonly observations: Observations;
  readonly clusters: Clusters;
  readonly grouping: Grouping;
  readonly activity: Activity;
  readonly intake: Intake;
  readonly fixes: Fixes;
  readonly journal: Journal;
  readonly ledger: LedgerIndex;
  readonly forgotten: Forgotten;
  readonly eraser: Eraser;
  readonly redactions: Redactions;
  readonly imports: Imports;
  readonly runs: StoredRuns;
  readonly trials: StoredTrials;
  readonly field: StoredFieldTrials;
  readonly learning: StoredLearning;
  readonly atlas: AtlasQueries;
  readonly advice: AdvicePublisher;
  readonly copies: Copies;
  /** The home cannot be written to. The store is then read from a copy in memory, which refuses every change. */
  readonly isReadOnly: boolean;
  private readonly db: Database;
  private readonly inode: bigint | undefined;

  /** `folder` holds the store and its ledger. It differs from the home only for a dry run's copy. */
  constructor(
    readonly home: string,
    readonly folder = home,
  ) {
    ({ db: this.db, isReadOnly: this.isReadOnly } = openDatabase(home, folder));
    this.inode = inodeOf(this.path);
    this.copies = new Copies(this.db, this);
    this.cursors = new Cursors(this.db);
    this.episodes = new Episodes(this.db);
    this.sessions = new Sessions(this.db);
    this.attribution = new Attribution(this.db);
    this.outcomes = new Outcomes(this.db);
    this.calls = new Calls(this.db);
    this.observations = new Observations(this.db);
    this.clusters = new Clusters(this.db);
    this.grouping = new Grouping(this.db);
    this.activity = new Activity(this.db);
    this.intake = new Intake(this.db, this.episodes);
    this.advice = new AdvicePublisher(this.db, this);
    this.fixes = new Fixes(this.db, () => this.advice.refresh());
    this.journal = new Journal(this.db);
    this.ledger = new LedgerIndex(this.db, () => this.copies.update());
    this.forgotten = new Forgotten(this.db);
    this.eraser = new Eraser(this.db);
    this.redactions = new Redactions(this.db);
    this.imports = new Imports(this.db);
    this.atlas = new AtlasQueries(this.db);
    this.runs = new StoredRuns(this.db);
    this.trials = new StoredTrials(this.db);
    this.field = new StoredFieldTrials(this.db);
    this.learning = new StoredLearning(this.db);
  }

  /** All or nothing, and one process at a time. */
  transaction<Result>(work: () => Result): Result {
    return this.db.transaction(work);
  }

  /** The same, but nothing is kept. */
  rehearse<Result>(work: () => Result): Result {
    return this.evenIfReadOnly(() => this.db.transaction(work, "ROLLBACK"));
  }

  /** For changes that can be worked out again. In a read-only home they last until the store is closed. */
  evenIfReadOnly<Result>(work: () => Result): Result {
    if (!this.isReadOnly) return work();
    this.db.freeze(false);
    try {
      return work();
    } finally {
      this.db.freeze(true);
    }
  }

  /** Waits for any other process that is changing a user's file, and keeps the next one waiting. */
  exclusively<Result>(work: () => Result): Result {
    if (this.isReadOnly) throw readOnlyError(this.home);
    return withHomeLock(this.folder, work);
  }

  /** Whether this is the home's own store, and not a copy that speaks for nobody. */
  get isLive(): boolean {
    return this.folder === this.home && !this.isReadOnly;
  }

  /** Whether its file has been deleted, or replaced by a repair, since it was opened. */
  get isReplaced(): boolean {
    return inodeOf(this.path) !== this.inode;
  }

  /** A quick sign that an old file has been put in its place. The seal is read first, since it is written last. */
  get isOlderThanSeal(): boolean {
    const sealed = asNumber(parseObject(readSmallText(homePath(this.folder, "ledgerSeal")) ?? "")?.seq) ?? 0;
    return sealed > (this.ledger.last()?.seq ?? 0);
  }

  /** Reads all of it, which opening does only for a small store. */
  requireSound(): void {
    requireSound(this.db, homePath(this.home, "store"));
  }

  get path(): string {
    return homePath(this.folder, "store");
  }

  close(): void {
    try {
      this.copies.update();
    } finally {
      this.db.close();
    }
  }
}

function inodeOf(path: string): bigint | undefined {
  return statSync(path, { bigint: true, throwIfNoEntry: false })?.ino;
}
