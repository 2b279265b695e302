/**
 * Finds where a run went wrong, from noisy continuations of it.
 *
 * State k is the state after k of the run's n steps. From the states before the turning point t, a continuation passes
 * with an unknown chance; from t on, with next to none. So t = 0 says that the agent cannot pass even from the start,
 * t = n + 1 that it still can after the last step, and any other t that step t sank the run. A plain bisection would
 * be misled by one unlucky failure. This keeps a posterior over t and both chances instead.
 */
import { sum } from "../model/collections.js";

/** The continuations from one state. */
export interface Probe {
  readonly passed: number;
  readonly failed: number;
}

export interface Belief {
  /** The probability of each turning point, from 0 to n + 1. */
  readonly chances: readonly number[];
  readonly likeliest: number;
  /** The state whose next continuation is expected to say the most about the turning point. */
  readonly next: number;
}

const CHANCES_BEFORE = [0.2, 0.35, 0.5, 0.65, 0.8, 0.95];
/** An agent sometimes mends its own mistake, and a check sometimes passes by luck. */
const CHANCES_AFTER = [
  { after: 0.002, weight: 0.8 },
  { after: 0.05, weight: 0.2 },
];
const WORLDS = CHANCES_BEFORE.flatMap((before) => CHANCES_AFTER.map((rest) => ({ before, ...rest })));
/** The prior of each of the two turning points that are no step. The steps share the rest equally. */
const PRIOR_OF_NO_STEP = 0.1;

/** `probes` has an entry for each state, from 0 to n. The work grows with n, and not with its square. */
export function beliefFrom(probes: readonly Probe[]): Belief {
  const joint = jointOf(probes);
  const chances = joint.map((worlds) => sum(worlds, (weight) => weight));
  return { chances, likeliest: indexOfMost(chances), next: indexOfMost(informationOf(joint)) };
}

/** The first and last of the likeliest turning points that together hold `share` of the probability. */
export function credibleRange(chances: readonly number[], share: number): [first: number, last: number] {
  const ranked = [...chances.entries()].sort(([, a], [, b]) => b - a);
  let [first, last, held] = [chances.length, 0, 0];
  for (const [point, chance] of ranked) {
    if (held >= share) break;
    [first, last, held] = [Math.min(first, point), Math.max(last, point), held + chance];
  }
  return [first, last];
}

/** The posterior, by turning point and then by world. */
function jointOf(probes: readonly Probe[]): number[][] {
  const steps = probes.length - 1;
  const all = probes.reduce(added);
  let early: Probe = { passed: 0, failed: 0 };
  const logs = Array.from({ length: steps + 2 }, (_, point) => {
    if (point > 0) early = added(early, probes[point - 1] as Probe);
    const late = { passed: all.passed - early.passed, failed: all.failed - early.failed };
    const prior = point === 0 || point > steps ? PRIOR_OF_NO_STEP : (1 - 2 * PRIOR_OF_NO_STEP) / steps;
    return WORLDS.map(
      ({ before, after, weight }) => Math.log(prior * weight) + logChance(early, before) + logChance(late, after),
    );
  });
  const highest = logs.flat().reduce((most, log) => Math.max(most, log));
  const weights = logs.map((worlds) => worlds.map((log) => Math.exp(log - highest)));
  const total = sum(weights.flat(), (weight) => weight);
  return weights.map((worlds) => worlds.map((weight) => weight / total));
}

/** For each state, the mutual information between one more continuation from it and the turning point. */
function informationOf(joint: readonly number[][]): number[] {
  const passing = (worlds: readonly number[], side: "before" | "after"): { pass: number; doubt: number } => {
    const chance = sum(worlds, (weight) => weight);
    const pass = WORLDS.reduce((total, world, index) => total + world[side] * (worlds[index] as number), 0);
    return { pass, doubt: chance > 0 ? chance * entropy(pass / chance) : 0 };
  };
  const points = joint.map((worlds) => ({ before: passing(worlds, "before"), after: passing(worlds, "after") }));
  let pass = sum(points, ({ before }) => before.pass);
  let doubt = sum(points, ({ before }) => before.doubt);
  return points.slice(0, -1).map(({ before, after }) => {
    pass += after.pass - before.pass;
    doubt += after.doubt - before.doubt;
    return entropy(pass) - doubt;
  });
}

function added(a: Probe, b: Probe): Probe {
  return { passed: a.passed + b.passed, failed: a.failed + b.failed };
}

function logChance({ passed, failed }: Probe, chance: number): number {
  return passed * Math.log(chance) + failed * Math.log1p(-chance);
}

function entropy(chance: number): number {
  return chance <= 0 || chance >= 1 ? 0 : -chance * Math.log(chance) - (1 - chance) * Math.log1p(-chance);
}

function indexOfMost(values: readonly number[]): number {
  return values.reduce((best, value, index) => (value > (values[best] as number) ? index : best), 0);
}
