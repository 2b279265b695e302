import { evidenceAbove, type Tally } from "./betting.js";
import { seededRandom } from "./random.js";

/** The chance of passing without the fix, and with it. */
export interface Rates {
  readonly control: number;
  readonly treated: number;
}

export interface PairsForecast {
  /** Half of all trials are decided within so many more pairs, and nine in ten within `most`. Null is over 600. */
  readonly median: number | null;
  readonly most: number | null;
  /** The chance of a verdict within `affordable` pairs. */
  readonly chance: number;
}

export interface ForecastOptions {
  readonly alpha: number;
  readonly affordable: number;
  /** The pairs that were already run. */
  readonly soFar?: Tally;
}

const SIMULATIONS = 400;
const HORIZON = 600;

/** How long a trial would take to find a gain or a loss, if the rates were these. The same input gives the same answer. */
export function forecastPairs(rates: Rates, options: ForecastOptions): PairsForecast {
  const random = seededRandom("forecast");
  const lengths = Array.from({ length: SIMULATIONS }, () => pairsToVerdict(rates, options, random)).sort(
    (a, b) => a - b,
  );
  const quantile = (share: number): number | null => {
    const length = lengths[Math.ceil(share * SIMULATIONS) - 1] as number;
    return length > HORIZON ? null : length;
  };
  const decided = lengths.filter((length) => length <= Math.min(options.affordable, HORIZON));
  return { median: quantile(0.5), most: quantile(0.9), chance: decided.length / SIMULATIONS };
}

function pairsToVerdict({ control, treated }: Rates, { alpha, soFar }: ForecastOptions, random: () => number): number {
  let { wins, losses, ties } = soFar ?? { wins: 0, losses: 0, ties: 0 };
  for (let pairs = 0; pairs <= HORIZON; pairs++) {
    const leading = { wins: Math.max(wins, losses), losses: Math.min(wins, losses), ties };
    if (evidenceAbove(leading, 0) >= 2 / alpha) return pairs;
    const difference = Number(random() < treated) - Number(random() < control);
    if (difference > 0) wins++;
    else if (difference < 0) losses++;
    else ties++;
  }
  return HORIZON + 1;
}
