import { describeScore } from "../../core/model/format.js";
import type { Gain, LearningRun, LearningStop, Lesson, Score, Spread, Study } from "../../core/model/learning.js";
import type { AgentChoice } from "../../core/model/run.js";
import { count, percent } from "../../core/model/text.js";
import type { LearningReport } from "../../workflows/learn/options.js";
import { describeLimit, describeSpending } from "../run-flags.js";
import { dim, facts, green, hanging, nextSteps, oneLine, table, yellow } from "../terminal.js";
import { day, heading, section } from "./figures.js";

export const SIMULATED =
  "The agent is simulated. This shows how the method works, and says nothing about a real agent.";

const BAR_WIDTH = 20;

export function renderLearning(report: LearningReport): string[] {
  const { id, suite, agent, writer, rollouts, lessons, study } = report;
  const ending = (study?.replicates.at(-1) ?? report).ending;
  const queued = lessons.filter(({ fix }) => fix !== null).length;
  const setting = `Agent ${describeAgent(agent)}, writer ${oneLine(`${writer.name} ${writer.model ?? ""}`)}, K = ${rollouts}`;
  return [
    heading(`Learning on the suite ${suite.name}`, id),
    hanging(
      "",
      `${setting}. ${count(report.runs, "run")}${report.crashed > 0 ? `, and ${report.crashed} that crashed` : ""}.`,
    ),
    ...(report.simulated ? [hanging("", yellow(SIMULATED))] : []),
    ...section("Lessons", lessons.flatMap(renderLesson)),
    ...section("Validation tasks, which also chose the lessons", renderCurve(report)),
    ...section("Sealed tasks, which decided nothing", renderSealed(report)),
    ...(study ? renderStudy(study) : []),
    ...(ending ? ["", hanging("", describeEnding(ending, report))] : []),
    dim(`This command: ${describeSpending(report.spent)}.`),
    ...nextSteps(queued > 0 && ["review", `decide on ${count(queued, "lesson")}`], [
      `runs --failed --experiment ${report.experiment}`,
      "list the runs that failed",
    ]),
  ];
}

export function renderLearningRuns(runs: readonly LearningRun[]): string[] {
  if (runs.length === 0)
    return ["Nothing has been learnt yet.", ...nextSteps(["learn", "try it, with a simulated agent"])];
  const rows = runs.map(({ id, updatedAt, suite, agent, rollouts, baseline, final, lessons }) => [
    id,
    day(updatedAt),
    oneLine(suite.name),
    describeAgent(agent),
    String(rollouts),
    String(lessons.filter(({ kept }) => kept).length),
    baseline === null || final === null ? "unfinished" : `${percent(baseline)} → ${percent(final)}`,
  ]);
  return table([["Id", "Day", "Suite", "Agent", "K", "Kept", "Sealed"].map(dim), ...rows], [4, 5]);
}

export function describeAgent({ driver, model }: AgentChoice): string {
  return driver === "fake" ? "fake (simulated)" : oneLine(`${driver} ${model ?? ""}`);
}

function renderLesson({ id, text, kept, outcome, round, failure, brief, validation, fix }: Lesson): string[] {
  const label = `  ${(kept ? green : dim)(outcome.padEnd(8))}  `;
  const origin = `Round ${round}, ${brief === null ? "your own" : `from ${count(failure.tasks, "training task")}`}.`;
  const test =
    validation &&
    `${describeGain(validation)} in ${count(validation.pairs, "pair")} on ${count(validation.tasks, "task")}.`;
  return [
    hanging(label, oneLine(text) || `(no usable reply about: ${oneLine(failure.message)})`),
    hanging(" ".repeat(12), dim([origin, test, text && id, fix].filter(Boolean).join(" "))),
  ];
}

function renderCurve({ curve }: LearningRun): string[] {
  return table(
    curve.map((point) => [
      `  round ${point.round}`,
      count(point.lessons, "lesson"),
      "█".repeat(Math.round(BAR_WIDTH * point.rate)).padEnd(BAR_WIDTH, "·"),
      describeScore(point),
    ]),
  );
}

function renderSealed({ sealed: { baseline, final, gain } }: LearningRun): string[] {
  const scored = (score: Score | null): string | null =>
    score && `${describeScore(score)}, ${score.passed} of ${score.tasks}`;
  return facts([
    ["baseline", scored(baseline)],
    ["final", final && !gain ? "the same, since no lesson was kept" : scored(final)],
    ["gain", gain && `${describeGain(gain)}: ${gain.verdict.replace("_", " ")}`],
  ]);
}

function renderStudy({ planned, replicates, sweep, lessons }: Study): string[] {
  const finished = replicates.filter(({ final }) => final !== null).length;
  if (finished === 0) return [];
  const rows = sweep.map((row) => [
    `  ${row.rollouts}`,
    String(row.replicates),
    percent(row.baseline.mean),
    percent(row.final.mean),
    row.lessonsKept.mean.toFixed(1),
    String(Math.round(row.runs.mean)),
    describeSpread(row.gain),
  ]);
  const header = ["  K", "Replicates", "Baseline", "Final", "Lessons", "Runs", "Gain in points"].map(dim);
  return [
    ...section(
      `Means over ${finished} of ${count(planned, "learning run")}. The one above is the first`,
      table([header, ...rows], [1, 2, 3, 4, 5]),
    ),
    ...section(
      "How often a failure got a lesson that was kept",
      table(
        lessons.map(({ kept, tried, message }) => [
          `  ${kept} of ${finished}`,
          dim(`tried in ${tried}`),
          oneLine(message),
        ]),
      ),
    ),
  ];
}

function describeEnding(ending: LearningStop, { study }: LearningReport): string {
  const subject = study ? "The last learning run" : "It";
  if (ending === "no_headroom")
    return `${subject} stopped because there is no headroom: too little fails to learn from.`;
  if (ending === "nothing_to_try") return `${subject} stopped because every failure has had its attempts.`;
  return ending === "rounds" ? `${subject} used all its rounds. More --rounds may learn more.` : describeLimit(ending);
}

function describeGain({ delta, interval: [low, high] }: Gain): string {
  return `${points(delta)} points (${points(low)} to ${points(high)})`;
}

function describeSpread({ mean, deviation, min, max }: Spread): string {
  return deviation === null
    ? points(mean)
    : `${points(mean)}, SD ${Math.round(100 * deviation)}, ${points(min)} to ${points(max)}`;
}

function points(share: number): string {
  const rounded = Math.round(100 * share);
  return rounded > 0 ? `+${rounded}` : String(rounded);
}
