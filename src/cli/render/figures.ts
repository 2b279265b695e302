import type { Detour } from "../../core/model/call.js";
import { once } from "../../core/model/collections.js";
import { duration } from "../../core/model/format.js";
import { localDayOf, startOf } from "../../core/model/periods.js";
import { count } from "../../core/model/text.js";
import { nextSteps } from "../terminal.js";

const compact = once(() => new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 2 }));

export function describeDetour({ calls, seconds, tokens }: Detour): string {
  return `${count(calls, "call")}, ${duration(seconds)}, ${compact().format(tokens)} tokens`;
}

export function renderEmptyStore(what: "calls" | "sessions"): string[] {
  return [`The store has no ${what} to show.`, ...nextSteps([["harvest", "read new transcripts"]])];
}

/** The day of a call, in UTC as `--since`, `trend` and the atlas have it. */
export function dayInUtc(time: string | number): string {
  return new Date(time).toISOString().slice(0, 10);
}

/** The day of something that the user did, on their own calendar. */
export function day(time: string | number): string {
  return startOf(localDayOf(new Date(time).getTime()), "day").slice(0, 10);
}
