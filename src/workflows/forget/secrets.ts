import { lstatSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { hashBytes, hashValue } from "../../core/model/hash.js";
import { type Rewrite, redactorOf, rewriteJson } from "../../core/redact/stored.js";
import { decisionOnHome, flushLedger, hashOfFix, recordDecision } from "../../fix/attest/ledger.js";
import type { Context } from "../../platform/context.js";
import { findAtlasFiles } from "../../platform/home/atlas-file.js";
import { homePath, pathsWhere } from "../../platform/home/layout.js";
import { redactCopies } from "../../platform/store/recovery/copies.js";
import type { Store } from "../../platform/store/store.js";
import { namesIn } from "../../platform/system/files.js";
import { removeFolder } from "../../platform/system/scratch.js";

/**
 * Takes out of the whole home the secrets that an earlier release stored. The store comes last: until it is committed
 * it still says what the secrets are, so a run that is cut short can be made again.
 */
export function removeMissedSecrets(context: Context): void {
  const { store } = context;
  if (!store.isLive || !store.redactions.isDue) return;
  store.exclusively(() => {
    // Asked again under the lock: another process may have got here first.
    if (!store.redactions.isDue) return;
    const { isAnyFound, echoed } = store.redactions.missedSecrets();
    const rewrite = redactorOf(echoed);
    redactFiles(context, rewrite);
    if (isAnyFound) {
      redactCopies(store.home, rewrite);
      blankOut(listFilesUnder(homePath(store.home, "damaged")), echoed);
      removeDerivedFiles(store.home, echoed);
    }
    store.transaction(() => {
      const before = attestedHashes(store);
      store.redactions.rewrite(rewrite);
      recordRedaction(context, before, attestedHashes(store));
      if (isAnyFound) store.advice.refresh();
    });
    flushLedger(store);
    store.redactions.finish();
  });
}

function redactFiles(context: Context, rewrite: Rewrite): void {
  const { home } = context.store;
  const log = homePath(home, "tickLog");
  const paths = [...pathsWhere(home, ({ isQuotingJson }) => isQuotingJson), log].flatMap((path) =>
    listFilesUnder(path),
  );
  const changes = paths.flatMap((path) => {
    const before = readFileSync(path, "utf8");
    const after = path === log ? rewrite(before, "output") : rewriteJson(before, rewrite);
    return after === before ? [] : { path, before, after };
  });
  const guards = changes.filter(({ path }) => path.startsWith(homePath(home, "guards")));
  const hashes = (side: "before" | "after"): Hashes =>
    new Map(guards.map((each) => [each.path, hashBytes(each[side])]));
  recordRedaction(context, hashes("before"), hashes("after"));
  for (const { path, after } of changes) writeFileAtomic.sync(path, after);
}

/** Overwrites secrets in place, so that no offset moves. It is for damaged stores, which cannot be opened. */
function blankOut(paths: readonly string[], secrets: readonly string[]): void {
  for (const path of paths) {
    const content = readFileSync(path);
    for (const secret of secrets) {
      for (let at = content.indexOf(secret); at >= 0; at = content.indexOf(secret, at + 1))
        content.fill("*", at, at + Buffer.byteLength(secret));
    }
    writeFileAtomic.sync(path, content);
  }
}

/** Deletes what can be made again: an atlas by `report` or a tick, and a snapshot by the next run of its suite. */
function removeDerivedFiles(home: string, secrets: readonly string[]): void {
  for (const path of findAtlasFiles(home)) rmSync(path);
  const holdsSecret = (path: string): boolean => {
    const content = readFileSync(path);
    return secrets.some((secret) => content.includes(secret));
  };
  for (const name of namesIn(homePath(home, "snapshots"))) {
    const snapshot = homePath(home, "snapshots", name);
    if (listFilesUnder(snapshot).some(holdsSecret)) removeFolder(snapshot);
  }
}

/** The file at a path, or all the files in a folder there. It follows no link inside it. */
function listFilesUnder(path: string, look = statSync): string[] {
  const stats = look(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return namesIn(path).flatMap((name) => listFilesUnder(join(path, name), lstatSync));
  return stats?.isFile() ? [path] : [];
}

/** Hashes, by the id or the path of what was hashed. */
export type Hashes = ReadonlyMap<string, string>;

function attestedHashes({ fixes }: Store): Hashes {
  return new Map(
    fixes
      .list()
      .flatMap((fix): [string, string][] => [
        [fix.id, hashOfFix(fix)],
        ...fixes.evidence(fix.id).map((each): [string, string] => [each.id, hashValue(each)]),
      ]),
  );
}

/**
 * Taking a secret out of a fix, its evidence or its guard changes a hash that the ledger holds, so each change is
 * recorded. `was` must hash the content as found, so that what was tampered with still fails.
 */
function recordRedaction({ store, now }: Context, was: Hashes, is: Hashes): void {
  const replaced = [...was].flatMap(([name, before]) => {
    const after = is.get(name) ?? before;
    return after === before ? [] : { before, after };
  });
  if (replaced.length > 0) recordDecision(store, { ...decisionOnHome("redacted", "store", "gate"), replaced }, now());
}
