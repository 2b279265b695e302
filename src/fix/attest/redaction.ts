/** Taking a secret out of a fix, its evidence or its guard changes a hash that the ledger holds. So that is recorded too. */

import type { LedgerEntry } from "../../core/model/decision.js";
import { hashValue } from "../../core/model/hash.js";
import type { Context } from "../../platform/context.js";
import type { Store } from "../../platform/store/store.js";
import { hashOfFix, ON_NO_FIX, recordDecision } from "./ledger.js";

/** Hashes, by the id or the path of what was hashed. */
export type Hashes = ReadonlyMap<string, string>;

export function attestedHashes({ fixes }: Store): Hashes {
  return new Map(
    fixes
      .list()
      .flatMap((fix): [string, string][] => [
        [fix.id, hashOfFix(fix)],
        ...fixes.evidence(fix.id).map((each): [string, string] => [each.id, hashValue(each)]),
      ]),
  );
}

/** Records each hash that changed. `was` must hash the content as found, so that what was tampered with still fails. */
export function recordRedaction({ store, now }: Context, was: Hashes, is: Hashes): void {
  const replaced = [...was].flatMap(([name, before]) => {
    const after = is.get(name) ?? before;
    return after === before ? [] : { before, after };
  });
  if (replaced.length > 0)
    recordDecision(store, { event: "redacted", subject: "store", ...ON_NO_FIX, replaced, decidedBy: "gate" }, now());
}

/** Maps an attested hash to itself and each hash that has since replaced it. `entries` are oldest first. */
export function traceReplacements(entries: readonly LedgerEntry[]): (attested: string) => string[] {
  const replacements = entries.flatMap(({ replaced }) => replaced ?? []);
  return (attested) => {
    const hashes = [attested];
    for (const { before, after } of replacements) if (hashes.includes(before)) hashes.push(after);
    return hashes;
  };
}
