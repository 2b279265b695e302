import type { Call } from "../../core/model/call.js";
import type { Cluster, Gap, Occurrence } from "../../core/model/cluster.js";
import type { GateDecision, LedgerEntry } from "../../core/model/decision.js";
import type { Evidence, TrialVerdict } from "../../core/model/evidence.js";
import type { StoredFix } from "../../core/model/fix.js";
import type { LearningRun, Lesson, Score } from "../../core/model/learning.js";
import type { DriverName } from "../../core/model/run.js";
import type { Treatment } from "../../core/model/trial.js";
import type { Membership } from "../../diagnose/cluster/summarise.js";
import type { Recurrence, WatchedFix } from "../../measure/watch/record.js";
import type { FixSource } from "../queries/summary.js";

/**
 * All that the page knows. It is no public format: each file holds the code that reads it. Days are counted from 1970
 * in UTC for calls, and on the local calendar for fixes, trials and the ledger. A `place` is an index into `places`.
 */
export interface AtlasData {
  readonly today: number;
  readonly anonymized: boolean;
  /** The filter that the file was made with, in words. */
  readonly narrowedTo: readonly string[];
  readonly places: readonly Place[];
  readonly activity: readonly Activity[];
  /** Ranked. */
  readonly clusters: readonly AtlasCluster[];
  /** The failures of each friction cluster that there was no room to describe. They count in every total. */
  readonly unlisted: readonly (readonly Failure[])[];
  /** The ids of rare clusters that look alike. */
  readonly lookalikes: readonly (readonly string[])[];
  readonly fixes: readonly AtlasFix[];
  /** What is wrong with each hook that does not work, in sentences. */
  readonly hookFaults: readonly string[];
  /** Newest first. */
  readonly trials: readonly AtlasTrial[];
  readonly learning: readonly AtlasLearning[];
  readonly ledger: AtlasLedger;
  /** What there was no room for, a sentence each. */
  readonly leftOut: readonly string[];
}

export interface Place {
  readonly project: string | null;
  readonly agent: string;
  readonly model: string | null;
}

export type Activity = readonly [day: number, place: number, calls: number];

/** One failed call, in about 30 bytes. A cluster's are oldest first. */
export type Failure = readonly [
  day: number,
  place: number,
  session: number,
  detourCalls: number,
  detourMilliseconds: number,
  detourTokens: number,
  isRecovered: 0 | 1,
  /** An index into `FAILURE_STANDINGS`. */
  standing: number,
];

export interface AtlasCluster
  extends Pick<Cluster, "id" | "title" | "cause" | "class" | "nature" | "about" | "workaround"> {
  readonly ignored: boolean;
  readonly offer: FixSource;
  readonly membership: Membership | null;
  /** Why it is not fixed although a fix is applied, whatever the filter. */
  readonly gaps: readonly Gap[];
  readonly failures: readonly Failure[];
  readonly examples: readonly Example[];
}

export interface Step extends Pick<Call, "tool" | "kind" | "input" | "status"> {
  readonly role: "failure" | "recovery" | null;
}

export interface Example
  extends Pick<Occurrence, "session" | "tool" | "input" | "exitCode" | "detour">,
    Pick<Occurrence["failure"], "message" | "hidden" | "stopped"> {
  readonly day: number;
  readonly place: number;
  readonly prompt: string;
  readonly output: string;
  /** `first` is the step in between that may have been the cure. */
  readonly worked: { readonly tool: string; readonly input: string | null; readonly first: string | null } | null;
  readonly steps: readonly Step[];
}

export interface AtlasEvidence extends Pick<Evidence, "method" | "verdict" | "detail" | "runs"> {
  readonly day: number;
  readonly gain: Gain | null;
}

/** A gain is above 0. */
export interface Gain {
  readonly delta: number;
  readonly low: number;
  readonly high: number;
  /** A `share` of runs, pairs or sessions is from -1 to 1. `calls` are those of a session's detours. */
  readonly unit: "share" | "calls";
}

export interface AtlasFix
  extends Pick<StoredFix, "id" | "kind" | "state" | "source" | "verdict" | "effect" | "advice"> {
  readonly clusters: readonly string[];
  /** The title of its first cluster, which may have no page: a lesson's has no recorded failure. */
  readonly problem: string;
  readonly day: number;
  readonly isWaiting: boolean;
  /** It was applied, but is no longer in its file. */
  readonly isMissing: boolean;
  /** It is a rule for our hook, and its diff is of a file of Flywheel's own. */
  readonly isGuard: boolean;
  /** It is a lesson that only a simulated agent has tried. */
  readonly isSimulated: boolean;
  /** Null for the whole machine. */
  readonly project: string | null;
  /** The places that it covers. */
  readonly places: readonly number[];
  readonly target: string | null;
  readonly diff: string | null;
  readonly setup: string | null;
  /** For an applied fix, what the gate said when it landed. Null if the gate could not be asked. */
  readonly gate: GateDecision | null;
  readonly evidence: readonly AtlasEvidence[];
  readonly notices: readonly string[];
  readonly sinceLanding: SinceLanding | null;
}

/** How often the failure occurred before and after its fix landed. It is an observation, and never evidence. */
export interface SinceLanding
  extends Pick<WatchedFix, "standing" | "obstacles" | "finding" | "period" | "change" | "withoutChance"> {
  readonly before: Recurrence;
  readonly after: Recurrence;
  /** Offset 0 begins at the landing. */
  readonly series: readonly (Recurrence & { readonly offset: number; readonly day: number })[];
  readonly offers: readonly { readonly detail: string; readonly command: string }[];
}

export interface AtlasTrial {
  readonly id: string;
  readonly method: "trial" | "field";
  readonly cluster: string;
  /** The title of its cluster, which may have no page. */
  readonly problem: string;
  readonly fix: string | null;
  readonly treatment: Treatment;
  readonly measure: "pass" | "recurrence" | "detour";
  /** Null for a field trial, which takes the sessions of any client. */
  readonly driver: DriverName | null;
  readonly model: string | null;
  readonly simulated: boolean;
  readonly verdict: TrialVerdict;
  readonly gain: Gain;
  /** It helps on the tasks that the fix was made from, and the held-out tasks contradict that. */
  readonly overfit: boolean;
  /** Pairs that were run, and do not count. */
  readonly voidPairs: number;
  /** The chance that the interval is ever wrong. */
  readonly alpha: number;
  /** The runs or sessions without and with the fix, and how many of them met the failure. */
  readonly control: Arm;
  readonly treated: Arm;
  /** Unless it is `powered`, a paired trial speaks only of the tasks that it tried. */
  readonly tasks: { readonly count: number; readonly powered: boolean } | null;
  /** Why it stopped, in Flywheel's own word. Null if it has not. */
  readonly stop: string | null;
  readonly day: number;
}

export interface Arm {
  readonly size: number;
  readonly affected: number;
}

export interface AtlasLearning
  extends Pick<LearningRun, "id" | "simulated" | "seed" | "rollouts" | "ending" | "curve"> {
  readonly suite: string;
  readonly driver: DriverName;
  readonly model: string | null;
  readonly baseline: Score | null;
  readonly final: Score | null;
  readonly test: Tested | null;
  readonly lessons: readonly (Pick<Lesson, "text" | "outcome" | "round"> & { readonly test: Tested | null })[];
  readonly day: number;
}

export interface Tested {
  readonly verdict: TrialVerdict;
  readonly gain: Gain;
  readonly tasks: number;
}

export interface AtlasLedger {
  readonly entries: number;
  readonly ok: boolean;
  readonly problems: readonly string[];
  /** Newest first. */
  readonly rows: readonly LedgerRow[];
}

export interface LedgerRow extends Pick<LedgerEntry, "seq" | "event" | "subject" | "decidedBy"> {
  readonly day: number;
  readonly approver: string | null;
  readonly hash: string | null;
  readonly evidence: readonly { readonly method: string; readonly verdict: string }[];
}
