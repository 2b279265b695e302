import { mkdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { wordSet } from "../../../core/model/collections.js";
import { FlywheelError, messageOf, systemCodeOf } from "../../../core/model/errors.js";
import { DAY_MS } from "../../../core/model/periods.js";
import type { Rewrite } from "../../../core/redact/stored.js";
import { homePath } from "../../home/layout.js";
import { withHomeLock } from "../../home/lock.js";
import { namesIn } from "../../system/files.js";
import { warn } from "../../system/warn.js";
import { DamagedStoreError, Database, explainDamage, inMemory, isSqliteError } from "../database.js";
import { rewriteStore } from "../tables/redactions.js";
import { cloneAttached, DRAFT, saveAs } from "./clone.js";
import { requireSound } from "./damage.js";

/** Copying or checking a store of this size takes a few hundredths of a second. */
export const SMALL_STORE_BYTES = 8 * 1024 * 1024;
/** Growth by this factor calls for a copy within the day. All such copies together cost five times the last one. */
const GROWTH = 1.25;
const KEPT = { whole: 3, decisions: 2, migration: 1 };
const NAME = /^(\d+)-(whole|decisions|migration)\.db$/;

/** The large tables, which a `decisions` copy leaves to the last whole one. */
export const RECORD_TABLES: ReadonlySet<string> = wordSet(
  "episodes replies calls observations captures signature_keys cursors verifier_checks " +
    "imported_episodes imported_records runs run_parts findings",
);

export interface Copy {
  readonly path: string;
  /** Counts up, whatever the clock does. */
  readonly number: number;
  readonly kind: keyof typeof KEPT;
  readonly takenAt: number;
}

/** Enough of a store to tell whether it holds anything that a copy lacks. */
interface Stamp {
  readonly calls: number;
  readonly records: string;
  readonly decisions: string;
}

/** Its `decisions` cover the ledger, and all else that a person said or paid for. An empty store gives only zeros. */
const STAMP = `SELECT (SELECT count(*) FROM calls) AS calls,
  json_array((SELECT count(*) FROM calls), (SELECT count(*) FROM episodes), (SELECT count(*) FROM captures),
    (SELECT total(size) + total(label_version) FROM cursors), (SELECT count(*) FROM imported_records),
    (SELECT count(*) FROM runs), (SELECT total(length(content)) FROM field_enrolments)) AS records,
  json_array((SELECT count(*) FROM ledger), (SELECT count(*) FROM fixes), (SELECT count(*) FROM evidence),
    (SELECT count(*) FROM forgotten), (SELECT count(*) FROM lesson_replies), (SELECT count(ending) FROM field_trials),
    (SELECT total(length(content)) FROM trials), (SELECT coalesce(group_concat(id), 0) FROM clusters WHERE ignored),
    (SELECT coalesce(group_concat(episode || source || label), 0) FROM gold_labels)) AS decisions`;

interface StoreState {
  readonly home: string;
  readonly isLive: boolean;
  readonly isReplaced: boolean;
  readonly isOlderThanSeal: boolean;
}

/** Keeps a few recent copies of the store, for `doctor --repair`. */
export class Copies {
  /** How many rows this connection had changed when the copies were last brought up to date. */
  private changesSeen = 0;

  constructor(
    private readonly db: Database,
    private readonly store: StoreState,
  ) {}

  /** Takes a copy if one is due. Call it outside a transaction. The work before it stands, so a failure is a warning. */
  update(): void {
    const { home, isLive, isReplaced } = this.store;
    if (!isLive || isReplaced) return;
    try {
      const changes = this.db.json<number>("SELECT json_quote(total_changes())");
      if (changes === this.changesSeen && !isOld(listCopies(home).find(isWhole))) return;
      this.changesSeen = changes;
      if (this.due()) withHomeLock(home, () => this.takeIfDue());
    } catch (error) {
      if (error instanceof FlywheelError) warn(`${error.message} ${error.remedy}`);
      else if (systemCodeOf(error))
        warn(`Cannot keep a copy of the store in ${homePath(home, "copies")}: ${messageOf(error)}.`);
      else throw error;
    }
  }

  /** Deletes every copy, since they hold what has been forgotten. */
  discardAll(): void {
    const { home } = this.store;
    const folder = homePath(home, "copies");
    for (const name of namesIn(folder).filter((each) => NAME.test(each) || each.startsWith(DRAFT)))
      rmSync(join(folder, name), { recursive: true });
    this.changesSeen = -1;
  }

  /** Asked again under the lock: another process may have just taken one. */
  private takeIfDue(): void {
    const kind = this.due();
    if (!kind) return;
    const { home } = this.store;
    // Copies of an old file that was put in the store's place would push the good ones out.
    if (this.store.isOlderThanSeal)
      warn(`${homePath(home, "store")} is older than the ledger's seal, so it is not copied. Run \`flywheel doctor\`.`);
    else takeCopy(home, kind);
  }

  private due(): "whole" | "decisions" | null {
    const { home } = this.store;
    const copies = listCopies(home).filter(({ kind }) => kind !== "migration");
    const [latest, whole] = [copies[0], copies.find(isWhole)];
    const [last, base] = [readStamp(latest), readStamp(whole)];
    const now = this.db.get<Stamp>(STAMP) as Stamp;
    if (!base) return /[1-9]/.test(now.records + now.decisions) ? "whole" : null;
    const isNew = now.records !== base.records || now.decisions !== base.decisions;
    if (isNew && (isOld(whole) || now.calls > base.calls * GROWTH)) return "whole";
    if (now.decisions === last?.decisions) return null;
    return this.db.size <= SMALL_STORE_BYTES ? "whole" : "decisions";
  }
}

/** Newest first. */
export function listCopies(home: string): Copy[] {
  const copies = namesIn(homePath(home, "copies")).flatMap((name) => {
    const [, number, kind] = NAME.exec(name) ?? [];
    const path = homePath(home, "copies", name);
    const stats = kind ? statSync(path, { throwIfNoEntry: false }) : undefined;
    return stats ? { path, number: Number(number), kind: kind as Copy["kind"], takenAt: stats.mtimeMs } : [];
  });
  return copies.sort((a, b) => b.number - a.number);
}

/** Call it under the home's lock. A copy that cannot be read is as good as none, and is deleted. */
export function redactCopies(home: string, rewrite: Rewrite): void {
  for (const { path } of listCopies(home)) {
    try {
      redactCopy(path, rewrite);
    } catch (error) {
      if (!(error instanceof DamagedStoreError)) throw error;
      rmSync(path);
    }
  }
}

function redactCopy(path: string, rewrite: Rewrite): void {
  const copy = new Database(path, (error) => explainDamage(error, path));
  try {
    copy.transaction(() => rewriteStore(copy, rewrite));
    copy.wipe();
  } finally {
    copy.close();
  }
}

/** Call it under the home's lock. It checks all that it copies, so a damaged store fails before a good copy is dropped. */
export function takeCopy(home: string, kind: Copy["kind"]): void {
  mkdirSync(homePath(home, "copies"), { recursive: true, mode: 0o700 });
  const number = (listCopies(home)[0]?.number ?? 0) + 1;
  const path = homePath(home, "copies", `${String(number).padStart(6, "0")}-${kind}.db`);
  const write = (db: Database): void => {
    const schema = kind === "decisions" ? "main" : "other";
    if (kind === "decisions") cloneAttached(db, rowsWithDecisions);
    requireSound(db, homePath(home, "store"), "quick_check", schema);
    saveAs(db, schema, path);
  };
  inMemory(
    (db) => db.withAttached(homePath(home, "store"), "mode=ro", () => write(db)),
    (error) => explainDamage(error, homePath(home, "store")),
  );
  prune(listCopies(home));
}

function rowsWithDecisions(table: string): string {
  if (table === "episodes") return "id IN (SELECT episode FROM other.gold_labels)";
  return String(!RECORD_TABLES.has(table));
}

/** The latest few of each kind stay, unless they are older than all the whole ones that do. */
function prune(copies: readonly Copy[]): void {
  const seen = { whole: 0, decisions: 0, migration: 0 };
  for (const { path, kind } of copies) {
    if (seen.whole >= KEPT.whole || seen[kind] >= KEPT[kind]) rmSync(path);
    else seen[kind]++;
  }
}

/** Null for a copy that cannot be read, which is as good as none. */
function readStamp(copy: Copy | undefined): Stamp | null {
  if (!copy) return null;
  try {
    return inMemory((db) => db.withAttached(copy.path, "mode=ro&immutable=1", () => db.get<Stamp>(STAMP) ?? null));
  } catch (error) {
    if (isSqliteError(error)) return null;
    throw error;
  }
}

function isWhole({ kind }: Copy): boolean {
  return kind === "whole";
}

function isOld(copy: Copy | undefined): boolean {
  return copy === undefined || Math.abs(Date.now() - copy.takenAt) >= DAY_MS;
}
