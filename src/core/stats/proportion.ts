import type { Interval } from "./betting.js";

const Z_95 = 1.959964;

/** Wilson's 95% interval for a share. It holds at one look, planned in advance. */
export function shareInterval(hits: number, total: number): Interval {
  const squared = Z_95 ** 2;
  const centre = (hits + squared / 2) / (total + squared);
  const half = (Z_95 * Math.sqrt((hits * (total - hits)) / Math.max(total, 1) + squared / 4)) / (total + squared);
  return [hits === 0 ? 0 : centre - half, hits === total ? 1 : centre + half];
}
