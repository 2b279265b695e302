import type { Finding } from "../model/finding.js";
import { hashBytes } from "../model/hash.js";
import type { CurvePoint, Ending, Lesson } from "../model/learning.js";
import type { Rule } from "../model/rule.js";
import type { Run } from "../model/run.js";
import type { CompletedRun } from "../run/paired.js";
import type { SuiteTask } from "../suite/suite.js";
import { type Example, examplesOf, lessonBrief } from "./brief.js";
import { commonestMessage, type FailureMode, failureModes } from "./failures.js";
import type { Settings } from "./options.js";
import { type Policy, type Rollouts, scoreOf } from "./rollouts.js";
import type { Tutor } from "./tutor.js";
import { didHarm, lessonIdOf, tasksToTry, validate } from "./validate.js";

/** Above this pass rate there is too little left to gain. */
const CEILING = 0.95;
const ATTEMPTS_AT_A_FAILURE = 2;
/** A failure that has had a lesson must be this much more common than a new one to come first again. */
const DISCOUNT = 4;

/** All that the loop is given. The sealed tasks and their scores are not among it, so they can decide nothing. */
export interface Course {
  readonly train: readonly SuiteTask[];
  readonly validation: readonly SuiteTask[];
  readonly settings: Settings;
  readonly rollouts: Rollouts;
  readonly tutor: Tutor;
  readonly rules: readonly Rule[];
  /** The step that sank one of these runs, by preference the first. */
  blame(runs: readonly Run[]): Promise<Finding | null>;
  /** Told when the lessons or the curve have changed, and of the lesson that was judged. */
  onProgress(lesson?: Lesson): void;
}

/** Roll out, cluster the failures, write a lesson, test it, and keep it or not. */
export class Loop {
  lessons: readonly Lesson[] = [];
  readonly curve: CurvePoint[] = [];

  constructor(private readonly course: Course) {}

  get policy(): Policy {
    return this.lessons.filter(({ kept }) => kept).map(({ text }) => text);
  }

  /** While the policy stays the same, so do the rollouts, and they are not paid for again. */
  async run(): Promise<Ending> {
    const { train, validation, settings, rollouts, rules } = this.course;
    let survey = await rollouts.of(validation, this.policy);
    this.plot(0, survey);
    for (let round = 1; round <= settings.rounds; round++) {
      if (scoreOf(survey).rate > CEILING) return "no_headroom";
      const modes = failureModes(await rollouts.of(train, this.policy, settings.rollouts), rules);
      if (modes.length === 0) return "no_headroom";
      const surveyed = failureModes(survey, rules);
      const chosen = this.mostPromising(modes, surveyed).slice(0, settings.lessonsPerRound);
      if (chosen.length === 0) return "nothing_to_try";

      for (const mode of chosen) await this.tryLesson(round, mode, tasksToTry(mode, surveyed, validation));

      const latest = await rollouts.of(validation, this.policy);
      if (didHarm(survey, latest)) this.dropLessonsOf(round);
      else survey = latest;
      this.plot(round, survey);
    }
    return "rounds";
  }

  /** The commonest failures first, but before all those that the validation tasks show too. */
  private mostPromising(modes: readonly FailureMode[], surveyed: readonly FailureMode[]): FailureMode[] {
    const shared = new Set(surveyed.map(({ id }) => id));
    const weightOf = (mode: FailureMode): number => mode.tasks.length / DISCOUNT ** this.attemptsAt(mode);
    return modes
      .filter((mode) => this.attemptsAt(mode) < ATTEMPTS_AT_A_FAILURE)
      .sort((a, b) => Number(shared.has(b.id)) - Number(shared.has(a.id)) || weightOf(b) - weightOf(a));
  }

  private async tryLesson(round: number, mode: FailureMode, tasks: readonly SuiteTask[]): Promise<void> {
    const { settings, rollouts, tutor } = this.course;
    const attempt = this.attemptsAt(mode);
    const usual = examplesOf(mode, attempt);
    const examples = settings.blame ? await this.withBlame(usual, mode) : usual;
    const brief = lessonBrief(examples);
    rollouts.stopAtLimit();
    const text = await tutor.write(mode, brief, `${settings.seed} ${attempt}`);
    const untested = text === "" ? "unusable" : this.lessons.some((each) => each.text === text) ? "repeated" : null;
    const validation = untested
      ? null
      : await validate(rollouts, { policy: this.policy, lesson: text, tasks }, settings);
    const kept = validation?.verdict === "helped";
    const lesson: Lesson = {
      id: lessonIdOf(text),
      text,
      kept,
      outcome: untested ?? (kept ? "kept" : "refused"),
      round,
      failure: { id: mode.id, message: commonestMessage(mode), tasks: mode.tasks.length },
      brief: hashBytes(brief),
      examples: examples.map(({ run }) => run.id),
      validation,
      fix: null,
    };
    this.lessons = [...this.lessons, lesson];
    this.course.onProgress(lesson);
  }

  /** A search costs a dozen rollouts, so only one example gets one. It takes the place of the first. */
  private async withBlame(usual: readonly Example[], { failures }: FailureMode): Promise<readonly Example[]> {
    const finding = await this.course.blame([...usual, ...failures].map(({ run }) => run));
    const failure = failures.find(({ run }) => run.id === finding?.run);
    if (!failure || !finding?.decided || !finding.call) return usual;
    const others = usual.filter(({ run }) => run.job.task.id !== finding.task);
    return [{ ...failure, blamed: finding.call }, ...others].slice(0, usual.length);
  }

  private dropLessonsOf(round: number): void {
    this.lessons = this.lessons.map((lesson) =>
      lesson.kept && lesson.round === round ? { ...lesson, kept: false, outcome: "dropped" } : lesson,
    );
  }

  private attemptsAt({ id }: FailureMode): number {
    return this.lessons.filter(({ failure }) => failure.id === id).length;
  }

  private plot(round: number, survey: readonly CompletedRun[]): void {
    this.curve.push({ round, lessons: this.policy.length, ...scoreOf(survey) });
    this.course.onProgress();
  }
}
