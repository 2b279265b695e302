import { FlywheelError } from "../../core/model/errors.js";
import type { Run, RunFailure, RunJob, Task } from "../../core/model/run.js";
import type { LeftOut, Trial, TrialStop, VoidPair } from "../../core/model/trial.js";
import type { Arms } from "../../fix/kinds/kind.js";
import type { Context } from "../../platform/context.js";
import type { RunExecutor } from "../runs/executor.js";
import { type PlannedPair, runPairs } from "../runs/paired.js";
import { alphaFor, jobsDoneIn, judgeTrial, nextAttempt } from "./judge.js";
import type { TrialSettings } from "./options.js";
import { createMembershipTest, faultIn, pairOf } from "./outcome.js";
import { isSettled, noTasks, type TrialDesign } from "./plan.js";
import { armsOf } from "./subject.js";
import { type CandidateTask, TaskScheduler } from "./task.js";

/** How many tasks get their files at a time: about as many as a large effect needs. */
const PREPARED_AT_ONCE = 12;
/** After this many void pairs, or pairs in which neither arm does the job, more runs would only cost money. */
const MAX_VOID_IN_A_ROW = 3;
const MAX_WITHOUT_JOB = 6;

interface Prepared {
  readonly candidate: CandidateTask;
  readonly task: Task;
  readonly arms: Arms;
}

/** Adds pairs to a trial until it is decided or a limit is reached. It saves the trial after every pair. */
export class TrialRunner {
  trial: Trial;
  /** The tasks that turned out to be unfit only when their files were made. */
  readonly leftOut: LeftOut[] = [];
  /** The void pairs since the last that counted. Those that a limit or an outage ends on are run again, and not kept. */
  private unsaved: VoidPair[] = [];
  private readonly prepared = new Map<string, Prepared>();
  private readonly scheduler: TaskScheduler;
  private readonly pairsBefore: number;
  private readonly belongs: (failure: RunFailure) => boolean;
  /** The next pair's number, which gives its jobs ids of their own. */
  private pairNumber: number;

  constructor(
    private readonly context: Context,
    private readonly design: TrialDesign,
    private readonly settings: TrialSettings,
    private readonly executor: RunExecutor,
  ) {
    const { trial } = design.plan;
    this.trial = trial;
    this.pairsBefore = trial.pairs.length;
    this.pairNumber = trial.pairs.length + trial.voidPairs.length;
    this.scheduler = new TaskScheduler(design.candidates, trial, settings.repeats);
    this.belongs = createMembershipTest(context.store, design.subject);
  }

  async run(): Promise<void> {
    const { attempt } = this.trial;
    this.save({ stop: null, ...this.attemptOf(this.pairsBefore > 0 ? attempt : null) });
    await this.prepareMore();
    if (this.pairsBefore === 0 && !this.trial.simulated) await this.preflight();
    if (this.pairsBefore === 0 && attempt !== null) this.takeAttempt();
    try {
      while (!this.reasonToStop() && !this.executor.limitReached && this.scheduler.upcoming.length > 0) {
        for await (const runs of runPairs(this.executor, this.pairsReady())) {
          this.add(runs);
          if (this.reasonToStop()) break;
        }
        if (!this.reasonToStop()) await this.prepareMore();
      }
      const stop = this.reasonToStop() ?? this.executor.limitReached ?? "plan";
      this.save({ stop, ...(stop === "void_pairs" || stop === "plan" ? this.withVoidPairs() : {}) });
    } finally {
      // A trial that saw no pair has had no chance of a verdict.
      if (this.trial.pairs.length === 0) this.save(this.attemptOf(null));
    }
  }

  private async prepareMore(): Promise<void> {
    const { executor, design, settings } = this;
    const waiting = this.scheduler.upcoming.filter(({ about }) => !this.prepared.has(about.id));
    const enough = this.prepared.size + PREPARED_AT_ONCE;
    for (const candidate of waiting) {
      if (this.prepared.size === enough || executor.limitReached) break;
      const { about } = candidate;
      const task = await candidate.prepare(executor.snapshots);
      if (typeof task === "string") {
        this.leftOut.push({ id: about.episode ?? about.id, reason: task });
        this.scheduler.drop(candidate);
        continue;
      }
      const files = {
        snapshot: executor.snapshots.folderOf(task.workspace),
        project: this.trial.simulated ? null : about.project,
      };
      const arms = armsOf(design.subject, { driver: settings.agent.driver, machine: this.context.machine, ...files });
      this.prepared.set(about.id, { candidate, task, arms });
      const others = this.trial.tasks.filter(({ id }) => id !== about.id);
      this.save({ tasks: [...others, about] });
    }
    if (this.leftOut.length === design.candidates.length)
      throw noTasks(this.trial.cluster, [...design.plan.leftOut, ...this.leftOut]);
  }

  /** One run that is not counted shows that the agent starts, reaches its model and is given the fix. */
  private async preflight(): Promise<void> {
    const earlier = this.context.store.runs.of(this.trial.id).filter(({ job }) => job.arm === "preflight");
    const [first] = this.prepared.values();
    if (!first || earlier.some((run) => this.faultInPreflight(run) === null)) return;
    for await (const run of this.executor.results([this.jobOf(first, "preflight", earlier.length)])) {
      const fault = this.faultInPreflight(run);
      if (fault === null || this.executor.limitReached) continue;
      const message = `The preflight run, ${run.id}, failed: ${fault.replace(/\.$/, "")}.`;
      throw new FlywheelError(
        "unavailable",
        message,
        "Mend that and run the same command again. Nothing more was spent.",
      );
    }
  }

  private faultInPreflight(run: Run): string | null {
    return faultIn(run, this.trial.treatment !== "nothing");
  }

  /** Under the store's lock, so that two trials started together get different attempt numbers. */
  private takeAttempt(): void {
    const { store } = this.context;
    store.transaction(() => this.save(this.attemptOf(nextAttempt(store.trials.list(this.trial.cluster)))));
  }

  private attemptOf(attempt: number | null): Pick<Trial, "attempt" | "alpha"> {
    return { attempt, alpha: alphaFor(attempt) };
  }

  private *pairsReady(): Iterable<PlannedPair> {
    while (!this.reasonToStop()) {
      const next = this.prepared.get(this.scheduler.upcoming[0]?.about.id ?? "");
      if (!next) return;
      this.scheduler.take(next.candidate);
      const pairNumber = this.pairNumber++;
      const [control, treated] = [this.jobOf(next, "control", pairNumber), this.jobOf(next, "treated", pairNumber)];
      yield { control, treated };
    }
  }

  private jobOf({ task, arms }: Prepared, arm: keyof Arms | "preflight", repeat: number): RunJob {
    const { agent, timeoutMs, maxTurns } = this.settings;
    const delivery = arm === "control" ? arms.control : arms.treated;
    return { experiment: this.trial.id, arm, repeat, agent, task, delivery, limits: { timeoutMs, turns: maxTurns } };
  }

  private add(runs: { readonly control: Run; readonly treated: Run }): void {
    const { candidate } = this.prepared.get(runs.control.job.task.id) as Prepared;
    const pair = pairOf(runs, candidate, this.trial, this.belongs);
    if ("reason" in pair) return void this.unsaved.push(pair);
    const grown = { ...this.trial, pairs: [...this.trial.pairs, pair], ...this.withVoidPairs() };
    this.unsaved = [];
    this.save({ ...grown, ...judgeTrial(grown) });
  }

  private withVoidPairs(): Pick<Trial, "voidPairs"> {
    return { voidPairs: [...this.trial.voidPairs, ...this.unsaved] };
  }

  private reasonToStop(): TrialStop | null {
    const { trial } = this;
    if (isSettled(trial, this.scheduler.tasks, this.settings)) return "decided";
    if (this.unsaved.length >= MAX_VOID_IN_A_ROW && !this.executor.limitReached) return "void_pairs";
    const isNeverDone = trial.pairs.length - this.pairsBefore >= MAX_WITHOUT_JOB && jobsDoneIn(trial) === 0;
    return isNeverDone ? "job_not_done" : null;
  }

  private save(changes: Partial<Trial>): void {
    const { store, now } = this.context;
    this.trial = { ...this.trial, ...changes, updatedAt: new Date(now()).toISOString() };
    store.trials.save(this.trial);
  }
}
