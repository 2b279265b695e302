export type Ruling = "allow" | "needs_approval" | "block";

export interface Objection {
  /** A stable name, such as `anchor_repeated`. */
  readonly code: string;
  readonly ruling: Exclude<Ruling, "allow">;
  readonly message: string;
}

/** The gate's answer. A person can overrule `needs_approval`; nothing overrules `block`. */
export interface GateDecision {
  readonly ruling: Ruling;
  readonly objections: readonly Objection[];
}

/** One decision, as the ledger keeps it: ids and hashes, never text from a transcript. */
export interface Decision {
  readonly event: "applied" | "undone" | "queued" | "blocked" | "hook_installed" | "hook_removed";
  /** A fix's id, or `hook:` and a client's name. */
  readonly subject: string;
  readonly cluster: string | null;
  /** Hashes of the whole fix, of its criterion, and of the diff that was decided on. */
  readonly fix: string | null;
  readonly criterion: string | null;
  readonly diff: string | null;
  readonly evidence: readonly {
    readonly id: string;
    readonly method: string;
    readonly verdict: string;
    readonly hash: string;
  }[];
  readonly gate: { readonly ruling: Ruling; readonly objections: readonly string[] } | null;
  readonly decidedBy: "person" | "gate";
  /** Hashes of the written file's content, null for "no such file". Null as a whole if nothing was written. */
  readonly file: { readonly before: string | null; readonly after: string | null } | null;
}

export interface LedgerEntry extends Decision {
  readonly format: 1;
  readonly seq: number;
  readonly at: string;
  /** The hash of the entry before, or null for the first. */
  readonly prev: string | null;
  /** The hash of every other field. */
  readonly hash: string;
}
