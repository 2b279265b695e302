import { FlywheelError } from "../../core/model/errors.js";
import type { StoredFix } from "../../core/model/fix.js";
import type { Store } from "../../platform/store/store.js";

export interface QueueOptions {
  /** Also the fixes that were only proposed, and those that the gate blocked. */
  readonly all?: boolean;
}

/** The queue, longest waiting first, without the fixes of ignored clusters. */
export function waitingFixes(store: Store, { all = false }: QueueOptions): StoredFix[] {
  const ignored = store.fixes.ignored();
  return store.fixes
    .list()
    .filter((fix) => (all ? isWaiting(fix) : fix.state === "queued"))
    .filter(({ id }) => !ignored.has(id))
    .reverse();
}

export function isWaiting({ state }: StoredFix): boolean {
  return state === "queued" || state === "proposed" || state === "blocked";
}

/** Call it under the lock: another process may have decided on it while a person was reading. */
export function currentFix(store: Store, id: string): StoredFix {
  const fix = store.fixes.find(id);
  if (fix) return fix;
  throw new FlywheelError("not_found", `${id} has been forgotten.`, "Run `flywheel fixes` to list the others.");
}

export function refuseIfApplied({ id, state }: StoredFix): void {
  if (state === "applied")
    throw new FlywheelError("conflict", `${id} is applied.`, `Take it out first, with \`flywheel undo ${id}\`.`);
}
