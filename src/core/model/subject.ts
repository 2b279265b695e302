import type { Criterion } from "./criterion.js";
import { contentId } from "./hash.js";

/** What a fix answers. Its id is the fix's `cluster`, whatever its kind. */
export type FixSubject = { readonly kind: "cluster" } | RuleSubject | LessonSubject;

/** A rule in one of the user's instruction files. */
export interface RuleSubject {
  readonly kind: "rule";
  readonly path: string;
  /** The fingerprints of its lines, which hold when the rule moves within the file. */
  readonly lines: readonly string[];
}

/** Failed checks of a suite. Graded runs are kept apart from the user's own sessions, so they form no cluster. */
export interface LessonSubject {
  readonly kind: "lesson";
  readonly suite: string;
  /** What the failed checks printed. */
  readonly message: string;
  readonly simulated: boolean;
}

/** The fields by which a fix's id, and so the ledger, is bound to its subject. */
interface SubjectFields {
  readonly cluster: string;
  readonly criterion: Criterion;
}

export function fieldsForRule(rule: RuleSubject, now: number): SubjectFields {
  const signature = { cause: "rule", program: null, subject: rule.path };
  return { cluster: contentId("ru", rule), criterion: { signature, class: "other", since: now, witnesses: [] } };
}

/** The id includes the advice, so that two lessons on one failure each have their own markers in a file. */
export function fieldsForLesson(
  { suite, message, simulated }: LessonSubject,
  advice: string,
  now: number,
): SubjectFields {
  const signature = { cause: simulated ? "simulated-check" : "failed-check", program: suite, subject: message };
  const criterion = { signature, class: "test_failure", since: now, witnesses: [] } as const;
  return { cluster: contentId("cl", { signature, advice }), criterion };
}

/** Null for a cluster, whose title is in the store. */
export function titleOfSubject(subject: FixSubject): string | null {
  if (subject.kind === "cluster") return null;
  return subject.kind === "lesson" ? subject.message : `A rule in ${subject.path}`;
}
