import type { Decision, GateDecision } from "../../core/model/decision.js";
import type { Evidence } from "../../core/model/evidence.js";
import { type StoredFix, withoutState } from "../../core/model/fix.js";
import { hashBytes, hashValue } from "../../core/model/hash.js";

/** What a decision about a fix rested on. */
export interface Grounds {
  readonly fix: StoredFix;
  readonly diff: string | null;
  readonly evidence: readonly Evidence[];
  readonly gate: GateDecision | null;
}

/** For a decision that is about the home as a whole. */
export const ON_NO_FIX = {
  cluster: null,
  fix: null,
  criterion: null,
  diff: null,
  evidence: [],
  gate: null,
  file: null,
};

/** Binds a decision to the exact fix, criterion, diff and evidence, by their hashes. */
export function decisionOn(event: Decision["event"], grounds: Grounds, decidedBy: Decision["decidedBy"]): Decision {
  const { fix, diff, evidence, gate } = grounds;
  return {
    event,
    subject: fix.id,
    cluster: fix.cluster,
    fix: hashOfFix(fix),
    criterion: hashValue(fix.criterion),
    diff: diff === null ? null : hashBytes(diff),
    evidence: evidence.map((each) => ({
      id: each.id,
      method: each.method,
      verdict: each.verdict,
      hash: hashValue(each),
    })),
    gate: gate && { ruling: gate.ruling, objections: gate.objections.map(({ code }) => code) },
    decidedBy,
    file: null,
  };
}

export function hashOfFix(fix: StoredFix): string {
  return hashValue(withoutState(fix));
}
