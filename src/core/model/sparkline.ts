const BARS = "▁▂▃▄▅▆▇█";

/** From zero to the highest value. Only zero gets the lowest bar, and a dot marks a gap in the data. */
export function sparkline(values: readonly (number | null)[]): string {
  const highest = values.reduce<number>((most, value) => Math.max(most, value ?? 0), 0);
  const barOf = (value: number): string =>
    BARS.charAt(value > 0 ? Math.ceil((value / highest) * (BARS.length - 1)) : 0);
  return values.map((value) => (value === null ? "·" : barOf(value))).join("");
}
