import { editorOf } from "../../core/model/change.js";
import { isOccurrence, type Occurrence } from "../../core/model/cluster.js";
import { distinct } from "../../core/model/collections.js";
import type { LedgerEntry } from "../../core/model/decision.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Evidence } from "../../core/model/evidence.js";
import { type Author, isInScope, type StoredFix } from "../../core/model/fix.js";
import { resolveId } from "../../core/model/ids.js";
import { formatSignature } from "../../core/model/signature.js";
import { type LessonSubject, type RuleSubject, titleOfSubject } from "../../core/model/subject.js";
import type { Store } from "../../platform/store/store.js";
import { asWorded } from "../kinds/list.js";
import { writerOf } from "./ledger.js";
import { entriesOn, readLedgerLines } from "./ledger-file.js";
import { verifyLedger } from "./verify.js";

/** Where a rule came from, and what has become of it. */
export interface Trace {
  readonly id: string;
  /** Null, as is `cause`, once the fix has been forgotten. Its decisions are still in the ledger. */
  readonly fix: StoredFix | null;
  readonly cause: Cause | null;
  readonly writer: Author | null;
  /** The fixes that it was edited from, newest first. */
  readonly editedFrom: readonly { readonly id: string; readonly writer: Author }[];
  /** Oldest first, both. The decisions begin with those on the fixes that it was edited from. */
  readonly evidence: readonly Evidence[];
  readonly decisions: readonly LedgerEntry[];
  /** Other fixes for the same failure. */
  readonly others: readonly Pick<StoredFix, "id" | "kind" | "state" | "scope">[];
  /** Whether the whole ledger verifies. */
  readonly verified: boolean;
}

/** `reference` names a fix, or a cluster as a note's marker does. `folder` picks among a cluster's projects. */
export function trace(store: Store, reference: string, folder: string): Trace {
  const { ok: verified } = verifyLedger(store);
  const id = resolveFix(store, reference, folder);
  const fix = store.fixes.find(id);
  const originals = fix ? findOriginals(store, fix) : [];
  const decisions = [id, ...originals.map((each) => each.id)].flatMap((subject) => entriesOn(store, subject));
  const others = fix ? store.fixes.list(fix.cluster).filter((other) => other.id !== id) : [];
  return {
    id,
    fix: fix && asWorded(fix),
    cause: fix && findCause(store, fix),
    writer: fix ? writerOf(fix) : (decisions[0]?.writer ?? null),
    editedFrom: originals.map((original) => ({ id: original.id, writer: writerOf(original) })),
    evidence: store.fixes.evidence(id),
    decisions: decisions.sort((a, b) => a.seq - b.seq),
    others: others.map(({ id, kind, state, scope }) => ({ id, kind, state, scope })),
    verified,
  };
}

function findOriginals(store: Store, { replaces }: StoredFix): StoredFix[] {
  const original = replaces === undefined ? null : store.fixes.find(replaces);
  return original ? [original, ...findOriginals(store, original)] : [];
}

function resolveFix(store: Store, reference: string, folder: string): string {
  const decided = readLedgerLines(store).flatMap(({ entry }) =>
    typeof entry?.subject === "string" && typeof entry.cluster === "string"
      ? { id: entry.subject, cluster: entry.cluster }
      : [],
  );
  const fixes = [...store.fixes.list(), ...decided];
  const clusters = store.clusters.ids();
  const ids = distinct([...fixes.flatMap(({ id, cluster }) => [id, cluster]), ...clusters.keys()]);
  const named = /\b(?:cl|fx|ru)_[0-9a-f]+/.exec(reference)?.[0] ?? reference;
  const id = resolveId(named, ids, "fix or cluster", "Run `flywheel fixes` to list the fixes of this home.");
  if (fixes.some((fix) => fix.id === id)) return id;

  const meant =
    likeliest(store.fixes.list(clusters.get(id) ?? id), id, folder) ??
    decided.findLast(({ cluster }) => cluster === id);
  if (meant) return meant.id;
  throw new FlywheelError(
    "not_found",
    `There is no fix for ${id}.`,
    `Run \`flywheel show ${id}\` to see its failures.`,
  );
}

/** The fix that a cluster's marker most likely means: a note that was once applied, in this project. Ties go to the newest. */
function likeliest(fixes: readonly StoredFix[], cluster: string, folder: string): StoredFix | undefined {
  const merits = (fix: StoredFix): boolean[] => [
    fix.state === "applied" || fix.state === "undone",
    isInScope(fix.scope, folder),
    fix.state === "applied",
    editorOf(fix)?.action === "insert",
    fix.cluster === cluster,
  ];
  const rank = (fix: StoredFix): number => merits(fix).reduce((sum, merit) => sum * 2 + Number(merit), 0);
  return fixes.toSorted((a, b) => rank(b) - rank(a))[0];
}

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
