import type { Label } from "../../core/model/episode.js";
import {
  type AgentChoice,
  type Finding,
  isSimulated,
  type Run,
  type RunCall,
  type TextFile,
  type Usage,
} from "../../core/model/run.js";
import type { Store } from "../../platform/store/store.js";
import { stepsOf } from "./blame.js";

export interface RunFilter {
  /** The id of a trial, or a learning run's `experiment`, or the start of either. */
  readonly experiment?: string;
  readonly task?: string;
  /** Only those that failed their check. */
  readonly failed?: boolean;
  /** Also the continuations that `blame` made. */
  readonly continuations?: boolean;
  readonly limit?: number;
}

/** An agent run as an episode. A check's result is a gold label. */
export interface RunEpisode {
  readonly id: string;
  readonly experiment: string;
  readonly arm: string;
  readonly task: string;
  readonly agent: AgentChoice;
  readonly simulated: boolean;
  readonly status: Run["result"]["status"];
  readonly label: Label;
  readonly tier: "gold" | "unknown";
  readonly steps: number;
  /** An ISO date. */
  readonly endedAt: string;
}

export interface RunDetail extends RunEpisode {
  readonly prompt: string;
  /** What its arm added to the workspace. */
  readonly delivered: readonly TextFile[];
  readonly calls: readonly RunCall[];
  /** What the check printed, or why the run crashed. */
  readonly output: string | null;
  readonly usage: Usage;
  readonly finding: Finding | null;
}

/** Newest first. */
export function listRuns(
  store: Store,
  { experiment = "", task, failed, continuations, limit }: RunFilter,
): RunEpisode[] {
  return store.runs
    .of()
    .filter(({ job }) => job.experiment.startsWith(experiment) && (continuations || job.after === undefined))
    .map(episodeOf)
    .filter((episode) => episode.task === (task ?? episode.task) && (!failed || episode.label === "fail"))
    .reverse()
    .slice(0, limit);
}

export function readRunDetail(store: Store, run: Run): RunDetail {
  const { job, result } = run;
  return {
    ...episodeOf(run),
    prompt: job.task.prompt,
    delivered: job.delivery.files,
    calls: stepsOf(run),
    output: result.status === "crashed" ? result.reason : (result.check?.output ?? null),
    usage: result.usage,
    finding: store.learning.finding(run.id),
  };
}

function episodeOf(run: Run): RunEpisode {
  const { id, job, result, endedAt } = run;
  const check = result.status === "crashed" ? null : result.check;
  return {
    id,
    experiment: job.experiment,
    arm: job.arm,
    task: job.task.id,
    agent: job.agent,
    simulated: isSimulated(job.agent),
    status: result.status,
    label: check ? (check.passed ? "pass" : "fail") : "unknown",
    tier: check ? "gold" : "unknown",
    steps: stepsOf(run).length,
    endedAt: new Date(endedAt).toISOString(),
  };
}
