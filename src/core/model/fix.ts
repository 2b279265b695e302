import type { Replacement } from "../text-edit/replacement.js";
import type { Correction } from "./correction.js";
import type { Criterion } from "./criterion.js";
import type { Author } from "./draft.js";
import { FlywheelError } from "./errors.js";
import type { Effect, Verdict } from "./evidence.js";
import { isWithin } from "./paths.js";

export type { Criterion, Witness } from "./criterion.js";

export const FIX_KINDS = ["note", "guard", "skill", "environment"] as const;

export type FixKind = (typeof FIX_KINDS)[number];

export function kindNamed(name: string): FixKind {
  const kind = FIX_KINDS.find((each) => each === name);
  if (kind) return kind;
  const message =
    name === "weights"
      ? "The weights layer is unavailable: Flywheel does not train models."
      : `There is no kind of fix named "${name}".`;
  throw new FlywheelError("bad_input", message, `Use one of: ${FIX_KINDS.join(", ")}.`);
}

export type Scope = { readonly kind: "project"; readonly root: string } | { readonly kind: "machine" };

export function isInScope(scope: Scope, project: string | null): boolean {
  return scope.kind === "machine" || isWithin(scope.root, project ?? "");
}

/** The folder that a correction's directories are relative to, for a call in `project`. */
export function rootOf(scope: Scope, project: string | null): string | null {
  return scope.kind === "project" ? scope.root : project;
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

/** An Agent Skill: a new `SKILL.md`, which the client loads when its description fits the task. */
export interface SkillContent extends FixContent {
  readonly kind: "skill";
  readonly agents: readonly [string, ...string[]];
  readonly correction: null;
  readonly edit: Edit;
}

/** A change after which the unchanged command works: an edit to a project file, or a command for the user to run. */
export type EnvironmentContent = FixContent & { readonly kind: "environment"; readonly correction: null } & (
    | { readonly edit: Replacement; readonly setup: null }
    | { readonly edit: null; readonly setup: string }
  );

export type Content = NoteContent | GuardContent | SkillContent | EnvironmentContent;

/** Never changes: `id` is a hash of the rest. */
export type Fix = Content & { readonly id: string };

/**
 * `queued` waits for a person. `blocked`: the gate refused it when last asked. `superseded`: a newer fix for the same
 * cluster, kind and place took over its turn in the queue. `rejected`: a person turned it down.
 */
export type FixState = "proposed" | "queued" | "blocked" | "superseded" | "applied" | "undone" | "rejected";

export type StoredFix = Fix & {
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
  readonly original?: Pick<NoteContent, "advice" | "edit">;
};

export function setupOf(fix: Fix): string | null {
  return fix.kind === "environment" ? fix.setup : null;
}
