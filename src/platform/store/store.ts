import { statSync } from "node:fs";
import { asNumber, parseObject } from "../../core/model/json.js";
import { AdvicePublisher } from "../advice/publisher.js";
import { homePath } from "../home/layout.js";
import { withHomeLock } from "../home/lock.js";
import { readSmallText } from "../system/files.js";
import { type Database, readOnlyError } from "./database.js";
import { openDatabase } from "./open.js";
import { Copies } from "./recovery/copies.js";
import { requireSound } from "./recovery/damage.js";
import { Activity } from "./tables/activity.js";
import { Calls } from "./tables/calls.js";
import { Clusters } from "./tables/clusters.js";
import { Cursors } from "./tables/cursors.js";
import { Episodes } from "./tables/episodes.js";
import { Eraser } from "./tables/eraser.js";
import { StoredFieldTrials } from "./tables/field.js";
import { Fixes } from "./tables/fixes.js";
import { Forgotten } from "./tables/forgotten.js";
import { Grouping } from "./tables/grouping.js";
import { Imports } from "./tables/imports.js";
import { Intake } from "./tables/intake.js";
import { Journal } from "./tables/journal.js";
import { StoredLearning } from "./tables/learning.js";
import { LedgerIndex } from "./tables/ledger-index.js";
import { Observations } from "./tables/observations.js";
import { Outcomes } from "./tables/outcomes.js";
import { Redactions } from "./tables/redactions.js";
import { StoredRuns } from "./tables/runs.js";
import { Sessions } from "./tables/sessions.js";
import { StoredTrials } from "./tables/trials.js";

/** The open SQLite file: its transactions, its locks, and whether it is the home's own. */
class StoreFile {
  /** The home cannot be written to. The store is then read from a copy in memory, which refuses every change. */
  readonly isReadOnly: boolean;
  protected readonly db: Database;
  private readonly inode: bigint | undefined;

  /** `folder` holds the store and its ledger. It differs from the home only for a scratch copy, such as a dry run's. */
  constructor(
    readonly home: string,
    readonly folder = home,
  ) {
    ({ db: this.db, isReadOnly: this.isReadOnly } = openDatabase(home, folder));
    this.inode = readInode(this.path);
  }

  /** Runs the work in a transaction, which also keeps other processes from writing. */
  transaction<Result>(work: () => Result): Result {
    return this.db.transaction(work);
  }

  /** Runs the work in a transaction, and rolls it back. */
  rehearse<Result>(work: () => Result): Result {
    return this.evenIfReadOnly(() => this.db.transaction(work, "ROLLBACK"));
  }

  /** Allows changes that can be derived again. In a read-only home they last until the store is closed. */
  evenIfReadOnly<Result>(work: () => Result): Result {
    if (!this.isReadOnly) return work();
    this.db.freeze(false);
    try {
      return work();
    } finally {
      this.db.freeze(true);
    }
  }

  /** Runs the work under the home's lock, for changes to a user's file or to the home's files. */
  exclusively<Result>(work: () => Result): Result {
    if (this.isReadOnly) throw readOnlyError(this.home);
    return withHomeLock(this.folder, work);
  }

  /** Whether this is the home's own, writable store. A scratch copy must leave the home's other files as they are. */
  get isLive(): boolean {
    return this.folder === this.home && !this.isReadOnly;
  }

  /** Whether its file has been deleted, or replaced by a repair, since it was opened. */
  get isReplaced(): boolean {
    return readInode(this.path) !== this.inode;
  }

  /** Checks the whole file for damage, which opening does only for a small store. */
  requireSound(): void {
    requireSound(this.db, homePath(this.home, "store"));
  }

  /** Changes whenever this process or another has written to the store. */
  revision(): string {
    return this.db.json("SELECT json_quote(data_version || '-' || total_changes()) FROM pragma_data_version");
  }

  get path(): string {
    return homePath(this.folder, "store");
  }
}

/** A home's store, with a field for each group of queries. Opening it creates it, private to the user, or upgrades it. */
export class Store extends StoreFile {
  readonly copies: Copies = new Copies(this.db, this);
  readonly cursors = new Cursors(this.db);
  readonly episodes = new Episodes(this.db);
  readonly sessions = new Sessions(this.db);
  readonly outcomes = new Outcomes(this.db);
  readonly calls = new Calls(this.db);
  readonly observations = new Observations(this.db);
  readonly clusters = new Clusters(this.db);
  readonly grouping = new Grouping(this.db);
  readonly activity = new Activity(this.db);
  readonly intake = new Intake(this.db, this.episodes);
  readonly advice: AdvicePublisher = new AdvicePublisher(this.db, this);
  readonly fixes: Fixes = new Fixes(this.db, () => this.advice.refresh());
  readonly journal = new Journal(this.db);
  readonly ledger: LedgerIndex = new LedgerIndex(this.db, () => this.copies.update());
  readonly forgotten = new Forgotten(this.db);
  readonly eraser = new Eraser(this.db);
  readonly redactions = new Redactions(this.db);
  readonly imports = new Imports(this.db);
  readonly runs = new StoredRuns(this.db);
  readonly trials = new StoredTrials(this.db);
  readonly field = new StoredFieldTrials(this.db);
  readonly learning = new StoredLearning(this.db);

  /** A quick test of whether an old file has been put in the store's place. The seal is read first, since it is written last. */
  get isOlderThanSeal(): boolean {
    const sealed = asNumber(parseObject(readSmallText(homePath(this.folder, "ledgerSeal")) ?? "")?.seq) ?? 0;
    return sealed > (this.ledger.last()?.seq ?? 0);
  }

  close(): void {
    try {
      this.copies.update();
    } finally {
      this.db.close();
    }
  }
}

function readInode(path: string): bigint | undefined {
  return statSync(path, { bigint: true, throwIfNoEntry: false })?.ino;
}
