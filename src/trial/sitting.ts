import { FlywheelError } from "../model/errors.js";
import type { Run, RunFailure, RunJob, Task } from "../model/run.js";
import type { LeftOut, Trial, TrialPair, TrialStop } from "../model/trial.js";
import type { Lab } from "../run/lab.js";
import { isCompleted, type PlannedPair, type RunPair, testPairs } from "../run/paired.js";
import type { Pair, PairsJudgement } from "../stats/pairs.js";
import type { Workspace } from "../store/workspace.js";
import { type Arms, armsOf } from "./arms.js";
import { alphaFor, nextAttempt, scoreOf, scoresOf } from "./judge.js";
import type { Settings } from "./options.js";
import { belongingTo, faultInDelivery, outcomeOf } from "./outcome.js";
import { type Design, isSettled, noTasks } from "./plan.js";
import { Rota } from "./rota.js";
import type { Candidate } from "./task.js";

/** About as many as a large effect needs. */
const PREPARED_AT_ONCE = 12;
/** So many pairs in a row are no accident, and to go on would only spend money. */
const MOST_UNDELIVERED = 3;
const MOST_WITHOUT_JOB = 6;

interface Prepared {
  readonly candidate: Candidate;
  readonly task: Task;
  readonly arms: Arms;
}

/** One command's part of a trial. The trial is saved after every pair. */
export class Sitting {
  trial: Trial;
  /** The tasks that turned out to be unfit only when their files were made. */
  readonly leftOut: LeftOut[] = [];
  /** Why the last pairs were not given what they should have been. */
  faults: string[] = [];
  private readonly prepared = new Map<string, Prepared>();
  private readonly rota: Rota;
  private readonly pairsBefore: number;
  private readonly belongs: (failure: RunFailure) => boolean;
  /** Tells each pair's jobs from all others'. */
  private place: number;

  constructor(
    private readonly workspace: Workspace,
    private readonly design: Design,
    private readonly settings: Settings,
    private readonly lab: Lab,
  ) {
    const { trial } = design.plan;
    this.trial = trial;
    this.pairsBefore = trial.pairs.length;
    this.place = trial.pairs.length + trial.voidPairs;
    this.rota = new Rota(design.candidates, trial, settings.repeats);
    this.belongs = belongingTo(workspace.store, design.subject);
  }

  async run(): Promise<void> {
    const { attempt } = this.trial;
    this.save({ stop: null, ...this.attemptOf(this.pairsBefore > 0 ? attempt : null) });
    await this.prepareMore();
    if (this.pairsBefore === 0 && !this.trial.simulated) await this.preflight();
    if (this.pairsBefore === 0 && attempt !== null) this.takeAttempt();
    try {
      while (!this.reasonToStop() && !this.lab.limitReached && this.rota.upcoming.length > 0) {
        await testPairs(this.lab, this.pairsReady(), {
          alpha: this.trial.alpha,
          earlier: scoresOf(this.trial),
          score: (runs) => this.score(runs),
          stopWhen: (judgement) => this.isOverAt(judgement),
        });
        if (!this.reasonToStop()) await this.prepareMore();
      }
      this.save({ stop: this.reasonToStop() ?? this.lab.limitReached ?? "plan" });
    } finally {
      // A trial that saw no pair has had no chance of a verdict.
      if (this.trial.pairs.length === 0) this.save(this.attemptOf(null));
    }
  }

  private async prepareMore(): Promise<void> {
    const { lab, design, settings } = this;
    const waiting = this.rota.upcoming.filter(({ about }) => !this.prepared.has(about.id));
    const enough = this.prepared.size + PREPARED_AT_ONCE;
    for (const candidate of waiting) {
      if (this.prepared.size === enough || lab.limitReached) break;
      const { about } = candidate;
      const task = await candidate.prepare(lab.snapshots);
      if (typeof task === "string") {
        this.leftOut.push({ id: about.episode ?? about.id, reason: task });
        this.rota.drop(candidate);
        continue;
      }
      const files = {
        snapshot: lab.snapshots.folderOf(task.workspace),
        project: this.trial.simulated ? null : about.project,
      };
      const arms = armsOf(design.subject, { driver: settings.agent.driver, machine: this.workspace.machine, ...files });
      this.prepared.set(about.id, { candidate, task, arms });
      const others = this.trial.tasks.filter(({ id }) => id !== about.id);
      this.save({ tasks: [...others, { ...about, workspace: task.workspace }] });
    }
    if (this.leftOut.length === design.candidates.length)
      throw noTasks(this.trial.cluster, [...design.plan.leftOut, ...this.leftOut]);
  }

  /** One run that is not counted shows that the agent starts, reaches its model and is given the fix. */
  private async preflight(): Promise<void> {
    const earlier = this.workspace.store.runs.of(this.trial.id).filter(({ job }) => job.arm === "preflight");
    const [first] = this.prepared.values();
    if (!first || earlier.some((run) => this.faultInPreflight(run) === null)) return;
    for await (const run of this.lab.results([this.jobOf(first, "preflight", earlier.length)])) {
      const fault = this.faultInPreflight(run);
      if (fault === null || this.lab.limitReached) continue;
      const message = `The preflight run, ${run.id}, failed: ${fault.replace(/\.$/, "")}.`;
      throw new FlywheelError(
        "unavailable",
        message,
        "Mend that and run the same command again. Nothing more was spent.",
      );
    }
  }

  private faultInPreflight(run: Run): string | null {
    if (isCompleted(run)) return faultInDelivery(run, this.trial.treatment !== "nothing");
    return run.result.status === "crashed" ? run.result.reason : null;
  }

  /** Under the store's lock, so that two trials started together take different places. */
  private takeAttempt(): void {
    const { store } = this.workspace;
    store.transaction(() => this.save(this.attemptOf(nextAttempt(store.trials.list(this.trial.cluster)))));
  }

  private attemptOf(attempt: number | null): Pick<Trial, "attempt" | "alpha"> {
    return { attempt, alpha: alphaFor(attempt) };
  }

  private *pairsReady(): Iterable<PlannedPair> {
    while (!this.reasonToStop()) {
      const next = this.prepared.get(this.rota.upcoming[0]?.about.id ?? "");
      if (!next) return;
      this.rota.take(next.candidate);
      const place = this.place++;
      const [control, treated] = [this.jobOf(next, "control", place), this.jobOf(next, "treated", place)];
      yield { control, treated, heldOut: next.candidate.about.heldOut };
    }
  }

  private jobOf({ task, arms }: Prepared, arm: keyof Arms | "preflight", repeat: number): RunJob {
    const { agent, timeoutMs, maxTurns } = this.settings;
    const delivery = arm === "control" ? arms.control : arms.treated;
    return { experiment: this.trial.id, arm, repeat, agent, task, delivery, limits: { timeoutMs, turns: maxTurns } };
  }

  /** Adds the pair to the trial, unless a run was not given what its arm should have been. */
  private score({ control, treated }: RunPair["runs"]): Pair | null {
    const { candidate } = this.prepared.get(control.job.task.id) as Prepared;
    const { pairs, treatment, measure } = this.trial;
    const fault = faultInDelivery(control, false) ?? faultInDelivery(treated, treatment !== "nothing");
    if (fault !== null) {
      this.faults.push(fault);
      this.save({ voidPairs: control.job.repeat + 1 - pairs.length });
      return null;
    }
    const pair: TrialPair = {
      task: candidate.about.id,
      heldOut: candidate.about.heldOut,
      control: outcomeOf(control, candidate, this.belongs),
      treated: outcomeOf(treated, candidate, this.belongs),
    };
    this.faults = [];
    this.trial = { ...this.trial, pairs: [...pairs, pair], voidPairs: control.job.repeat - pairs.length };
    return scoreOf(pair, measure);
  }

  private isOverAt(judgement: PairsJudgement): boolean {
    this.save(judgement);
    return this.reasonToStop() !== null;
  }

  private reasonToStop(): TrialStop | null {
    const { trial } = this;
    if (isSettled(trial, this.rota.tasks, this.settings)) return "decided";
    if (this.faults.length >= MOST_UNDELIVERED) return "undelivered";
    const isBarren = trial.pairs.length - this.pairsBefore >= MOST_WITHOUT_JOB && !wasJobEverDone(trial);
    return isBarren ? "job_not_done" : null;
  }

  private save(changes: Partial<Trial>): void {
    const { store, now } = this.workspace;
    this.trial = { ...this.trial, ...changes, updatedAt: new Date(now()).toISOString() };
    store.trials.save(this.trial);
  }
}

export function wasJobEverDone({ pairs }: Trial): boolean {
  return pairs.some(({ control, treated }) => control.didJob || treated.didJob);
}
