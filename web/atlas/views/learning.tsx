import type { JSX } from "preact";
import { describeScore } from "../../../src/core/model/format.js";
import type { Score } from "../../../src/core/model/learning.js";
import { count, percent } from "../../../src/core/model/text.js";
import type { AtlasLearning } from "../../../src/report/atlas/data.js";
import { Badge } from "../../shared/icon.js";
import { useScene } from "../context.js";
import { date, describeGain } from "../format.js";
import { StateBadge, VerdictBadge } from "../parts/badges.js";
import { Chart } from "../parts/chart.js";
import { Interval } from "../parts/marks.js";
import { Empty, Heading, Prose, Stats } from "../parts/text.js";
import { describeStop } from "../parts/trial.js";

export function LearningView(): JSX.Element {
  const { learning } = useScene().data;
  return (
    <>
      <Heading title="Learning">
        Lessons are chosen on validation tasks. Only the sealed tasks give a fair score.
      </Heading>
      {learning.length === 0 && (
        <div class="card">
          <Empty
            title="Nothing learned yet"
            text="`flywheel learn` writes lessons from graded runs, and keeps those that help."
          />
        </div>
      )}
      {learning.map((run) => (
        <Run key={run.id} run={run} />
      ))}
    </>
  );
}

function Run({ run }: { run: AtlasLearning }): JSX.Element {
  const { suite, driver, model, simulated, seed, rollouts, ending, curve, baseline, final, test } = run;
  const facts = [`${count(rollouts, "rollout")} a task`, `seed ${seed}`, date(run.day), describeStop(ending)];
  const sealed = (name: string, score: Score | null): [string, string] =>
    score
      ? [`${name} (${score.interval.map(percent).join(" to ")})`, percent(score.rate)]
      : [`${name}: not scored`, "–"];
  return (
    <section class="card panel">
      <div class="panel-head">
        <h2 class="inline">
          Suite {suite}, on {simulated ? "a simulated agent" : (model ?? driver)}
          {simulated && (
            <Badge tone="warn" icon="flask">
              Says nothing about a real one
            </Badge>
          )}
        </h2>
        <p class="muted small">{facts.filter(Boolean).join(" · ")}</p>
      </div>
      <div class="halves">
        {curve.length > 0 && (
          <Chart
            kind="line"
            scale="percent"
            height={220}
            label={`${simulated ? "Simulated pass" : "Pass"} rate on the validation tasks, with 95% intervals`}
            ticks={curve.map(({ round }) => (round === 0 ? "Start" : `Round ${round}`))}
            values={curve.map(({ rate }) => 100 * rate)}
            intervals={curve.map(({ interval: [low, high] }) => [100 * low, 100 * high])}
            readings={curve.map(
              (point) => `Round ${point.round}, ${count(point.lessons, "lesson")}: ${describeScore(point)}`,
            )}
          />
        )}
        <div class="stack">
          <h3>On the sealed tasks</h3>
          {baseline || final ? (
            <Stats of={[sealed("without lessons", baseline), sealed("with them", final)]} />
          ) : (
            <p class="muted">Not scored.</p>
          )}
          {test && (
            <p class="inline">
              <VerdictBadge verdict={test.verdict} simulated={simulated} /> <Interval gain={test.gain} />
            </p>
          )}
          {run.lessons.length > 0 && <h3>Each lesson, on some validation tasks</h3>}
          <Lessons lessons={run.lessons} />
        </div>
      </div>
    </section>
  );
}

function Lessons({ lessons }: Pick<AtlasLearning, "lessons">): JSX.Element {
  return (
    <ul class="lessons">
      {lessons.map(({ text, outcome, round, test }, index) => {
        const words = test && describeGain(test.gain);
        return (
          <li key={index}>
            <StateBadge state={outcome} />
            <p>
              <Prose text={text || `Lesson ${index + 1}.`} />
              <br />
              <span class="muted small">
                Round {round}
                {words && `, ${words.size} (${words.interval}) on ${count(test.tasks, "task")}`}
              </span>
            </p>
          </li>
        );
      })}
    </ul>
  );
}
