import type { Finding } from "../../core/model/finding.js";
import { hashBytes } from "../../core/model/hash.js";
import type { CurvePoint, LearningStop, Lesson } from "../../core/model/learning.js";
import type { Rule } from "../../core/model/rule.js";
import type { Run } from "../../core/model/run.js";
import type { CompletedRun } from "../../measure/runs/paired.js";
import type { SuiteTask } from "../../measure/suites/suite.js";
import { type Example, examplesOf, lessonBrief } from "./brief.js";
import { commonestMessage, type FailureMode, failureModes } from "./failures.js";
import type { LessonWriter } from "./lesson-writer.js";
import type { Settings } from "./options.js";
import { type Policy, passes, type Rollouts, scoreOf } from "./rollouts.js";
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
  readonly tutor: LessonWriter;
  readonly rules: readonly Rule[];
  /** The step that sank one of these runs, by preference the first. */
  blame(runs: readonly Run[]): Promise<Finding | null>;
  /** Told when the lessons or the curve have changed, and of the lesson that was judged. */
  onProgress(lesson?: Lesson): void;
}

/** A lesson that is yet to be judged, and the failure that it answers. */
interface Candidate extends Pick<Lesson, "text" | "brief" | "examples"> {
  readonly mode: FailureMode;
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
  async run(): Promise<LearningStop> {
    const { train, validation, settings, rollouts, rules } = this.course;
    let survey = await rollouts.of(validation, this.policy);
    this.plot(0, survey);
    for (let round = 1; round <= settings.rounds; round++) {
      if (scoreOf(survey).rate > CEILING) return "no_headroom";
      const surveyed = failureModes(survey, rules);
      if (round === 1 && settings.add.length > 0) {
        for (const text of settings.add) await this.judge(await this.added(text, surveyed), round, surveyed);
      } else {
        const modes = failureModes(await rollouts.of(train, this.policy, settings.rollouts), rules);
        if (modes.length === 0) return "no_headroom";
        const chosen = this.mostPromising(modes, surveyed).slice(0, settings.lessonsPerRound);
        if (chosen.length === 0) return "nothing_to_try";
        for (const mode of chosen) await this.judge(await this.written(mode), round, surveyed);
      }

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

  private async written(mode: FailureMode): Promise<Candidate> {
    const { settings, rollouts, tutor } = this.course;
    const attempt = this.attemptsAt(mode);
    const usual = examplesOf(mode, attempt);
    const examples = settings.blame ? await this.withBlame(usual, mode) : usual;
    const brief = lessonBrief(examples);
    rollouts.stopAtLimit();
    const text = await tutor.write(mode, brief, `${settings.seed} ${attempt}`, rollouts.lab.budget);
    return { text, mode, brief: hashBytes(brief), examples: examples.map(({ run }) => run.id) };
  }

  /** Nobody has said which failure the user's lesson answers. One run of each failed task shows which it cures best. */
  private async added(text: string, surveyed: readonly FailureMode[]): Promise<Candidate> {
    const { validation, rollouts } = this.course;
    const failed = new Set(surveyed.flatMap(({ tasks }) => tasks));
    const runs = await rollouts.of(
      validation.filter(({ id }) => failed.has(id)),
      [...this.policy, text],
    );
    const cured = new Set(runs.filter(passes).map(({ job }) => job.task.id));
    const isAnswered = ({ id }: FailureMode): boolean =>
      this.lessons.some((each) => each.kept && each.failure.id === id);
    const promiseOf = (mode: FailureMode): number =>
      isAnswered(mode) ? -1 : mode.tasks.filter((id) => cured.has(id)).length / (mode.tasks.length + 1);
    const mode = surveyed.reduce((best, each) => (promiseOf(each) > promiseOf(best) ? each : best));
    return { text, mode, brief: null, examples: [] };
  }

  private whyNotTested(text: string): Lesson["outcome"] | null {
    if (text === "") return "unusable";
    if (this.lessons.some((each) => each.text === text)) return "repeated";
    return this.course.settings.drop.includes(lessonIdOf(text)) ? "dropped" : null;
  }

  private async judge(candidate: Candidate, round: number, surveyed: readonly FailureMode[]): Promise<void> {
    const { settings, rollouts } = this.course;
    const { text, mode, brief, examples } = candidate;
    const tasks = tasksToTry(mode, surveyed, this.course.validation);
    const untested = this.whyNotTested(text);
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
      brief,
      examples,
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
    return this.lessons.filter(({ failure, brief }) => failure.id === id && brief !== null).length;
  }

  private plot(round: number, survey: readonly CompletedRun[]): void {
    this.curve.push({ round, lessons: this.policy.length, ...scoreOf(survey) });
    this.course.onProgress();
  }
}
