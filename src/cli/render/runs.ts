import type { Finding } from "../../core/model/run.js";
import { count, percent } from "../../core/model/text.js";
import type { BlameReport } from "../../measure/blame/blame.js";
import type { RunDetail, RunEpisode } from "../../measure/blame/episodes.js";
import { describeLimit, describeSpending } from "../run-flags.js";
import { bold, dim, facts, green, hanging, nextSteps, oneLine, plain, red, table, yellow } from "../terminal.js";
import { describeCall, heading } from "./figures.js";
import { describeAgent, SIMULATED } from "./learning.js";

export function renderRuns(runs: readonly RunEpisode[], most: number): string[] {
  if (runs.length === 0)
    return ["There are no such agent runs.", ...nextSteps(["learn", "make some, with a simulated agent"])];
  const rows = runs
    .slice(0, most)
    .map((run) => [
      run.id,
      describeResult(run),
      String(run.steps),
      describeAgent(run.agent),
      oneLine(run.arm),
      oneLine(run.task),
    ]);
  return [
    ...table([["Run", "Check", "Steps", "Agent", "Arm", "Task"].map(dim), ...rows], [2]),
    ...(runs.length > most ? [dim(`The newest ${most} of ${count(runs.length, "run")}. See more with --limit.`)] : []),
    ...nextSteps(["runs RUN", "read one"], ["blame RUN", "find the step that sank one that failed"]),
  ];
}

export function renderRun(run: RunDetail): string[] {
  const { id, calls, finding, output } = run;
  return [
    heading(run.task, id),
    ...facts([
      [
        "result",
        `${describeResult(run)}${run.tier === "gold" ? ", a gold label" : ""}${run.status === "cut_off" ? ". It was cut off" : ""}`,
      ],
      ["agent", describeAgent(run.agent)],
      ["arm", oneLine(`${run.arm}, in ${run.experiment}`)],
      ["prompt", plain(run.prompt.trim())],
      ...run.delivered.map(({ path, text }) => [oneLine(path), plain(text.trim())] as const),
      [run.status === "crashed" ? "reason" : "check", plain(output?.trim() ?? "") || null],
    ]),
    "",
    bold(count(calls.length, "step")),
    ...table(
      calls.map((call, index) => [
        `  ${index + 1}`,
        call.status === "failed" ? red("failed") : call.status,
        describeCall(call),
      ]),
      [0],
    ),
    ...(finding ? ["", ...renderFinding(finding)] : []),
    ...nextSteps(run.label === "fail" && !finding?.decided && [`blame ${id}`, "find the step that sank it"]),
  ];
}

export function renderBlame(report: BlameReport): string[] {
  const { probes, limit, decided, spent } = report;
  const rows = probes.map(({ after, passed, failed }) => [
    after === 0 ? "  from the start" : `  after step ${after}`,
    `${passed} of ${passed + failed} passed`,
  ]);
  return [
    heading(report.task, report.run),
    ...(report.simulated ? [hanging("", yellow(SIMULATED))] : []),
    ...(rows.length > 0
      ? ["", ...renderFinding(report), "", bold(`Continuations: ${describeSpending(spent)}`), ...table(rows)]
      : []),
    ...(decided ? [] : ["", hanging("", limit ? describeLimit(limit) : "To narrow it down, raise --max-rollouts.")]),
  ];
}

function renderFinding({ outcome, step, steps, call, probability, decided, range }: Finding): string[] {
  const accounts = {
    step: `Step ${step} of ${steps} sank it.`,
    never_passes: "No step is to blame: the agent cannot pass this task even from the start.",
    still_passes: "No step is to blame: the agent can still pass after the last one, so it stopped too soon.",
  };
  const [first, last] = range.map((point) => (point === 0 ? "the start" : point > steps ? "the end" : `step ${point}`));
  const doubt = `Probability ${percent(Math.min(probability, 0.99))}${first === last ? "" : `; with 95%, from ${first} to ${last}`}.`;
  return [
    hanging("", `${decided ? "" : yellow("Undecided. The likeliest account: ")}${bold(accounts[outcome])} ${doubt}`),
    ...(call ? [hanging("  ", describeCall(call))] : []),
  ];
}

function describeResult({ label, status }: RunEpisode): string {
  if (label === "unknown") return dim(status === "crashed" ? "crashed" : "none");
  return label === "pass" ? green("pass") : red("fail");
}
