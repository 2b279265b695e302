import { basename, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { isGuard } from "../../core/model/change.js";
import { hashBytes } from "../../core/model/hash.js";
import type { Context } from "../../platform/context.js";
import { homePath } from "../../platform/home/layout.js";
import { namesIn, readSmallText } from "../../platform/system/files.js";
import { decisionOnHome, flushLedger, recordDecision } from "../attest/ledger.js";
import { guardTextOf } from "../kinds/guard.js";

/** Migrates the hook's guards and advice from format 1, by writing them again from their fixes. */
export function migrateHookFiles(context: Context): void {
  const { store } = context;
  if (!store.isLive) return;
  if (inFirstFormat(homePath(store.home, "advice")).length > 0) store.advice.refresh();
  if (outdatedGuards(context).length === 0) return;
  store.exclusively(() => {
    // Asked again under the lock: another process may have got here first.
    const guards = outdatedGuards(context);
    if (guards.length === 0) return;
    // The ledger holds each guard's hash, so it must learn the new ones before the files change.
    const replaced = guards.map(({ before, after }) => ({ before: hashBytes(before), after: hashBytes(after) }));
    recordDecision(store, { ...decisionOnHome("migrated", "store", "gate"), replaced }, context.now());
    flushLedger(store);
    for (const { path, after } of guards) writeFileAtomic.sync(path, after);
  });
}

function outdatedGuards({ store }: Context): { path: string; before: string; after: string }[] {
  return inFirstFormat(homePath(store.home, "guards")).flatMap(({ path, text }) => {
    const fix = store.fixes.find(basename(path, ".json"));
    return fix && isGuard(fix) ? { path, before: text, after: guardTextOf(fix) } : [];
  });
}

/** The folder's files in format 1. They are not parsed, so that a damaged one holds up no command. `doctor` reports it. */
function inFirstFormat(folder: string): { path: string; text: string }[] {
  return namesIn(folder).flatMap((name) => {
    const path = join(folder, name);
    const text = name.endsWith(".json") ? readSmallText(path) : null;
    return text?.includes('"format": 1,') ? { path, text } : [];
  });
}
