import { rate } from "../../src/core/model/format.js";
import { DAY_MS, dayInUtc } from "../../src/core/model/periods.js";
import type { Gain } from "../../src/report/atlas/data.js";

const dates = (options: Intl.DateTimeFormatOptions): ((day: number) => string) => {
  const format = new Intl.DateTimeFormat("en-GB", { timeZone: "UTC", day: "numeric", month: "short", ...options });
  return (day) => format.format(day * DAY_MS).replace("Sept", "Sep");
};

export const date = dates({ year: "numeric" });
export const shortDate = dates({});
export const month = dates({ day: undefined, year: "numeric" });
export const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 2 }).format;

export function isoDate(day: number): string {
  return dayInUtc(day * DAY_MS);
}

export function perHundred(part: number, whole: number): string {
  return rate(whole === 0 ? 0 : (100 * part) / whole);
}

export function signed(amount: number, unit: Gain["unit"]): string {
  const digits = unit === "share" ? String(Math.round(Math.abs(amount) * 100)) : Math.abs(amount).toFixed(1);
  return amount === 0 ? digits : `${amount > 0 ? "+" : "−"}${digits}`;
}

export function describeGain({ delta, low, high, unit }: Gain): { size: string; interval: string } {
  return {
    size: `${signed(delta, unit)} ${unit === "share" ? "points" : "calls"}`,
    interval: `${signed(low, unit)} to ${signed(high, unit)}`,
  };
}

/** `no_effect` is "no effect". */
export function spoken(name: string): string {
  return name.replaceAll("_", " ");
}

/** Each project by its folder's name, with as many parents as it takes to tell it from the others. */
export function shortNamesOf(paths: readonly string[]): Map<string, string> {
  const names = new Map<string, string>();
  let unnamed = paths;
  for (let depth = 1; unnamed.length > 0; depth++) {
    const uses = new Map<string, number>();
    const tailOf = (path: string): string => path.split(/[\\/]/).slice(-depth).join("/");
    for (const path of unnamed) uses.set(tailOf(path), (uses.get(tailOf(path)) ?? 0) + 1);
    for (const path of unnamed) {
      if (path.split(/[\\/]/).length <= depth) names.set(path, path);
      else if (tailOf(path) !== "" && uses.get(tailOf(path)) === 1) names.set(path, tailOf(path));
    }
    unnamed = unnamed.filter((path) => !names.has(path));
  }
  return names;
}
