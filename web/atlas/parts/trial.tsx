import type { JSX } from "preact";
import { count, grouped } from "../../../src/core/model/text.js";
import type { Arm, AtlasTrial } from "../../../src/report/atlas/data.js";
import { useScene } from "../context.js";
import { date, spoken } from "../format.js";
import { VerdictBadge } from "./badges.js";
import { Interval } from "./marks.js";
import { ClusterLink } from "./text.js";

const KINDS: Record<AtlasTrial["treatment"], string> = { fix: "Trial", placebo: "Placebo trial", nothing: "A/A run" };
const MEASURES: Record<AtlasTrial["measure"], string> = {
  pass: "jobs done without the failure",
  recurrence: "sessions without the failure",
  detour: "shorter detours",
};
const STOPS: Record<string, string> = {
  decided: "",
  rounds: "",
  plan: "ran its plan",
  void_pairs: "its last pairs did not count",
  job_not_done: "neither arm does the job",
  runs: "stopped at its limit of runs",
  time: "stopped at its time limit",
  dollars: "stopped at its budget",
  deadline: "reached its deadline",
  interrupt: "interrupted",
};

export function TrialList({
  trials,
  ofOneCluster = false,
}: {
  trials: readonly AtlasTrial[];
  ofOneCluster?: boolean;
}): JSX.Element {
  return (
    <ul class="entries">
      {trials.map((trial) => (
        <TrialLine key={trial.id} trial={trial} namesCluster={!ofOneCluster} />
      ))}
    </ul>
  );
}

export function describeStop(stop: string | null): string {
  return stop === null ? "not finished" : (STOPS[stop] ?? spoken(stop));
}

function TrialLine({ trial, namesCluster }: { trial: AtlasTrial; namesCluster: boolean }): JSX.Element {
  const { data, href } = useScene();
  const { method, fix, treatment, control, treated, simulated } = trial;
  const share = ({ affected, size }: Arm): string => `${grouped(affected)} of ${grouped(size)}`;
  const [unit, given] = [method === "field" ? "sessions" : "runs", treatment === "placebo" ? "the placebo" : "the fix"];
  const kind = method === "field" ? "Field trial" : KINDS[treatment];
  const isEmpty = control.size + treated.size === 0;
  const comparison =
    treatment === "nothing"
      ? `of one arm, and ${share(treated)} of the other.`
      : `without ${given}, and ${share(treated)} with it.`;
  const facts = [
    namesCluster && treatment !== "fix" && kind,
    simulated ? "simulated agent" : [trial.driver, trial.model].filter(Boolean).join(", "),
    trial.tasks && `${trial.tasks.powered ? "" : "speaks only of its "}${count(trial.tasks.count, "task")}`,
    trial.voidPairs > 0 && `${count(trial.voidPairs, "pair")} not counted`,
    date(trial.day),
    describeStop(trial.stop),
  ];
  return (
    <li>
      <div>
        <p class="title">{namesCluster ? <ClusterLink id={trial.cluster} otherwise={trial.problem} /> : kind}</p>
        <p class="muted small">
          {facts.filter(Boolean).join(" · ")}
          {namesCluster && data.fixes.some(({ id }) => id === fix) && (
            <>
              {" "}
              · <a href={href(`fix/${fix}`)}>the fix</a>
            </>
          )}
        </p>
        <p class="muted small">
          {isEmpty ? `No ${unit} have been counted.` : `The failure came in ${share(control)} ${unit} ${comparison}`}
        </p>
        {trial.overfit && (
          <p class="small">
            <strong>Overfit.</strong> The fix helps on the tasks that it was made from, and the held-out tasks
            contradict that.
          </p>
        )}
      </div>
      {!isEmpty && (
        <div class="result">
          <VerdictBadge verdict={trial.verdict} simulated={simulated} />
          <Interval gain={trial.gain} />
          <p class="muted small">
            in {MEASURES[trial.measure]}, at {Number((100 * (1 - trial.alpha)).toFixed(2))}%
          </p>
        </div>
      )}
    </li>
  );
}
