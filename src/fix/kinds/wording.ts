import { localClientNamed } from "../../clients/registry.js";
import { editsInstructions } from "../../core/model/change.js";
import type { Fix, StoredFix } from "../../core/model/fix.js";
import { estimateTokens } from "../instructions/read.js";
import { kindOf } from "./list.js";

/** An applied fix as it is to be shown or served: in the words that its file has now. */
export function asWorded(fix: StoredFix): StoredFix {
  if (!editsInstructions(fix) || fix.state !== "applied" || fix.original) return fix;
  const { advice, edit } = fix;
  const now = kindOf(fix).loading?.readRewording(fix);
  if (!now) return fix;
  return { ...fix, advice: now.advice, edit: { ...edit, lines: now.lines }, original: { advice, edit } } as StoredFix;
}

/** What a fix adds to the context of every session, in the client that it was written for. */
export function tokensPerSession(fix: Fix): number {
  if (!editsInstructions(fix)) return 0;
  return estimateTokens(kindOf(fix).loading?.textPerSession(fix, localClientNamed(fix.agents[0])) ?? "");
}
