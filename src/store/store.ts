import { closeSync, copyFileSync, existsSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { FlywheelError, messageOf, systemCodeOf } from "../model/errors.js";
import { Activity } from "./activity.js";
import { PublishedAdvice } from "./advice.js";
import { AtlasQueries } from "./atlas.js";
import { Calls } from "./calls.js";
import { Clusters } from "./clusters.js";
import { Cursors } from "./cursors.js";
import { Database } from "./database.js";
import { Episodes } from "./episodes.js";
import { Eraser } from "./eraser.js";
import { StoredFieldTrials } from "./field.js";
import { Fixes } from "./fixes.js";
import { Forgotten } from "./forgotten.js";
import { Grouping } from "./grouping.js";
import { Imports } from "./imports.js";
import { Intake } from "./intake.js";
import { Journal } from "./journal.js";
import { StoredLearning } from "./learning.js";
import { LedgerIndex } from "./ledger-index.js";
import { Outcomes } from "./outcomes.js";
import { StoredRuns } from "./runs.js";
import { migrate } from "./schema.js";
import { Sessions } from "./sessions.js";
import { StoredTrials } from "./trials.js";

const STORE_FILE = "flywheel.db";

/** The one SQLite file in a Flywheel home. Opening it creates it, private to the user, and migrates it. */
export class Store {
  readonly cursors: Cursors;
  readonly episodes: Episodes;
  readonly sessions: Sessions;
  readonly outcomes: Outcomes;
  readonly calls: Calls;
  readonly clusters: Clusters;
  readonly grouping: Grouping;
  readonly activity: Activity;
  readonly intake: Intake;
  readonly fixes: Fixes;
  readonly journal: Journal;
  readonly ledger: LedgerIndex;
  readonly forgotten: Forgotten;
  readonly eraser: Eraser;
  readonly imports: Imports;
  readonly runs: StoredRuns;
  readonly trials: StoredTrials;
  readonly field: StoredFieldTrials;
  readonly learning: StoredLearning;
  readonly atlas: AtlasQueries;
  readonly advice: PublishedAdvice;
  private readonly db: Database;

  /** `folder` holds the store and its ledger. It differs from the home only for a dry run's copy. */
  constructor(
    readonly home: string,
    readonly folder = home,
  ) {
    this.db = openDatabase(folder);
    this.cursors = new Cursors(this.db);
    this.episodes = new Episodes(this.db);
    this.sessions = new Sessions(this.db);
    this.outcomes = new Outcomes(this.db);
    this.calls = new Calls(this.db);
    this.clusters = new Clusters(this.db);
    this.grouping = new Grouping(this.db);
    this.activity = new Activity(this.db);
    this.intake = new Intake(this.db, this.episodes);
    this.advice = new PublishedAdvice(this.db, this);
    this.fixes = new Fixes(this.db, () => this.advice.refresh());
    this.journal = new Journal(this.db);
    this.ledger = new LedgerIndex(this.db);
    this.forgotten = new Forgotten(this.db);
    this.eraser = new Eraser(this.db);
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
    return this.db.transaction(work, "ROLLBACK");
  }

  get path(): string {
    return join(this.folder, STORE_FILE);
  }

  close(): void {
    this.db.close();
  }
}

/** Copies a home's store, if it has one, without opening it: even a reader leaves marks beside a SQLite file. */
export function copyStore(home: string, destination: string): void {
  for (const name of [STORE_FILE, `${STORE_FILE}-wal`]) {
    if (existsSync(join(home, name))) copyFileSync(join(home, name), join(destination, name));
  }
}

function openDatabase(home: string): Database {
  const path = join(home, STORE_FILE);
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    // SQLite gives its side files the mode of this one. Closing a file drops this process's locks on it, hence the test.
    if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
    const db = new Database(path);
    migrate(db, path);
    useWriteAheadLog(db);
    return db;
  } catch (error) {
    if (error instanceof FlywheelError) throw error;
    throw new FlywheelError(
      "store_unusable",
      `Cannot open the store at ${path}: ${messageOf(error)}.`,
      "Check that the folder is yours, writable and not full, or set FLYWHEEL_HOME to another one.",
      { cause: error },
    );
  }
}

/** SQLite does not wait its turn to switch modes, so two first runs can collide here. The mode is kept in the file. */
function useWriteAheadLog(db: Database, attemptsLeft = 100): void {
  try {
    db.exec("PRAGMA journal_mode = WAL");
  } catch (error) {
    if (systemCodeOf(error) !== "SQLITE_BUSY" || attemptsLeft === 0) throw error;
    // An empty transaction does wait, until the other process has finished its write.
    db.transaction(() => undefined);
    useWriteAheadLog(db, attemptsLeft - 1);
  }
}
