import { hashBytes } from "../../core/model/hash.js";
import type { CurvePoint, LearningStop, Lesson } from "../../core/model/learning.js";
import type { Rule } from "../../core/model/rule.js";
import type { Finding, Run } from "../../core/model/run.js";
import type { CompletedRun } from "../../measure/runs/paired.js";
import type { SuiteTask } from "../../measure/suites/format.js";
import { examplesOf, type LessonExample, lessonBrief } from "./brief.js";
import { commonestMessage, type FailureMode, failureModes } from "./failures.js";
import type { LessonWriter } from "./lesson-writer.js";
import type { LearningSettings } from "./options.js";
import { type LessonPolicy, passes, type Rollouts, scoreOf } from "./rollouts.js";
import { didHarm, lessonIdOf, tasksToTry, validate } from "./validate.js";

/** Above this pass rate there is too little left to gain. */
const CEILING = 0.95;
const ATTEMPTS_AT_A_FAILURE = 2;
/** A failure that has had a lesson must be this much more common than a new one to come first again. */
const DISCOUNT = 4;

/** The loop's input. It leaves out the sealed tasks and their scores, so that they can decide nothing. */
export interface LoopInput {
  readonly train: readonly SuiteTask[];
  readonly validation: readonly SuiteTask[];
  readonly settings: LearningSettings;
  readonly rollouts: Rollouts;
  readonly writer: LessonWriter;
  readonly rules: readonly Rule[];
  /** Finds the step that made one of these runs fail, trying the first run first. */
  blame(runs: readonly Run[]): Promise<Finding | null>;
  /** Told when the lessons or the curve have changed, and of the lesson that was judged. */
  onProgress(lesson?: Lesson): void;
}

/** A lesson that is yet to be judged, and the failure that it answers. */
interface LessonCandidate extends Pick<Lesson, "text" | "brief" | "examples"> {
  readonly mode: FailureMode;
}

/** Roll out, cluster the failures, write a lesson, test it, and keep it or not. */
export class LearningLoop {
  lessons: readonly Lesson[] = [];
  readonly curve: CurvePoint[] = [];

  constructor(private readonly input: LoopInput) {}

  get policy(): LessonPolicy {
    return this.lessons.filter(({ kept }) => kept).map(({ text }) => text);
  }

  /** While the policy stays the same, so do the rollouts, and they are not paid for again. */
  async run(): Promise<LearningStop> {
    const { train, validation, settings, rollouts, rules } = this.input;
    let validationRuns = await rollouts.run(validation, this.policy);
    this.recordScore(0, validationRuns);
    for (let round = 1; round <= settings.rounds; round++) {
      if (scoreOf(validationRuns).rate > CEILING) return "no_headroom";
      const validationModes = failureModes(validationRuns, rules);
      if (round === 1 && settings.add.length > 0) {
        for (const text of settings.add)
          await this.evaluate(await this.matchOwnLesson(text, validationModes), round, validationModes);
      } else {
        const modes = failureModes(await rollouts.run(train, this.policy, settings.rollouts), rules);
        if (modes.length === 0) return "no_headroom";
        const chosen = this.rank(modes, validationModes).slice(0, settings.lessonsPerRound);
        if (chosen.length === 0) return "nothing_to_try";
        for (const mode of chosen) await this.evaluate(await this.writeLesson(mode), round, validationModes);
      }

      const latest = await rollouts.run(validation, this.policy);
      if (didHarm(validationRuns, latest)) this.dropLessonsOf(round);
      else validationRuns = latest;
      this.recordScore(round, validationRuns);
    }
    return "rounds";
  }

  /** Failures that the validation tasks show too come first, and then the commonest. */
  private rank(modes: readonly FailureMode[], validationModes: readonly FailureMode[]): FailureMode[] {
    const shared = new Set(validationModes.map(({ id }) => id));
    const weightOf = (mode: FailureMode): number => mode.tasks.length / DISCOUNT ** this.attemptsAt(mode);
    return modes
      .filter((mode) => this.attemptsAt(mode) < ATTEMPTS_AT_A_FAILURE)
      .sort((a, b) => Number(shared.has(b.id)) - Number(shared.has(a.id)) || weightOf(b) - weightOf(a));
  }

  private async writeLesson(mode: FailureMode): Promise<LessonCandidate> {
    const { settings, rollouts, writer } = this.input;
    const attempt = this.attemptsAt(mode);
    const usual = examplesOf(mode, attempt);
    const examples = settings.blame ? await this.addBlamedStep(usual, mode) : usual;
    const brief = lessonBrief(examples);
    rollouts.stopAtLimit();
    const text = await writer.write(mode, brief, `${settings.seed} ${attempt}`, rollouts.executor.budget);
    return { text, mode, brief: hashBytes(brief), examples: examples.map(({ run }) => run.id) };
  }

  /** Nobody has said which failure the user's lesson answers. One run of each failed task shows which it cures best. */
  private async matchOwnLesson(text: string, validationModes: readonly FailureMode[]): Promise<LessonCandidate> {
    const { validation, rollouts } = this.input;
    const failed = new Set(validationModes.flatMap(({ tasks }) => tasks));
    const runs = await rollouts.run(
      validation.filter(({ id }) => failed.has(id)),
      [...this.policy, text],
    );
    const cured = new Set(runs.filter(passes).map(({ job }) => job.task.id));
    const isAnswered = ({ id }: FailureMode): boolean =>
      this.lessons.some((each) => each.kept && each.failure.id === id);
    const cureRateOf = (mode: FailureMode): number =>
      isAnswered(mode) ? -1 : mode.tasks.filter((id) => cured.has(id)).length / (mode.tasks.length + 1);
    const mode = validationModes.reduce((best, each) => (cureRateOf(each) > cureRateOf(best) ? each : best));
    return { text, mode, brief: null, examples: [] };
  }

  private reasonToSkip(text: string): Lesson["outcome"] | null {
    if (text === "") return "unusable";
    if (this.lessons.some((each) => each.text === text)) return "repeated";
    return this.input.settings.drop.includes(lessonIdOf(text)) ? "dropped" : null;
  }

  private async evaluate(
    candidate: LessonCandidate,
    round: number,
    validationModes: readonly FailureMode[],
  ): Promise<void> {
    const { settings, rollouts } = this.input;
    const { text, mode, brief, examples } = candidate;
    const tasks = tasksToTry(mode, validationModes, this.input.validation);
    const untested = this.reasonToSkip(text);
    const validation = untested ? null : await validate(rollouts, this.policy, text, tasks, settings);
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
    this.input.onProgress(lesson);
  }

  /** Searching for the failing step costs a dozen rollouts, so it is done for one example, which is put first. */
  private async addBlamedStep(
    usual: readonly LessonExample[],
    { failures }: FailureMode,
  ): Promise<readonly LessonExample[]> {
    const finding = await this.input.blame([...usual, ...failures].map(({ run }) => run));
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

  private recordScore(round: number, validationRuns: readonly CompletedRun[]): void {
    this.curve.push({ round, lessons: this.policy.length, ...scoreOf(validationRuns) });
    this.input.onProgress();
  }
}
