import { clientNamed } from "../../clients/registry.js";
import type { Detour } from "../../core/model/call.js";
import type { FieldWait } from "../../core/model/field.js";
import { count, grouped, listed } from "../../core/model/text.js";
import { MAX_FORECAST_SESSIONS } from "../../core/stats/sessions.js";
import type { FieldPlan } from "../../measure/field/design.js";
import { describeArms, type FieldArm, type FieldTrial } from "../../measure/field/record.js";
import { bold, facts, green, nextSteps, notice, oneLine, red, yellow } from "../terminal.js";
import { day } from "./figures.js";

const ENOUGH_HISTORY = 20;
const ENDINGS = { decided: "decided", deadline: "reached its deadline", stopped: "stopped" };

export function renderFieldPlan({ fix, agents, outcome, ceiling, forecast, weeks, approvals }: FieldPlan): string[] {
  const { sessions, affected, sessionsPerWeek, ifItWorks, ifItHalves } = forecast;
  const where = fix.scope.kind === "project" ? `in ${oneLine(fix.scope.root)}` : "on this machine";
  const isOutOfReach = (ifItWorks?.weeks ?? Number.POSITIVE_INFINITY) > weeks;
  const works = outcome === "recurrence" ? "prevents" : "cuts short";
  const whyLong =
    outcome === "detour" && affected > 0 && ifItWorks === null
      ? ". A stopped call is lost too, which leaves little to save"
      : "";
  return [
    bold(`A field trial of ${fix.kind} ${fix.id}`),
    ...facts([
      ["Advice", oneLine(fix.advice)],
      ["Given to", `a random half of new ${clientsNamed(agents)} sessions ${where}`],
      [
        "Judged on",
        outcome === "recurrence"
          ? "whether a session meets the failure"
          : `the calls that a session loses to the failure, up to ${ceiling}`,
      ],
      [
        "History",
        `${affected} of ${count(sessions, "session")} met it; lately ${rounded(sessionsPerWeek)} sessions a week${sessions < ENOUGH_HISTORY ? ". So few give only a rough forecast" : ""}`,
      ],
      ["Forecast", `${describeWait(ifItWorks)} if it ${works} nine failures in ten${whyLong}`],
      ["", `${describeWait(ifItHalves)} if it ${works} half`],
      [
        "Deadline",
        `in ${count(weeks, "week")}${isOutOfReach ? yellow(", which is likely to come before a verdict") : ""}`,
      ],
      ["Approval", approvals.length === 0 ? null : oneLine(approvals.join(" "))],
    ]),
  ];
}

export function renderStarted({ id, deadline }: FieldTrial): string[] {
  return [
    "",
    `Started ${id}. Work as usual: a later harvest tells you the verdict, or that ${day(deadline)} came first.`,
    ...nextSteps(["field status", "see how it stands"], [`field stop ${id}`, "end it early"]),
  ];
}

export function renderFieldTrials(trials: readonly FieldTrial[]): string[] {
  if (trials.length === 0)
    return [
      "No field trial has been started.",
      ...nextSteps(["field start FIX", "try a note or a guard on half of your sessions"]),
    ];
  return trials.flatMap((trial, index) => [...(index > 0 ? [""] : []), ...renderFieldTrial(trial)]);
}

/** Says on standard error that a trial has ended by itself. */
export function noticeVerdict(trial: FieldTrial): void {
  const { id, kind, fix, verdict, savedPerSession, notices } = trial;
  const saved =
    verdict === "helped" && savedPerSession ? ` It saves ${describeSaving(savedPerSession)} a session.` : "";
  const result = `${describeArms(trial)} The gain is ${describeGain(trial)}.${saved}`;
  notice(
    [
      `The field trial of ${kind} ${fix} has ended: ${verdict}.`,
      result,
      ...notices,
      `See \`flywheel field status ${id}\`.`,
    ].join(" "),
  );
}

export function noticeUnhooked(agents: readonly string[]): void {
  if (agents.length > 0)
    notice(`No ${clientsNamed(agents)} session is enrolled until you run \`flywheel hook install\`.`);
}

function renderFieldTrial(trial: FieldTrial): string[] {
  const { id, kind, fix, state, verdict, control, treated, waiting, absent, savedPerSession: saved, forecast } = trial;
  const paint = verdict === "helped" ? green : verdict === "harmed" ? red : yellow;
  const standing =
    state === "running"
      ? `running since ${day(trial.startedAt)}`
      : `${paint(verdict)}, ${ENDINGS[state]} on ${day(trial.endedAt ?? 0)}`;
  const uncounted = [
    ...(waiting > 0 ? [`${waiting} ${state === "running" ? "waiting for a session to end" : "unfinished"}`] : []),
    ...(absent > 0 ? [`${absent} with no transcript`] : []),
  ];
  return [
    `${bold(id)}  ${kind} ${fix}: ${standing}`,
    ...facts([
      ["Advice", oneLine(trial.advice)],
      ["Without", describeArm(control)],
      ["With", describeArm(treated)],
      ["Not counted", uncounted.length === 0 ? null : listed(uncounted)],
      ["Gain", saved && describeGain(trial)],
      ["Saves", saved && verdict === "helped" ? `${describeSaving(saved)} a session` : null],
      ["Forecast", state === "running" ? `${describeWait(forecast.ifItWorks)} in all, if it works` : null],
      ["Deadline", state === "running" ? day(trial.deadline) : null],
      ["Afterwards", trial.notices.length === 0 ? null : oneLine(trial.notices.join(" "))],
    ]),
    ...nextSteps(verdict === "helped" && trial.takenOut.length === 0 && [`apply ${fix}`, "give it to every session"]),
  ];
}

function describeArm({ sessions, affected, detour }: FieldArm): string {
  if (sessions === 0) return "no session yet";
  return `${affected} of ${count(sessions, "session")} met the failure, and lost ${count(detour.calls, "call")}`;
}

function describeGain({ outcome, delta, interval: [low, high], alpha }: FieldTrial): string {
  const figure = (amount: number): string =>
    outcome === "recurrence" ? String(Math.round(100 * amount)) : rounded(amount);
  const unit = outcome === "recurrence" ? "percentage points" : "calls a session";
  return `${figure(delta)} ${unit} (${rounded(100 * (1 - alpha))}% interval: ${figure(low)} to ${figure(high)})`;
}

function describeSaving({ calls, seconds, tokens }: Detour): string {
  return `about ${count(Number(rounded(calls)), "call")}, ${rounded(seconds)} s and ${grouped(Math.round(tokens))} tokens`;
}

function describeWait(wait: FieldWait | null): string {
  if (wait === null) return `over ${grouped(MAX_FORECAST_SESSIONS)} sessions`;
  const weeks = wait.weeks === null ? "" : ` (${count(Math.ceil(wait.weeks), "week")})`;
  return `about ${count(wait.sessions, "session")}${weeks}`;
}

function clientsNamed(agents: readonly string[]): string {
  return listed(agents.map((name) => clientNamed(name).displayName)).replace(" and ", " or ");
}

function rounded(amount: number): string {
  return String(Math.round(10 * amount) / 10 + 0);
}
