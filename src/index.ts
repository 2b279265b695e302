/** The public library. Whatever is exported here keeps working in every later release, so add to it deliberately. */

// The declarations of `FixKind`, `Draft` and `StoredFix` are completed by the list of kinds.
import "./fix/kinds/list.js";

export type { CallStatus, Detour } from "./core/model/call.js";
export type { Cluster, ClusterState, Filter, Gap, Locus, Occurrence, Workaround } from "./core/model/cluster.js";
export type { PostConditions } from "./core/model/criterion.js";
export type { GateDecision, LedgerEntry } from "./core/model/decision.js";
export type { Capture, Checkout, Label, Outcome, StartingCheckout, Tier } from "./core/model/episode.js";
export { type ErrorCode, FlywheelError } from "./core/model/errors.js";
export type { Effect, Evidence, TrialVerdict, Verdict } from "./core/model/evidence.js";
export type { FieldForecast, FieldWait } from "./core/model/field.js";
export type { Author, Draft, FixKind, FixState, Scope, StoredFix } from "./core/model/fix.js";
export type { CurvePoint, LearningRun, Lesson, Study } from "./core/model/learning.js";
export type { Observation } from "./core/model/observation.js";
export type { Finding } from "./core/model/run.js";
export type { FailureClass, Nature, Signature } from "./core/model/signature.js";
export type { ArmOutcome, Trial, TrialPair, TrialTask, VoidPair } from "./core/model/trial.js";
export { type JudgeOptions, judgePairs, type Pair, type PairsJudgement } from "./core/stats/pairs.js";
export type { Ignoring } from "./diagnose/cluster/clusters.js";
export type { CallRecord, EpisodeRecord } from "./diagnose/cluster/exports.js";
export type { ObservationType } from "./diagnose/detectors/registry.js";
export type { HarvestOptions } from "./diagnose/harvest/harvest.js";
export type { HarvestProgress, HarvestReport } from "./diagnose/harvest/report.js";
export type { EpisodeView, LabelTally } from "./diagnose/outcomes/episodes.js";
export type { GoldReport, LinkedEpisode, UnlinkedEpisode } from "./diagnose/outcomes/gold.js";
export type { UnlinkedReason } from "./diagnose/outcomes/link.js";
export type { PromoteReport } from "./diagnose/outcomes/promote.js";
export type { HookChange, HookFault, HookStatus } from "./fix/apply/hook.js";
export type { Plan } from "./fix/apply/plan.js";
export type { DsseEnvelope, LedgerKey } from "./fix/attest/export.js";
export type { LedgerExpectations, LedgerProblem, LedgerVerification, Resealing } from "./fix/attest/verify.js";
export type { Cause, Trace } from "./fix/attest/why.js";
export type { InstructionOptions } from "./fix/instructions/list.js";
export type {
  ClientInstructions,
  FailingCommand,
  InstructionFile,
  InstructionReport,
  InstructionRule,
} from "./fix/instructions/record.js";
export type { EditableFields } from "./fix/review/edit.js";
export type { QueueOptions } from "./fix/review/queue.js";
export type { Brief } from "./fix/writers/brief.js";
export type { WriteRequest, Writer, WriterOptions } from "./fix/writers/writer.js";
export type { BlameOptions, BlameReport } from "./measure/blame/blame.js";
export type { RunDetail, RunEpisode, RunFilter } from "./measure/blame/episodes.js";
export type { FieldOptions, FieldPlan } from "./measure/field/design.js";
export type { FieldArm, FieldTrial } from "./measure/field/record.js";
export type { FieldStartOptions } from "./measure/field/start.js";
export type {
  CalibratedWitness,
  CalibrateOptions,
  Calibration,
  Ending,
  Stability,
} from "./measure/proofs/calibrate.js";
export type { MeasureOptions } from "./measure/proofs/measure.js";
export type { RunLimits } from "./measure/proofs/witnesses.js";
export type { WorkerEvent } from "./measure/runs/worker/events.js";
export type { WorkerOptions, WorkerReport } from "./measure/runs/worker/worker.js";
export type { TrialOptions } from "./measure/trial/options.js";
export type { TrialPlan } from "./measure/trial/plan.js";
export type { RunTrialOptions, TrialReport } from "./measure/trial/run.js";
export type { Rechecked } from "./measure/watch/recheck.js";
export type {
  ObservedChange,
  Offer,
  Recheck,
  Recurrence,
  WatchedFix,
  WatchedSpan,
  WatchFinding,
  WatchPoint,
} from "./measure/watch/record.js";
export type { Retirement } from "./measure/watch/retire.js";
export type { Tick, TickStep } from "./platform/home/last-tick.js";
export type { ImportedRecord } from "./platform/store/tables/imports.js";
export type { ServeOptions } from "./report/atlas/live.js";
export type { AtlasServer } from "./report/atlas/site.js";
export type { AtlasFile, AtlasOptions } from "./report/atlas/write.js";
export type { Mishap, Pitfall, PitfallOptions } from "./report/pitfalls/pitfalls.js";
export type { Decline, DeclinedGroup } from "./report/queries/declined.js";
export type { LongTail, LongTailSettings, LooseGroup } from "./report/queries/longtail.js";
export type { Status } from "./report/queries/status.js";
export type { ClusterDetail, Summary } from "./report/queries/summary.js";
export type { ClusterSeries, Series, TrendPoint } from "./report/queries/trend.js";
export type { Fleet, Learning, Runs, Trials } from "./workflows/api/agent-runs.js";
export type { Audit } from "./workflows/api/audit.js";
export type { Doctor } from "./workflows/api/doctor.js";
export type { FieldTrials } from "./workflows/api/field-trials.js";
export {
  Flywheel,
  type FlywheelOptions,
  type TrendOptions,
  type TrendReport,
} from "./workflows/api/flywheel.js";
export type { GoldOptions, Labels } from "./workflows/api/labels.js";
export type { Advice, Atlas, Instructions } from "./workflows/api/reports.js";
export type { Review, ReviewItem } from "./workflows/api/review.js";
export type { Schedule } from "./workflows/api/schedule.js";
export type { Watch } from "./workflows/api/watch.js";
export type { Written } from "./workflows/api/written.js";
export type { Checkup, DoctorCheck } from "./workflows/doctor/check.js";
export type { LostFix, Repair } from "./workflows/doctor/repair.js";
export type { ForgetOptions, ForgetReport } from "./workflows/forget/forget.js";
export type { LearningReport, LearnOptions } from "./workflows/learn/options.js";
export type { LoopOptions, LoopReport } from "./workflows/loop/loop.js";
export type { BriefOptions, ProposeOptions } from "./workflows/loop/propose.js";
export type { LoopStep } from "./workflows/loop/step.js";
export type { ImportReport } from "./workflows/prototype/import.js";
export type { ScheduleChange, ScheduleOptions } from "./workflows/schedule/install.js";
export type { SchedulerName } from "./workflows/schedule/scheduler.js";
export type { InstalledJob, ScheduleProblem, ScheduleStatus, TickSettings } from "./workflows/schedule/status.js";
