import { date, isoDate, month, shortDate } from "../format.js";
import { refine } from "../route.js";
import type { Timeline } from "../timeline.js";

const LONGEST_WITHOUT_YEARS = 300;

/** What every chart over the timeline shares. A click on a bar narrows the dates to it. */
export function axisOf({ starts, days }: Timeline): {
  period: string;
  ticks: string[];
  names: string[];
  onPick(index: number): void;
} {
  return {
    period: days === 1 ? "day" : "week",
    ticks: starts.length * days > LONGEST_WITHOUT_YEARS ? monthsOf(starts, days) : starts.map(shortDate),
    names: starts.map((start) => (days === 1 ? date(start) : `Week of ${date(start)}`)),
    onPick(index) {
      const start = starts[index];
      if (start !== undefined) refine({ days: "", from: isoDate(start), to: isoDate(start + days - 1) });
    },
  };
}

/** A month is named only at the stretch that holds its first day. */
function monthsOf(starts: readonly number[], days: number): string[] {
  return starts.map((start) => (month(start - 1) === month(start + days - 1) ? "" : month(start + days - 1)));
}
