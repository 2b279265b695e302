import { isOccurrence, type Occurrence } from "../../core/model/cluster.js";
import { distinct } from "../../core/model/collections.js";
import { isInScope, type StoredFix } from "../../core/model/fix.js";
import { formatSignature } from "../../core/model/signature.js";
import { type LessonSubject, type RuleSubject, titleOfSubject } from "../../core/model/subject.js";
import type { Store } from "../../platform/store/store.js";

/** The problem that a fix answers. */
export interface Cause {
  readonly cluster: string;
  readonly title: string;
  /** As it was sealed in the fix's criterion. */
  readonly signature: string;
  /** Of its cluster's members in the fix's scope. */
  readonly calls: number;
  readonly sessions: number;
  /** An ISO date. Null once they are forgotten. */
  readonly firstSeen: string | null;
  /** Newest first. A cluster of another type than `failure` has none. */
  readonly failures: readonly Occurrence[];
  /** Only for a lesson, whose failures are graded runs and not calls. */
  readonly lesson?: LessonSubject;
  /** Only for a fix of a rule, which has no failures either. */
  readonly rule?: RuleSubject;
}

export function findCause(store: Store, fix: StoredFix, maxFailures = Number.POSITIVE_INFINITY): Cause {
  const clusters = distinct(store.fixes.clustersOf(fix.id));
  const members = clusters
    .flatMap((cluster) => store.observations.inCluster(cluster))
    .filter(({ project }) => isInScope(fix.scope, project))
    .sort((a, b) => b.startedAt - a.startedAt);
  const signature = formatSignature(fix.criterion.signature);
  const oldest = members.at(-1);
  const { subject } = fix;
  return {
    cluster: clusters[0] ?? fix.cluster,
    title: members[0]?.diagnosis.title ?? titleOfSubject(subject) ?? signature,
    signature,
    calls: members.length,
    sessions: distinct(members.map(({ session }) => session)).length,
    firstSeen: oldest ? new Date(oldest.startedAt).toISOString() : null,
    failures: members.filter(isOccurrence).slice(0, maxFailures),
    ...(subject.kind === "lesson" && { lesson: subject }),
    ...(subject.kind === "rule" && { rule: subject }),
  };
}
