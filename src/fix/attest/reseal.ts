import { FlywheelError } from "../../core/model/errors.js";
import type { Context } from "../../platform/context.js";
import { ON_NO_FIX } from "./decisions.js";
import { signingKey, writeSeal } from "./key.js";
import { flushLedger, recordDecision } from "./ledger.js";
import { type LedgerProblem, type LedgerVerification, verifyLedger } from "./verify.js";

export interface Resealing {
  /** What the person accepted. Empty if nothing was wrong, and then nothing was done. */
  readonly accepted: readonly LedgerProblem[];
  readonly verification: LedgerVerification;
}

/** Seals the ledger as it stands, after a lost key or a restored backup, and records in it that a person did so. */
export function reseal({ store, now }: Context): Resealing {
  const accepted = store.transaction(() => {
    const { problems } = verifyLedger(store);
    const damage = problems.find(({ kind }) => kind === "entries");
    if (damage) {
      const message = `Resealing cannot mend line ${damage.line} of the ledger: ${damage.message}.`;
      throw new FlywheelError("conflict", message, "Restore the ledger from a backup first.");
    }
    const broken = problems.filter(({ kind }) => kind === "seal");
    if (broken.length === 0) return broken;
    recordDecision(store, { event: "resealed", subject: "ledger", ...ON_NO_FIX, decidedBy: "person" }, now());
    return broken;
  });
  // Only once the entry is committed, so that no seal is ever replaced without a record of it.
  if (accepted.length > 0) store.transaction(() => writeSeal(store, signingKey(store)));
  flushLedger(store);
  return { accepted, verification: verifyLedger(store) };
}
