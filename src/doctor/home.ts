import { accessSync, constants, copyFileSync, existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { ledgerFiles } from "../attest/ledger.js";
import { verifyLedger } from "../attest/verify.js";
import { CONFIG_FILE, readConfig } from "../config/config.js";
import { sum } from "../model/collections.js";
import { FlywheelError, systemCodeOf } from "../model/errors.js";
import { foldersAround } from "../model/paths.js";
import { count } from "../model/text.js";
import { EVERYTHING } from "../store/selection.js";
import { damageIn } from "../store/soundness.js";
import { copyStore, Store } from "../store/store.js";
import { obstacleAt } from "../system/files.js";
import { type Finding, failed, off, ok, warning } from "./check.js";

const READABLE_BY_OTHERS = 0o044;
const RESTORE =
  "Restore it from a backup, or move it away and harvest again, which keeps only what the transcripts still hold.";

/** Opening a store migrates it and settles interrupted writes, so only a copy is opened. */
export function openCopy(home: string, scratch: string): Store {
  copyStore(home, scratch);
  const store = openNaming(home, scratch);
  for (const copy of ledgerFiles(store)) {
    const original = join(home, basename(copy));
    if (existsSync(original)) copyFileSync(original, copy);
  }
  return store;
}

function openNaming(home: string, scratch: string): Store {
  try {
    return new Store(home, scratch);
  } catch (error) {
    if (!(error instanceof FlywheelError)) throw error;
    throw new FlywheelError(error.code, error.message.replaceAll(scratch, home), remedyFor(error), { cause: error });
  }
}

/** Giving up the store loses what the transcripts no longer hold, so that is advised only for a damaged one. */
export function remedyFor({ cause, remedy }: FlywheelError): string {
  const code = systemCodeOf(cause) ?? "";
  if (/^SQLITE_(?:NOTADB|CORRUPT)/.test(code)) return RESTORE;
  return code.endsWith("MODULE_NOT_FOUND") ? "The store is not at fault. Install Flywheel again." : remedy;
}

export function examineStore(copy: Store): Finding {
  const path = join(copy.home, basename(copy.path));
  const obstacle = obstacleAt(path);
  if (obstacle) return failed(`There can be no store at ${path}: ${obstacle}.`, "Set FLYWHEEL_HOME to a folder.");
  for (const each of foldersAround(path)
    .filter(existsSync)
    .slice(0, existsSync(path) ? 2 : 1))
    accessSync(each, constants.W_OK);
  if (!existsSync(path)) return off(`There is none yet at ${path}.`, "Run `flywheel` to harvest.");
  const damage = damageIn(copy.path);
  if (damage !== null)
    return failed(`${path} is damaged: ${damage}`, `If no other Flywheel was writing just now: ${RESTORE}`);
  if (process.platform !== "win32" && [path, copy.home].every((each) => statSync(each).mode & READABLE_BY_OTHERS))
    return warning(`Other users can read ${path}.`, `Give ${copy.home} mode 700.`);
  if (copy.journal.unfinished().length > 0)
    return warning("A write to one of your files was interrupted.", "Run `flywheel status`, which settles it.");
  const tallies = copy.calls.tally(EVERYTHING);
  const [sessions, calls] = [sum(tallies, (each) => each.sessions), sum(tallies, (each) => each.calls)];
  return ok(`${path} is sound, and holds ${count(sessions, "session")} with ${count(calls, "call")}.`);
}

export function examineLedger(copy: Store): Finding {
  const { entries, problems } = verifyLedger(copy);
  if (!problems[0]) return ok(`It verifies, with ${count(entries, "entry", "entries")}.`);
  const detail = `It does not verify: ${problems[0].message.replaceAll(copy.folder, copy.home)}.`;
  return failed(detail, "Run `flywheel ledger verify` for each problem and its cure.");
}

export function examineConfig(home: string): Finding {
  const path = join(home, CONFIG_FILE);
  readConfig(home);
  return ok(existsSync(path) ? `${path} is valid.` : `There is no ${path}, so the defaults hold.`);
}
