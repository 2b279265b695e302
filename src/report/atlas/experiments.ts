import { pick } from "../../core/model/collections.js";
import type { LearningRun, Gain as PairedGain } from "../../core/model/learning.js";
import { localDayOf } from "../../core/model/periods.js";
import { clipEnd } from "../../core/model/text.js";
import type { Trial } from "../../core/model/trial.js";
import type { FieldTrial } from "../../measure/field/record.js";
import type { Arm, AtlasLearning, AtlasTrial, Gain, Tested } from "./data.js";

const LONGEST_LESSON = 400;
const NOT_IN_FIELD_TRIALS = { driver: null, model: null, simulated: false, tasks: null, overfit: false, voidPairs: 0 };

function gainOf({ delta, interval: [low, high] }: Pick<PairedGain, "delta" | "interval">, unit: Gain["unit"]): Gain {
  return { delta, low, high, unit };
}

/** The cluster that a trial's failures are in now. */
type Subject = Pick<AtlasTrial, "cluster" | "problem">;

export function describeTrial(trial: Trial, subject: Subject): AtlasTrial {
  const { agent, pairs } = trial;
  const armOf = (arm: "control" | "treated"): Arm => ({
    size: pairs.length,
    affected: pairs.filter((pair) => pair[arm].metFailure).length,
  });
  return {
    ...pick(trial, "id", "fix", "treatment", "measure", "simulated", "verdict", "overfit", "alpha", "stop"),
    ...subject,
    method: "trial",
    voidPairs: trial.voidPairs.length,
    driver: agent.driver,
    model: agent.model ?? null,
    gain: gainOf(trial, "share"),
    control: armOf("control"),
    treated: armOf("treated"),
    tasks: { count: trial.tasks.length, powered: trial.powered },
    day: localDayOf(Date.parse(trial.updatedAt)),
  };
}

export function describeFieldTrial(trial: FieldTrial, subject: Subject): AtlasTrial {
  const { outcome, control, treated, state } = trial;
  return {
    ...pick(trial, "id", "fix", "verdict", "alpha"),
    ...subject,
    ...NOT_IN_FIELD_TRIALS,
    method: "field",
    treatment: "fix",
    measure: outcome,
    gain: gainOf(trial, outcome === "recurrence" ? "share" : "calls"),
    control: { size: control.sessions, affected: control.affected },
    treated: { size: treated.sessions, affected: treated.affected },
    stop: state,
    day: localDayOf(Date.parse(trial.endedAt ?? trial.startedAt)),
  };
}

export function describeLearning(run: LearningRun): AtlasLearning {
  const { suite, agent, sealed, lessons } = run;
  const tested = (gain: PairedGain | null): Tested | null =>
    gain && { verdict: gain.verdict, gain: gainOf(gain, "share"), tasks: gain.tasks };
  return {
    ...pick(run, "id", "simulated", "seed", "rollouts", "ending", "curve"),
    suite: suite.name,
    driver: agent.driver,
    model: agent.model ?? null,
    baseline: sealed.baseline,
    final: sealed.final,
    test: tested(sealed.gain),
    lessons: lessons.map(({ text, outcome, round, validation }) => ({
      outcome,
      round,
      text: clipEnd(text, LONGEST_LESSON),
      test: tested(validation),
    })),
    day: localDayOf(Date.parse(run.updatedAt)),
  };
}
