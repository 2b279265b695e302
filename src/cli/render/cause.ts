import type { Occurrence } from "../../core/model/cluster.js";
import type { LessonSubject } from "../../core/model/subject.js";
import { clipEnd, count } from "../../core/model/text.js";
import type { Cause } from "../../fix/attest/why.js";
import { bold, dim, green, hanging, oneLine, red } from "../terminal.js";
import { dayInUtc } from "./figures.js";

/** The problem that a fix answers, with its newest few failures. */
export function renderCause(
  { cluster, title, calls, sessions, firstSeen, failures, lesson, rule }: Cause,
  examples: number,
): string[] {
  const [newest] = failures;
  const heading = hanging("", `${bold(oneLine(title))}  ${dim(cluster)}`);
  if (lesson) return [heading, hanging("  ", describeOrigin(lesson))];
  if (rule) return [heading, `  ${count(rule.lines.length, "line")} that you wrote.`];
  if (firstSeen === null) return [heading, "  Its failures are no longer in the store."];
  if (!newest) return [heading, `  Seen ${count(calls, "time")} in ${count(sessions, "session")}.`];
  const [first, last] = [dayInUtc(firstSeen), dayInUtc(newest.startedAt)];
  const span = first === last ? `on ${first}` : `${first} to ${last}`;
  return [
    heading,
    hanging("  ", `${count(calls, "failed call")} in ${count(sessions, "session")}, ${span}`),
    ...failures.slice(0, examples).flatMap(renderFailure),
  ];
}

function describeOrigin({ suite, simulated }: LessonSubject): string {
  const origin = `A lesson from failed checks of the suite ${oneLine(suite)}.`;
  return simulated ? `${origin} The agent was simulated, so its test is no evidence.` : origin;
}

function renderFailure({ startedAt, agent, session, tool, input, failure, recoveredBy }: Occurrence): string[] {
  const brief = (text: string): string => clipEnd(oneLine(text), 240);
  return [
    hanging("  ", dim(oneLine(`${dayInUtc(startedAt)} · ${agent} · session ${session}`))),
    hanging(red("    failed  "), brief(input ?? tool)),
    hanging(" ".repeat(12), dim(brief(failure.message) || "(no output)")),
    ...(recoveredBy ? [hanging(green("    worked  "), brief(recoveredBy.input ?? recoveredBy.tool))] : []),
  ];
}
