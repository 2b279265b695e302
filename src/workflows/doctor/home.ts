import { existsSync, statSync } from "node:fs";
import { sum } from "../../core/model/collections.js";
import { foldersAround } from "../../core/model/paths.js";
import { count } from "../../core/model/text.js";
import { findOutdatedStore, ledgerFiles } from "../../fix/attest/ledger.js";
import { verifyLedger } from "../../fix/attest/verify.js";
import { loadConfig } from "../../platform/config/config.js";
import { homePath } from "../../platform/home/layout.js";
import { copyStoreFiles } from "../../platform/store/recovery/clone.js";
import { listCopies } from "../../platform/store/recovery/copies.js";
import { findDamageIn } from "../../platform/store/recovery/damage.js";
import { Store } from "../../platform/store/store.js";
import { EVERYTHING } from "../../platform/store/tables/selection.js";
import { isWritable, obstacleAt } from "../../platform/system/files.js";
import { type CheckResult, failed, off, ok, resultFromError, warning } from "./check.js";

const READABLE_BY_OTHERS = 0o044;

/** Opens a copy of the store, since opening the store itself would upgrade it and finish its writes. Throws for damage. */
export function openCopy(home: string, scratch: string): Store {
  copyStoreFiles(home, scratch, ledgerFiles({ folder: home }));
  const damage = existsSync(homePath(scratch, "store"))
    ? findDamageIn(homePath(scratch, "store"), homePath(home, "store"))
    : null;
  if (damage) throw damage;
  return new Store(home, scratch);
}

export function examineStore(copy: Store): CheckResult {
  const path = homePath(copy.home, "store");
  const obstacle = obstacleAt(path);
  if (obstacle) return failed(`There can be no store at ${path}: ${obstacle}.`, "Set FLYWHEEL_HOME to a folder.");
  const readOnly = foldersAround(path)
    .filter(existsSync)
    .slice(0, existsSync(path) ? 2 : 1)
    .find((each) => !isWritable(each));
  const makeWritable = "Make it writable, or set FLYWHEEL_HOME to another folder.";
  if (!existsSync(path)) {
    if (readOnly) return failed(`There can be no store at ${path}: ${readOnly} is read-only.`, makeWritable);
    return off(`There is none yet at ${path}.`, "Run `flywheel` to harvest.");
  }
  const behind = findOutdatedStore(copy);
  if (behind) return resultFromError(behind);
  if (readOnly) return warning(`${readOnly} is read-only, so only the commands that read will work.`, makeWritable);
  if (process.platform !== "win32" && [path, copy.home].every((each) => statSync(each).mode & READABLE_BY_OTHERS))
    return warning(`Other users can read ${path}.`, `Give ${copy.home} mode 700.`);
  if (copy.journal.unfinished().length > 0)
    return warning("A write to one of your files was interrupted.", "Run `flywheel status`, which settles it.");
  const tallies = copy.calls.tally(EVERYTHING);
  const [sessions, calls] = [sum(tallies, (each) => each.sessions), sum(tallies, (each) => each.calls)];
  const copies = count(listCopies(copy.home).length, "copy", "copies");
  return ok(
    `${path} is sound, and holds ${count(sessions, "session")} with ${count(calls, "call")}. It has ${copies}.`,
  );
}

export function examineLedger(copy: Store): CheckResult {
  const { entries, problems } = verifyLedger(copy);
  if (!problems[0]) return ok(`It verifies, with ${count(entries, "entry", "entries")}.`);
  const detail = `It does not verify: ${problems[0].message.replaceAll(copy.folder, copy.home)}.`;
  return failed(detail, "Run `flywheel ledger verify` for each problem and its cure.");
}

export function examineConfig(home: string): CheckResult {
  const path = homePath(home, "config");
  const { loss } = loadConfig(home);
  if (loss) return warning(loss.message, loss.remedy);
  return ok(existsSync(path) ? `${path} is valid.` : `There is no ${path}, so the defaults hold.`);
}
