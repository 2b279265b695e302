/** The public library. Whatever is exported here keeps working in every later release, so add to it deliberately. */

export type * from "./advice/public.js";
export type { Written } from "./apply/apply.js";
export type { HookChange, HookFault, HookStatus } from "./apply/hook.js";
export type { Plan } from "./apply/plan.js";
export type * from "./atlas/public.js";
export type * from "./attest/public.js";
export type { LedgerVerification } from "./attest/verify.js";
export type * from "./blame/public.js";
export type { Ignoring } from "./cluster/clusters.js";
export type * from "./doctor/public.js";
export type * from "./field/public.js";
export type * from "./fleet/public.js";
export {
  Flywheel,
  type FlywheelOptions,
  type TrendOptions,
  type TrendReport,
} from "./flywheel.js";
export type { ForgetOptions, ForgetReport } from "./forget/forget.js";
export type * from "./gold/public.js";
export type { HarvestOptions } from "./harvest/harvest.js";
export type { HarvestProgress, HarvestReport } from "./harvest/report.js";
export type { ImportReport } from "./import/import.js";
export type * from "./instructions/public.js";
export type * from "./learn/public.js";
export type { LoopOptions, LoopReport } from "./loop/loop.js";
export type { BriefOptions, ProposeOptions } from "./loop/propose.js";
export type { Status } from "./loop/status.js";
export type { LoopStep } from "./loop/step.js";
export type * from "./measure/public.js";
export type { CallStatus, Detour } from "./model/call.js";
export type { Cluster, ClusterState, Filter, Gap, Locus, Occurrence, Workaround } from "./model/cluster.js";
export type { GateDecision, LedgerEntry } from "./model/decision.js";
export type { Author, Draft } from "./model/draft.js";
export { type ErrorCode, FlywheelError } from "./model/errors.js";
export type { Evidence, TrialVerdict, Verdict } from "./model/evidence.js";
export type { FixKind, FixState, Scope, StoredFix } from "./model/fix.js";
export type { FailureClass, Nature, Signature } from "./model/signature.js";
export type { Decline, DeclinedGroup } from "./report/declined.js";
export type { ClusterDetail } from "./report/detail.js";
export type { CallRecord, EpisodeRecord } from "./report/exports.js";
export type { LongTail, LongTailSettings, LooseGroup } from "./report/longtail.js";
export type { Summary } from "./report/summary.js";
export type { ClusterSeries, Series, TrendPoint } from "./report/trend.js";
export type * from "./review/public.js";
export type * from "./schedule/public.js";
export { type JudgeOptions, judgePairs, type Pair, type PairsJudgement } from "./stats/pairs.js";
export type { ImportedRecord } from "./store/imports.js";
export type * from "./trial/public.js";
export type * from "./watch/public.js";
export type * from "./write/public.js";
