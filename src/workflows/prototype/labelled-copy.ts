import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { FlywheelError } from "../../core/model/errors.js";
import { ledgerFiles } from "../../fix/attest/ledger.js";
import type { Context } from "../../platform/context.js";
import { homePath } from "../../platform/home/layout.js";
import { Store } from "../../platform/store/store.js";
import { resolveLinks } from "../../platform/system/files.js";

export interface OutOption {
  /** Another home, with no store yet, to take a labelled copy. This home is then left as it is. */
  readonly out?: string;
}

/** Does the work in place, or on a copy that appears in `out` only once the work has succeeded. */
export async function inPlaceOrCopy<Result>(
  context: Context,
  { out }: OutOption,
  work: (context: Context) => Result | Promise<Result>,
): Promise<Result> {
  const { store } = context;
  if (out === undefined || resolveLinks(resolve(out)) === resolveLinks(store.home)) return work(context);
  const name = basename(store.path);
  const companions = [...ledgerFiles(store), homePath(store.home, "guards")].filter((path) => existsSync(path));
  if ([store.path, ...companions].some((path) => existsSync(join(out, basename(path))))) {
    const remedy = "To label that store, name it with --in too. For a fresh copy, choose a folder with no store.";
    throw new FlywheelError("conflict", `${out} already holds a store, whose labels a copy would replace.`, remedy);
  }

  mkdirSync(out, { recursive: true, mode: 0o700 });
  const draft = mkdtempSync(join(out, ".copy-"));
  try {
    const result = await onCopy(context, draft, work);
    // Without these, the copy's ledger would not verify.
    for (const path of companions) cpSync(path, join(out, basename(path)), { recursive: true });
    for (const file of [`${name}-wal`, name])
      if (existsSync(join(draft, file))) renameSync(join(draft, file), join(out, file));
    return result;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

async function onCopy<Result>(
  context: Context,
  folder: string,
  work: (context: Context) => Result | Promise<Result>,
): Promise<Result> {
  const path = join(folder, basename(context.store.path));
  writeFileSync(path, "", { mode: 0o600 });
  context.store.outcomes.copyStoreInto(path);
  const store = new Store(context.store.home, folder);
  try {
    return await work({ ...context, store });
  } finally {
    store.close();
  }
}
