import type { Occurrence } from "../../core/model/cluster.js";
import type { Fix } from "../../core/model/fix.js";
import { hashValue } from "../../core/model/hash.js";
import { sessionKeyOf } from "../../diagnose/cluster/workaround.js";
import { findAdvice } from "../../fix/propose/advice.js";
import { HELD_OUT_SHARE, isSealed } from "../../fix/propose/held-out.js";
import type { Store } from "../../platform/store/store.js";
import type { Subject } from "./subject.js";

/** A predicate: whether a failure is from a session that the fix's author did not see. */
export function heldOutTest(store: Store, { fix, members }: Subject): (member: Occurrence) => boolean {
  if (fix === null) return () => false;
  const madeAt = store.fixes.madeAt(fix.id) ?? Number.POSITIVE_INFINITY;
  const earlier = members.filter(({ startedAt }) => startedAt <= madeAt);
  const share = shareKeptFrom(fix, earlier);
  const quoted = fix.source === "model" ? quotedBefore(store, fix, madeAt) : new Set();
  const seen = new Set(earlier.filter((member) => !isSealed(member, share) || quoted.has(member.id)).map(sessionKeyOf));
  return (member) => !seen.has(sessionKeyOf(member));
}

/** The witnesses of earlier fixes, which a writer's brief may have quoted. */
function quotedBefore(store: Store, fix: Fix, madeAt: number): Set<string> {
  const before = store.fixes.list(fix.cluster).filter(({ id }) => (store.fixes.madeAt(id) ?? 0) <= madeAt);
  return new Set(before.flatMap(({ criterion }) => criterion.witnesses.map(({ call }) => call)));
}

function shareKeptFrom(fix: Fix, earlier: readonly Occurrence[]): number {
  // A person can read every session, whatever a brief left out.
  if (fix.source === "person") return 0;
  if (fix.source === "stock") return 1;
  if (fix.source !== "recoveries") return fix.criterion.heldOutShare ?? 0;
  // Deriving is a pure function, so a fix that the other sessions give by themselves owes nothing to the sealed ones.
  const [first, ...others] = earlier.filter((member) => !isSealed(member, HELD_OUT_SHARE));
  const again = first && findAdvice([first, ...others])?.advice;
  return again && hashValue(again.correction) === hashValue(fix.correction) ? HELD_OUT_SHARE : 0;
}
