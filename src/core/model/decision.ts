import type { Author } from "./fix.js";

export type Ruling = "allow" | "needs_approval" | "block";

export interface Objection {
  /** A stable name, such as `anchor_repeated`. */
  readonly code: string;
  readonly ruling: Exclude<Ruling, "allow">;
  readonly message: string;
}

export function block(code: string, message: string): Objection {
  return { code, ruling: "block", message };
}

export function approval(code: string, message: string): Objection {
  return { code, ruling: "needs_approval", message };
}

/** The gate's answer. A person can overrule `needs_approval`; nothing overrules `block`. */
export interface GateDecision {
  readonly ruling: Ruling;
  readonly objections: readonly Objection[];
}

/** One decision, as the ledger keeps it: ids and hashes, never text from a transcript. */
export interface Decision {
  readonly event:
    | "applied"
    | "approved"
    | "undone"
    | "queued"
    | "blocked"
    | "edited"
    | "rejected"
    | "reopened"
    | "field_started"
    | "lost"
    | "retired"
    | "schedule_installed"
    | "schedule_removed"
    | "hook_installed"
    | "hook_removed"
    | "redacted"
    | "migrated"
    | "resealed";
  /** A fix's id, `hook:` and a client's name, `schedule:` and a scheduler's, `store` or `ledger`. */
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
  /** Only for `redacted` and `migrated`: the hashes of each fix, piece of evidence or guard file that an upgrade changed. */
  readonly replaced?: readonly { readonly before: string; readonly after: string }[];
}

/** Who stands behind a decision, and which earlier ones it follows from. */
export interface Provenance {
  /** Who wrote the fix: `flywheel` if it was derived. Null if the subject is no fix. */
  readonly writer: Author | null;
  /** Who took the decision: `gate`, or `user:` and a login name. */
  readonly approver: string;
  /** The hashes of the last entry on this subject, or else on the fix that it is an edit of, and of any it revokes. */
  readonly parents: readonly string[];
  /** The hash of the entry that an undo takes back. */
  readonly revokes: string | null;
}

/** One line of the ledger: a decision, linked to the one before and signed. */
export interface LedgerEntry extends Decision, Provenance {
  readonly format: 2;
  readonly seq: number;
  readonly at: string;
  /** The signer's Ed25519 public key, in hex. */
  readonly key: string;
  /** The hash of the entry before, or null for the first. */
  readonly prev: string | null;
  /** The hash of every other field but the signature. */
  readonly hash: string;
  /** Over `hash`, in hex. */
  readonly signature: string;
}
