import type { Check, Task } from "../../core/model/run.js";

export const PARTS = ["train", "validation", "test"] as const;

/** Lessons are written from `train` and chosen on `validation`. `test` is sealed: it is scored, and decides nothing. */
export type Part = (typeof PARTS)[number];

export interface SuiteTask extends Task {
  readonly check: Check;
  readonly part: Part;
  /** For people, and for choosing tasks. Failures are never grouped by them. */
  readonly tags: readonly string[];
}

export interface Suite {
  readonly name: string;
  /** Changes with any prompt, fixture, check, script or part, and not with where the suite lies. */
  readonly hash: string;
  readonly tasks: readonly SuiteTask[];
}

export const SUITE_LIMITS = {
  tasks: 5_000,
  /** How far below the suite's folder a file of tasks is looked for. */
  depth: 3,
  promptCharacters: 20_000,
  /** A task's hidden files, and the fixture that it writes inline, are each held to these. */
  files: 200,
  characters: 250_000,
} as const;
