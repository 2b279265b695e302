import { distinct } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import { contentId } from "../../core/model/hash.js";
import { resolveId } from "../../core/model/ids.js";
import type { LearningRun, LearningStop } from "../../core/model/learning.js";
import {
  type AgentChoice,
  type Finding,
  isSimulated,
  type Run,
  refuseModelForSimulation,
} from "../../core/model/run.js";
import { redact } from "../../core/redact/redact.js";
import { seededRandom, shuffled } from "../../core/stats/random.js";
import { findStep, NotBlamable, whyNotBlamable } from "../../measure/blame/blame.js";
import { type RunExecutor, withExecutor } from "../../measure/runs/executor.js";
import type { CompletedRun } from "../../measure/runs/paired.js";
import { findSuiteSecrets } from "../../measure/suites/find.js";
import { PARTS, type Part, type Suite, type SuiteTask } from "../../measure/suites/format.js";
import { loadSuite } from "../../measure/suites/load.js";
import { readConfig } from "../../platform/config/config.js";
import type { Context } from "../../platform/context.js";
import { checkTarget, enqueueLessons } from "./enqueue.js";
import { checkOwnLesson, chooseLessonWriter, type LessonWriter } from "./lesson-writer.js";
import { LearningLoop } from "./loop.js";
import { type LearningReport, type LearningSettings, type LearnOptions, plannedRuns } from "./options.js";
import { gainBetween, OutOfBudget, Rollouts, scoreOf } from "./rollouts.js";
import { studyOf } from "./study.js";
import { checkMaxPairs } from "./validate.js";

interface LearningContext {
  readonly context: Context;
  readonly options: LearnOptions;
  readonly executor: RunExecutor;
  readonly suite: Suite;
  readonly writer: LessonWriter;
}

/** Makes each planned learning run. Only the first one's lessons are queued: to pick the best would use sealed scores. */
export async function learn(context: Context, options: LearnOptions): Promise<LearningReport> {
  const plan = plannedRuns({
    ...options,
    add: options.add?.map(checkOwnLesson),
    drop: resolveLessonIds(context, options.drop),
  });
  checkMaxPairs(plan[0] as LearningSettings);
  const writer = chooseLessonWriter(context, options);
  checkTarget(context.machine, options);
  const concealed = [...(options.concealed ?? []), ...findSuiteSecrets(options.suite)];
  return withExecutor(context, { ...options, concealed }, async (executor) => {
    const suite = await loadSuite(options.suite, executor.snapshots);
    checkSuite(suite, options.agent);
    const runs: LearningRun[] = [];
    for (const settings of plan) {
      const run = await learnOnce({ context, options, executor, suite, writer }, settings);
      const isFinished = run.final !== null;
      const lessons = isFinished && runs.length === 0 ? enqueueLessons(context, run, options.target) : run.lessons;
      runs.push({ ...run, lessons });
      context.store.learning.save({ ...run, lessons });
      if (!isFinished) break;
    }
    const study = plan.length > 1 ? studyOf(runs, plan.length) : null;
    return { ...(runs[0] as LearningRun), study, spent: executor.spent };
  });
}

/** Scores the sealed tasks, lets the loop learn on the others, and scores the sealed ones again. */
async function learnOnce(learning: LearningContext, settings: LearningSettings): Promise<LearningRun> {
  const { context, options, executor, suite, writer } = learning;
  const { agent } = options;
  // It leaves out the writer and K, so that learning runs which differ in those share what they can.
  const experiment = contentId("ex", { hash: suite.hash, agent, seed: settings.seed });
  const rollouts = new Rollouts(executor, experiment, agent);
  const tasksIn = (part: Part, most?: number): SuiteTask[] =>
    shuffled(
      suite.tasks.filter((task) => task.part === part),
      seededRandom(`${settings.seed} ${part}`),
    ).slice(0, most);
  const sealed: { baseline?: CompletedRun[]; final?: CompletedRun[] } = {};
  const record = (ending: LearningStop | null): LearningRun => ({
    id: contentId("lr", { experiment, settings, writer: writer.identity }),
    experiment,
    suite: { name: suite.name, hash: suite.hash },
    agent: { ...agent, command: agent.command && redact(agent.command) },
    writer: { name: writer.name, model: writer.model },
    simulated: isSimulated(agent),
    seed: settings.seed,
    rollouts: settings.rollouts,
    ending,
    ...sealedScores(sealed.baseline, sealed.final),
    curve: loop.curve,
    lessons: loop.lessons,
    runs: rollouts.completed.size,
    crashed: rollouts.crashed.size,
    updatedAt: new Date(context.now()).toISOString(),
  });
  const loop: LearningLoop = new LearningLoop({
    train: tasksIn("train", settings.trainTasks),
    validation: tasksIn("validation", settings.validationTasks),
    settings,
    rollouts,
    writer,
    rules: readConfig(context.store.home).rules,
    blame: (runs) => findBlamedStep(learning, runs),
    onProgress(lesson) {
      context.store.learning.save(record(null));
      if (lesson) options.onLesson?.(lesson);
    },
  });
  try {
    sealed.baseline = await rollouts.run(tasksIn("test"), []);
    const ending = await loop.run();
    sealed.final = loop.policy.length === 0 ? sealed.baseline : await rollouts.run(tasksIn("test"), loop.policy);
    return record(ending);
  } catch (error) {
    if (error instanceof OutOfBudget) return record(error.limit);
    throw error;
  }
}

function sealedScores(
  before: readonly CompletedRun[] | undefined,
  after: readonly CompletedRun[] | undefined,
): Pick<LearningRun, "baseline" | "final" | "sealed"> {
  const [baseline = null, final = null] = [before, after].map((runs) => runs && scoreOf(runs));
  // With no lesson kept, both scores come from the same runs, and there is nothing to compare.
  const gain = before && after && after !== before ? gainBetween(before, after) : null;
  return { baseline: baseline?.rate ?? null, final: final?.rate ?? null, sealed: { baseline, final, gain } };
}

/**
 * A finding that the user has asked for, else a new one for the first run that can be restored. The findings made here
 * are never preferred, or a resumed run would write other briefs than it did before.
 */
async function findBlamedStep(
  { context: { store }, executor }: LearningContext,
  runs: readonly Run[],
): Promise<Finding | null> {
  const requested = runs.map(({ id }) => store.learning.finding(id, { requested: true })).find((each) => each?.decided);
  const run = runs.find((each) => whyNotBlamable(each) === null);
  if (requested || !run) return requested ?? null;
  const finding = await findStep(executor, run).catch((error: unknown) => {
    // The writer is then shown the last step, as it is without `blame`.
    if (error instanceof NotBlamable) return null;
    throw error;
  });
  if (finding && finding.rollouts > 0) store.learning.keepFinding(finding, { requested: false });
  return finding;
}

function resolveLessonIds({ store }: Context, references: readonly string[] = []): string[] {
  const ids = distinct(store.learning.list().flatMap(({ lessons }) => lessons.map(({ id }) => id)));
  return references.map((each) => resolveId(each, ids, "lesson", "`flywheel learn` prints each lesson's id."));
}

function checkSuite({ name, tasks }: Suite, agent: AgentChoice): void {
  refuseModelForSimulation(agent);
  const missing = PARTS.find((part) => !tasks.some((task) => task.part === part));
  if (missing !== undefined) {
    const remedy = `Learning needs all of ${PARTS.join(", ")}. Put some tasks in a [${missing}] table.`;
    throw new FlywheelError("bad_input", `The suite ${name} has no ${missing} tasks.`, remedy);
  }
  if (isSimulated(agent) && !tasks.some(({ script }) => script)) {
    const message = `No task of the suite ${name} has a \`solution\`, so the simulated agent would do nothing.`;
    throw new FlywheelError("bad_input", message, "Name a real agent with --agent.");
  }
}
