import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Store } from "../store/store.js";
import { adviceFolder } from "../system/advice-file.js";
import { readSmallText } from "../system/files.js";

/** Migrates the hook's advice from format 1, by writing it again. */
export function migrateHookFiles(store: Store): void {
  if (!store.isLive) return;
  if (inFirstFormat(adviceFolder(store.home)).length > 0) store.advice.refresh();
}

/** They are not parsed, so that a damaged one holds up no command. `doctor` reports it. */
function inFirstFormat(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".json")) : [];
  return names.map((name) => join(folder, name)).filter((path) => readSmallText(path)?.includes('"format": 1,'));
}
