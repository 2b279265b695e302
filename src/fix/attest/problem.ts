/**
 * `entries`: the ledger's lines. `store`: a fix, evidence or guard that they attest. `seal`: the key or the seal, which a
 * person may put right by resealing. `exposed_key`: others can read the key. `expected`: what the caller asked for.
 */
export type LedgerProblemKind = "entries" | "store" | "seal" | "exposed_key" | "expected";

export interface LedgerProblem {
  /** One past the last line for a problem that is in no line. */
  readonly line: number;
  readonly kind: LedgerProblemKind;
  readonly message: string;
}
