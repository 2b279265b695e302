/** What the renderers share: figures, dates and parts of a listing. */

import type { Detour } from "../../core/model/call.js";
import { once } from "../../core/model/collections.js";
import type { Scope } from "../../core/model/fix.js";
import { duration } from "../../core/model/format.js";
import type { Observation } from "../../core/model/observation.js";
import { dayInUtc, localDayOf, startOf } from "../../core/model/periods.js";
import { clipEnd, count, grouped } from "../../core/model/text.js";
import { bold, dim, hanging, nextSteps, oneLine } from "../terminal.js";

const compact = once(() => new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 2 }));

export function describeDetour({ calls, seconds, tokens }: Detour): string {
  return `${count(calls, "call")}, ${duration(seconds)}, ${compact().format(tokens)} tokens`;
}

export function renderEmptyStore(what: "calls" | "sessions"): string[] {
  return [`The store has no ${what} to show.`, ...nextSteps(["harvest", "read new transcripts"])];
}

/** The day of something that the user did, on their own calendar. */
export function day(time: string | number): string {
  return startOf(localDayOf(new Date(time).getTime()), "day").slice(0, 10);
}

/** An ISO time, to the minute. */
export function minute(time: string): string {
  return time.slice(0, 16).replace("T", " ");
}

export function describeScope(scope: Scope): string {
  return scope.kind === "machine" ? "every project on this machine" : oneLine(scope.root);
}

/** A shell command as it is, and any other call after its tool's name. */
export function describeCall({
  kind,
  tool,
  input,
}: {
  kind: string | null;
  tool: string;
  input: string | null;
}): string {
  return clipped(kind === "shell" ? (input ?? "") : `${tool} ${input ?? ""}`);
}

export function describeOrigin({ startedAt, agent, session }: Observation): string {
  return `${dayInUtc(startedAt)} · ${agent} · session ${oneLine(session)}`;
}

/** An entry of a ranking. */
export function ranked(rank: number, text: string): string {
  return hanging(`${String(rank).padStart(2)}  `, text);
}

/** The line after a list that was cut short, if it was. */
export function andMore(indent: string, leftOut: number): string[] {
  return leftOut > 0 ? [dim(`${indent}and ${grouped(leftOut)} more`)] : [];
}

/** The start of a command or of its output, on one line. */
export function clipped(text: string, limit = 240): string {
  return clipEnd(oneLine(text), limit);
}

/** A title with its id. */
export function heading(title: string, id: string): string {
  return `${bold(oneLine(title))}  ${dim(id)}`;
}

/** Lines under a title. With no lines there is no title either. */
export function section(title: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : ["", bold(title), ...lines];
}
