/** Days and weeks in UTC, numbered from 1970. A week starts on Monday. */

export type Period = "day" | "week";

export const DAY_MS = 86_400_000;

/** 1970 began on a Thursday. */
const DAYS_SINCE_MONDAY = 3;

export function dayOf(time: number): number {
  return Math.floor(time / DAY_MS);
}

/** The day on this machine's calendar, numbered alike. A person's own acts are dated so. */
export function localDayOf(time: number): number {
  return dayOf(time - new Date(time).getTimezoneOffset() * 60_000);
}

export function startOfLocalDay(day: number): number {
  return new Date(1970, 0, 1 + day).getTime();
}

export function periodOf(day: number, period: Period): number {
  return period === "day" ? day : Math.floor((day + DAYS_SINCE_MONDAY) / 7);
}

/** As an ISO date and time. */
export function startOf(number: number, period: Period): string {
  return new Date((period === "day" ? number : number * 7 - DAYS_SINCE_MONDAY) * DAY_MS).toISOString();
}

/** The day of a call, in UTC as `--since`, `trend` and the atlas have it. */
export function dayInUtc(time: string | number): string {
  return new Date(time).toISOString().slice(0, 10);
}
