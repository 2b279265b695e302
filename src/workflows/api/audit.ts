import { type DsseEnvelope, exportLedger, type LedgerKey, ledgerKey } from "../../fix/attest/export.js";
import {
  type LedgerExpectations,
  type LedgerVerification,
  type Resealing,
  reseal,
  verifyLedger,
} from "../../fix/attest/verify.js";
import { type Trace, trace } from "../../fix/attest/why.js";
import { Section } from "./section.js";

/** The signed record of every decision. */
export class Audit extends Section {
  /** Tampering is a result, not an error. */
  verify(expected: LedgerExpectations = {}): LedgerVerification {
    return verifyLedger(this.access.unclustered().store, expected);
  }

  /** One in-toto Statement for each entry, oldest first. Throws `conflict` if the ledger does not verify. */
  export(): DsseEnvelope[] {
    return exportLedger(this.access.unclustered().store);
  }

  /** The public key, by which others can check an export. */
  key(): LedgerKey {
    return ledgerKey(this.access.unclustered().store);
  }

  /** Accepts a lost or changed key, or a seal that no longer fits, and records that. It mends no damaged entry. */
  reseal(): Resealing {
    return reseal(this.access.unclustered());
  }

  /**
   * Traces a fix back to its failures. A cluster's id, as in a note's marker, leads to the fix that was applied for it:
   * of several, to the one that holds in `folder`.
   */
  why(fix: string, { folder = process.cwd() }: { readonly folder?: string } = {}): Trace {
    const { store } = this.access.context();
    return trace(store, fix, folder);
  }
}
