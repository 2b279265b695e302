import type { Correction } from "./correction.js";
import type { Verdict } from "./evidence.js";
import { isWithin } from "./paths.js";
import type { FailureClass, Signature } from "./signature.js";

export type FixKind = "note" | "guard";

export type Scope = { readonly kind: "project"; readonly root: string } | { readonly kind: "machine" };

export function isInScope(scope: Scope, project: string | null): boolean {
  return scope.kind === "machine" || isWithin(scope.root, project ?? "");
}

/** The folder that a correction's directories are relative to, for a call in `project`. */
export function rootOf(scope: Scope, project: string | null): string | null {
  return scope.kind === "project" ? scope.root : project;
}

/** A recorded command that failed, and where. */
export interface Witness {
  readonly call: string;
  readonly command: string;
  readonly directory: string;
  readonly project: string;
  readonly culprit: number;
}

/** What a fix has to achieve. It is made from the recorded failures alone, before any fix is written. */
export interface Criterion {
  readonly signature: Signature;
  readonly class: FailureClass;
  /** When the failure was first seen in the fix's scope, in milliseconds since 1970. */
  readonly since: number;
  /** Newest first. Empty if no recorded call can be replayed. */
  readonly witnesses: readonly Witness[];
}

/** Lines to add to a file, beside lines that it already has. */
export interface Edit {
  readonly path: string;
  /**
   * Whole lines that must occur exactly once, each as a fingerprint, because the user's file may hold a secret.
   * Empty for a file that was new or empty: the lines then go at its end.
   */
  readonly anchor: readonly string[];
  readonly side: "before" | "after";
  readonly lines: readonly string[];
}

interface FixContent {
  readonly cluster: string;
  readonly scope: Scope;
  /** Hashed into the fix's id, so that neither can change under the other. */
  readonly criterion: Criterion;
  /** `recoveries`: derived from what worked. `stock`: general advice for a client's error, unproven. */
  readonly source: "recoveries" | "stock";
  /** What the agent is told. */
  readonly advice: string;
}

/** Advice in a file that the agent loads. */
export interface NoteContent extends FixContent {
  readonly kind: "note";
  /** The clients that it reaches. The first is the one that it was written for. */
  readonly agents: readonly [string, ...string[]];
  readonly correction: Correction | null;
  readonly edit: Edit;
}

/** A rule by which our hook stops a call and gives the advice. */
export interface GuardContent extends FixContent {
  readonly kind: "guard";
  readonly correction: Correction;
}

/** Never changes: `id` is a hash of the rest. */
export type Fix = (NoteContent | GuardContent) & { readonly id: string };

/**
 * `queued` waits for a person. `blocked`: the gate refused it when last asked. `superseded`: a newer fix for the same
 * cluster, kind and place took over its turn in the queue.
 */
export type FixState = "proposed" | "queued" | "blocked" | "superseded" | "applied" | "undone";

export type StoredFix = Fix & {
  readonly state: FixState;
  /** When it entered that state, as an ISO date. */
  readonly changedAt: string;
  /** Of its latest evidence. */
  readonly verdict: Verdict | null;
};
