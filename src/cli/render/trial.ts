import { groupBy } from "../../core/model/collections.js";
import { count, grouped, percent } from "../../core/model/text.js";
import type { Basis, LeftOut, Trial, TrialTask } from "../../core/model/trial.js";
import { type ArmTotals, describeChange, doubtIn, tasksTried, totalsOf } from "../../measure/trial/judge.js";
import type { Forecast, TrialPlan } from "../../measure/trial/plan.js";
import type { TrialReport } from "../../measure/trial/run.js";
import { describeLimit, describeSpending } from "../run-flags.js";
import {
  bold,
  dim,
  type Fact,
  facts,
  green,
  hanging,
  type NextStep,
  nextSteps,
  oneLine,
  red,
  table,
  yellow,
} from "../terminal.js";
import { day } from "./figures.js";

const SIMULATED = "The agent is simulated. This says nothing about a real one, and is never evidence.";
const PAINTS = { helped: green, harmed: red, no_effect: yellow, inconclusive: yellow };
const BASES: Record<Basis, string | null> = {
  recorded: "at the commit that was recorded",
  nearest: "at the commit nearest in time",
  today: "on today's files, for want of a commit",
  suite: null,
  none: null,
};

export function renderTrialPlan(plan: TrialPlan): string[] {
  const { trial, limits, forecast } = plan;
  const budget = limits.usd === null ? "" : `, ${dollars(limits.usd)}`;
  return [
    headline(trial),
    ...facts([
      ...aboutPlan(plan),
      ["so far", trial.pairs.length > 0 ? `${count(trial.pairs.length, "pair")}, ${describeVerdict(trial)}` : null],
      ["limits", `${count(limits.runs, "run")}${budget}, and ${limits.timeoutMs / 1000} s for each run`],
      ["a run", forecast && !trial.simulated ? describeCost(forecast) : null],
    ]),
    "",
    ...(forecast ? renderForecast(forecast) : ["It is decided, so there is nothing to run."]),
    ...(trial.simulated ? ["", hanging("", yellow(SIMULATED))] : []),
  ];
}

export function renderTrialReport({ plan, spent, ...trial }: TrialReport): string[] {
  return [
    headline(trial),
    ...facts([
      ...aboutPlan({ ...plan, trial }),
      ["spent", spent ? describeSpending(spent) : "nothing: it was decided before"],
    ]),
    ...renderResult(trial),
    ...nextSteps(...stepsAfter(trial)),
  ];
}

export function renderTrial(trial: Trial): string[] {
  const byTask = groupBy(trial.pairs, ({ task }) => task);
  const rows = trial.tasks.flatMap(({ id, heldOut, basis, commit, resumed, prompt }) => {
    const pairs = byTask.get(id);
    if (!pairs) return [];
    const passes = (["control", "treated"] as const).map(
      (arm) => `${totalsOf({ ...trial, pairs }, arm).passed}/${pairs.length}`,
    );
    const files = [basis, commit?.slice(0, 8), resumed && "resumed"].filter(Boolean).join(" ");
    return [[`  ${oneLine(id)}`, ...passes, heldOut ? "yes" : "no", files, oneLine(prompt)]];
  });
  const header = ["  TASK", "CONTROL", "TREATED", "HELD OUT", "FILES", "PROMPT"].map(dim);
  return [
    headline(trial),
    ...renderResult(trial),
    ...(rows.length > 0 ? ["", ...table([header, ...rows], [1, 2])] : []),
  ];
}

export function renderTrialTable(trials: readonly Trial[]): string[] {
  if (trials.length === 0) return ["No trials.", ...nextSteps(["trial-run --cluster ID --dry-run", "plan one"])];
  const header = ["ID", "DAY", "OF", "AGENT", "PAIRS", "VERDICT", "CHANGE"].map(dim);
  const rows = trials.map((trial) => [
    trial.id,
    day(trial.updatedAt),
    { fix: String(trial.fix), placebo: "a placebo", nothing: "A/A" }[trial.treatment],
    describeAgent(trial),
    String(trial.pairs.length),
    describeVerdict(trial),
    describeChange(trial),
  ]);
  return table([header, ...rows], [4]);
}

function headline(trial: Trial): string {
  const { id, treatment, kind, fix, cluster, simulated } = trial;
  const what = {
    fix: `trial of ${kind} ${fix}`,
    placebo: `trial of a placebo for ${fix}`,
    nothing: `A/A run on ${cluster}`,
  };
  return hanging(
    "",
    `${bold(id)}  ${simulated ? `simulated ${what[treatment]}` : `${what[treatment]}, with ${describeAgent(trial)}`}`,
  );
}

function describeAgent({ agent: { driver, model } }: Trial): string {
  return oneLine(model ? `${driver} (${model})` : driver);
}

function describeVerdict({ verdict, overfit, simulated }: Trial): string {
  return `${PAINTS[verdict](verdict)}${overfit ? ", overfit" : ""}${simulated ? " (simulated)" : ""}`;
}

function aboutPlan({ trial, title, advice, tasks, leftOut, notices }: TrialPlan): Fact[] {
  const attempt = `number ${trial.attempt} for this failure, so it takes stronger evidence`;
  return [
    ["failure", oneLine(title)],
    ["advice", advice && trial.treatment === "fix" ? oneLine(advice) : null],
    ["tasks", describeTasks(tasks, trial.suite)],
    ...describeLeftOut(leftOut),
    ["trial", trial.attempt !== null && trial.attempt > 1 ? attempt : null],
    ...notices.map((text): Fact => ["notice", oneLine(text)]),
  ];
}

function describeTasks(tasks: readonly TrialTask[], suite: string | null): string {
  const resumed = tasks.filter((task) => task.resumed).length;
  return [
    `${tasks.length} from ${suite === null ? "your episodes" : `the suite ${oneLine(suite)}`}`,
    `${tasks.filter(({ heldOut }) => heldOut).length} held out`,
    ...[...groupBy(tasks, ({ basis }) => BASES[basis])].flatMap(([where, all]) =>
      where ? `${all.length} ${where}` : [],
    ),
    ...(resumed > 0 ? [`${resumed} resumed just before the mistake`] : []),
  ].join(", ");
}

function describeLeftOut(leftOut: readonly LeftOut[]): Fact[] {
  return [...groupBy(leftOut, ({ reason }) => reason)].map(([reason, all]) => ["left out", `${all.length}: ${reason}`]);
}

function describeCost({ perRun: { usd, tokens, from } }: Forecast): string {
  if (tokens === null) return "its cost is not known until one has been run";
  const price = usd === null ? "at a price that is not known" : `or ${dollars(usd)}`;
  return `about ${count(tokens, "token")} ${price}, going by ${from === "runs" ? "the runs so far" : "the episodes"}`;
}

function renderForecast({ scenarios }: Forecast): string[] {
  const runs = (amount: number | null): string => (amount === null ? "over 1,200" : grouped(amount));
  const header = ["  IF PASSES RISE", "RUNS", "9 IN 10", "COST", "WITHIN THE LIMITS"].map(dim);
  const rows = scenarios.map((each) => [
    `  ${percent(each.control)} → ${percent(each.treated)}`,
    runs(each.runs),
    runs(each.mostRuns),
    each.usd === null ? "unknown" : dollars(each.usd),
    `${percent(each.chance)} chance`,
  ]);
  return [bold("What a verdict is likely to take"), ...table([header, ...rows], [1, 2, 3])];
}

function renderResult(trial: Trial): string[] {
  const [control, treated] = [totalsOf(trial, "control"), totalsOf(trial, "treated")];
  const row = (name: string, key: keyof ArmTotals): string[] => [
    dim(`  ${name}`),
    String(control[key]),
    String(treated[key]),
    "",
  ];
  const measure = trial.measure === "pass" ? "The pass rate changed by" : "The chance of the shorter detour changed by";
  const rows = [
    [dim(`  of ${count(trial.pairs.length, "pair")}`), dim("CONTROL"), dim("TREATED"), ""],
    ...(trial.measure === "pass" ? [row("passed", "passed")] : []),
    row("met the failure", "metFailure"),
    row("did the job", "didJob"),
    row("calls lost", "detourCalls"),
  ];
  const result = trial.pairs.length === 0 ? "No pair was finished." : `${measure} ${describeChange(trial)}.`;
  return [
    ...(trial.pairs.length === 0 ? [] : ["", ...table(rows, [1, 2])]),
    "",
    hanging("", `${bold(describeVerdict(trial))}. ${result}`),
    ...[...caveatsOf(trial), ...describeStop(trial)].map((text) => hanging("", dim(text))),
    ...(trial.simulated ? [hanging("", yellow(SIMULATED))] : []),
  ];
}

function caveatsOf(trial: Trial): string[] {
  const { verdict, treatment, overfit, powered, pairs, voidPairs } = trial;
  if (pairs.length === 0) return [];
  const { tasks, heldOut } = tasksTried(trial);
  const isChange = verdict === "helped" || verdict === "harmed";
  return [
    powered
      ? `It is powered: ${heldOut} of the ${tasks} tasks tried were held out.`
      : `It speaks only of the ${count(tasks, "task")} tried, ${heldOut} held out. To be powered it needs 60 held out.`,
    overfit && "The fix helps on the tasks that it was made from, and the held-out tasks contradict that.",
    totalsOf(trial, "control").metFailure === 0 &&
      "Without the fix the failure never came back, so there was nothing to prevent.",
    treatment !== "fix" && isChange && "No fix was given, so this is chance, or the effect of any text at all.",
    treatment !== "fix" && !trial.simulated && "It is a check on the method, and is not recorded as evidence.",
    voidPairs.length > 0 &&
      `Not counted: ${count(voidPairs.length, "pair")} in which a run crashed or was refused, or the fix went astray.`,
    doubtIn(trial) > 0 &&
      `The fix may be the cause of ${doubtIn(trial)}, so a gain has to outweigh that many lost pairs.`,
  ].flatMap((text) => text || []);
}

function describeStop({ stop, voidPairs }: Trial): string[] {
  switch (stop) {
    case "decided":
      return [];
    case null:
      return ["It has not finished. The same `trial-run` goes on from here."];
    case "plan":
      return ["Stopped at the limit on repeats. With a higher one, the same command goes on from here."];
    case "void_pairs":
      return [
        `Stopped, because several pairs in a row did not count. In the last: ${oneLine(voidPairs.at(-1)?.reason ?? "")}`,
      ];
    case "dollars":
      return [
        "Stopped at the budget: what is left does not cover the most that the next request could cost. The same command goes on from here, and starts again any run that was cut short. Raise --budget-usd if no run finishes.",
      ];
    case "job_not_done":
      return [
        "Stopped, because no run in either arm did the job. It may need the network, or files that git does not have.",
      ];
    default:
      return [describeLimit(stop)];
  }
}

function stepsAfter({ id, fix, cluster, simulated, treatment, verdict }: Trial): NextStep[] {
  const details: NextStep = [`trials ${id}`, "see it task by task"];
  if (simulated && fix === null) return [[`show ${cluster}`, "see what the agent did"]];
  if (simulated) return [[`trial-run ${fix} --agent claude --dry-run`, "see what a real trial would take"]];
  return treatment === "fix" && verdict === "helped"
    ? [[`show ${fix}`, "see the fix, and what the gate now says"], details]
    : [details];
}

function dollars(amount: number): string {
  return `$${amount > 0 && amount < 0.01 ? amount.toPrecision(1) : amount.toFixed(2)}`;
}
