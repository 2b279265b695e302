import type { Edit } from "../text-edit/editor.js";
import type { Criterion } from "./criterion.js";
import type { Effect, Verdict } from "./evidence.js";
import { contentId } from "./hash.js";
import { isWithin } from "./paths.js";
import type { FixSubject } from "./subject.js";

/** Filled in by `fix/kinds/list.ts`, so that the list of kinds is the one place that names them all. */
// biome-ignore lint/suspicious/noEmptyInterface: it is augmented.
export interface KindTypes {}

export type FixKind = Content["kind"];

/** What a writer or a person supplies. It has no place for a test or a criterion. */
export type Draft = KindTypes["listed"]["draft"];

export type Scope = { readonly kind: "project"; readonly root: string } | { readonly kind: "machine" };

export function isInScope(scope: Scope, project: string | null): boolean {
  return scope.kind === "machine" || isWithin(scope.root, project ?? "");
}

/** The folder that a correction's directories are relative to, for a call in `project`. */
export function rootOf(scope: Scope, project: string | null): string | null {
  return scope.kind === "project" ? scope.root : project;
}

export interface Author {
  /** `claude`, `codex`, `gemini`, `command`, `echo`, `anthropic`, `openai` or `person`. */
  readonly writer: string;
  readonly model: string | null;
  /** The hash of the brief that it answered. */
  readonly brief: string | null;
}

/** What every fix has, beside its kind and what it changes. */
export interface FixContent {
  /** The id of its subject: a cluster, a lesson or one of the user's rules. */
  readonly cluster: string;
  readonly scope: Scope;
  /** Hashed into the fix's id, so that neither can change under the other. */
  readonly criterion: Criterion;
  /**
   * `recoveries`: derived from what worked. `stock`: general advice for a client's error, unproven. `model` and `person`
   * wrote a draft. A `placeholder` stands in for a model's draft, and fixes nothing.
   */
  readonly source: "recoveries" | "stock" | "model" | "placeholder" | "person";
  /** What the agent is told. For a skill, its description; for an environment fix, what it does. */
  readonly advice: string;
  /** Absent from a fix that Flywheel derived. */
  readonly author?: Author;
  /** The fix that this one is an edit of. */
  readonly replaces?: string;
}

export type Content<Kind = string> = Extract<KindTypes["listed"]["content"], { readonly kind: Kind }>;

/** Never changes: `id` is a hash of the rest. */
export type Fix = Content & { readonly id: string };

/**
 * `queued` waits for a person. `blocked`: the gate refused it when last asked. `superseded`: a newer fix for the same
 * cluster, kind and place took over its turn in the queue. `rejected`: a person turned it down.
 */
export type FixState = "proposed" | "queued" | "blocked" | "superseded" | "applied" | "undone" | "rejected";

export type StoredFix = Fix & {
  readonly subject: FixSubject;
  readonly state: FixState;
  /** When it entered that state, as an ISO date. */
  readonly changedAt: string;
  /** Of its latest proof: `advice`, `backtest` or `replay`. */
  readonly verdict: Verdict | null;
  /** Of its latest trial or field trial that was decided. */
  readonly effect: Effect | null;
  /** Why a person rejected it, if they said. */
  readonly rejection?: string;
  /** Of a note or a skill that was reworded in its file: what landed, and what its evidence is on. `advice` is what it says now. */
  readonly original?: { readonly advice: string; readonly edit: Edit };
};

/** The fix as it was made and hashed. */
export function withoutState(stored: StoredFix): Fix {
  const { subject, state, changedAt, verdict, effect, rejection, original, ...fix } = stored;
  return { ...fix, ...original } as Fix;
}

export function withId<Own extends Content>(content: Own): Own & { readonly id: string } {
  return { id: contentId("fx", content), ...content };
}
