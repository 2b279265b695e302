import { sparkline } from "../../core/model/format.js";
import { count } from "../../core/model/text.js";
import { MIN_SESSIONS_TO_COMPARE } from "../../measure/watch/compare.js";
import type { Offer, Recurrence, WatchedFix, WatchedSpan } from "../../measure/watch/record.js";
import type { Retirement } from "../../measure/watch/retire.js";
import { bold, dim, facts, green, hanging, nextSteps, oneLine, red, table, yellow } from "../terminal.js";
import { day, section } from "./figures.js";
import { renderChange } from "./fix.js";

const CAVEAT =
  "Observational: the work, the model and the project change too, and a fix tends to land just after a bad run. Only a trial or a field trial shows that it helped. Ranges are 95% intervals.";
const PURPOSES: Readonly<Record<Offer["action"], string>> = {
  guard: "queue a guard for the note that is ignored",
  rework: "see the failures that came back",
  retire: "take the fix out for good",
};

export function renderWatchList(fixes: readonly WatchedFix[]): string[] {
  if (fixes.length === 0)
    return ["No fix is applied, so there is nothing to watch.", ...nextSteps(["loop", "propose and test fixes"])];
  return [...fixes.flatMap((fix) => [...renderSummary(fix), ""]), hanging("", dim(CAVEAT)), ...renderSteps(fixes)];
}

export function renderWatched(fix: WatchedFix): string[] {
  const rows = fix.series.flatMap((point) => [
    ...(point.offset === 0 ? [["  landed", ""]] : []),
    ...(point.sessions > 0 ? [[`  ${day(point.start)}`, describeRecurrence(point)]] : []),
  ]);
  return [
    ...renderSummary(fix),
    ...section(`By ${fix.period}`, table(rows)),
    "",
    hanging("", dim(CAVEAT)),
    ...renderSteps([fix]),
  ];
}

export function renderRetirement({ fix, target, diff, tokensPerSession, changed }: Retirement): string[] {
  const saving =
    changed && tokensPerSession > 0 ? ` Each session saves about ${count(tokensPerSession, "token")}.` : "";
  return [
    hanging("", `${changed ? "Retired" : "Already retired:"} ${fix.kind} ${fix.id} (${oneLine(target)}).${saving}`),
    ...renderChange(fix, diff),
    ...nextSteps([`review ${fix.id} --reopen`, "put it back in the queue"]),
  ];
}

function renderSummary(watched: WatchedFix): string[] {
  const { fix, kind, title, landedAt, before, after, leftOut, experiment, recheck, tokensPerSession } = watched;
  const idle = watched.withoutChance;
  return [
    hanging(`${bold(fix)}  `, `${kind} for "${oneLine(title)}", landed ${day(landedAt)}`),
    ...facts([
      ["advice", oneLine(watched.advice)],
      ...watched.obstacles.map((obstacle) => ["notice", yellow(oneLine(obstacle))] as const),
      ["before", describeSpan(before)],
      ["after", describeSpan(after)],
      [
        "left out",
        leftOut > 0 ? `${count(leftOut, "session")}: later ones without the fix, or earlier ones with it` : null,
      ],
      ["no chance", idle > 0 ? `${count(idle, "later session")} never did the job that failed` : null],
      ["observed", describeChange(watched)],
      [`by ${watched.period}`, after.sessions > 0 ? drawSeries(watched) : null],
      ["tested", experiment && `${experiment.method} ${experiment.verdict}. ${oneLine(experiment.detail)}`],
      ["re-check", recheck && `${recheck.detail} (${day(recheck.at)})`],
      ["cost", tokensPerSession > 0 ? `about ${count(tokensPerSession, "token")} in each session` : null],
      ...watched.offers.map(({ detail }) => ["offer", yellow(detail)] as const),
    ]),
  ];
}

function renderSteps(fixes: readonly WatchedFix[]): string[] {
  const offers = fixes.flatMap((fix) => fix.offers);
  return nextSteps(...new Map(offers.map(({ command, action }) => [command, PURPOSES[action]])));
}

function describeSpan(span: WatchedSpan): string {
  const calls = span.detourPerSession?.calls;
  return describeRecurrence(span) + (calls ? `; a detour of ${calls.toFixed(1)} calls a session` : "");
}

function describeRecurrence({ affected, sessions, rate, interval: [low, high] }: Recurrence): string {
  if (rate === null) return "no sessions";
  return `${affected} of ${count(sessions, "session")}, ${percent(rate)}% (${percent(low)}% to ${percent(high)}%)`;
}

function describeChange({ change, finding }: WatchedFix): string {
  if (finding === "not_in_force") return "nothing about the fix, which is not in force";
  if (change === null) return `too little data: each side needs ${MIN_SESSIONS_TO_COMPARE} sessions that did the job`;
  const isShare = change.of === "recurrence";
  const signed = (value: number): string => `${value > 0 ? "+" : ""}${isShare ? percent(value) : value.toFixed(1)}`;
  const what = isShare ? "recurrence" : "the detour";
  const words = {
    fell: green(`${what} fell`),
    rose: red(`${what} rose`),
    unchanged: yellow(`${what} is much the same`),
    too_little_data: "too little data to tell",
  };
  const [low, high] = change.interval.map(signed);
  return `${words[finding]}: ${signed(change.delta)} ${isShare ? "points" : "calls a session"} (${low} to ${high})`;
}

function drawSeries({ series }: WatchedFix): string {
  const bars = sparkline(series.map(({ rate }) => rate));
  const landing = series.findIndex(({ offset }) => offset === 0);
  return `${bars.slice(0, landing)} ${dim("landed")} ${bars.slice(landing)}`;
}

function percent(share: number): number {
  return Math.round(share * 100);
}
