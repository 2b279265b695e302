import { sum } from "../../core/model/collections.js";
import { costOf, listPriceOf } from "../../core/model/prices.js";
import type { Price } from "../../core/model/run.js";
import type { Trial, TrialTask } from "../../core/model/trial.js";
import { forecastPairs, type Rates } from "../../core/stats/forecast.js";
import type { Store } from "../../platform/store/store.js";
import { doubtIn, scoresOf } from "./judge.js";
import { hasPrice, type Settings } from "./options.js";

/** Nothing in the record says how well a fix will work, so the forecast is for a large effect and for a modest one. */
const SCENARIOS: readonly Rates[] = [
  { control: 0.25, treated: 0.75 },
  { control: 0.4, treated: 0.6 },
];

export interface RunCost {
  /** Each is null if it is not known. */
  readonly usd: number | null;
  readonly tokens: number | null;
  /** The average of this trial's runs so far, or of the episodes that its tasks come from. */
  readonly from: "runs" | "episodes" | null;
}

/** What a verdict would take from here on, if these were the rates. */
export interface Scenario extends Rates {
  /** The median, and what is enough nine times in ten. Null is over 1,200. */
  readonly runs: number | null;
  readonly mostRuns: number | null;
  /** For the median. */
  readonly usd: number | null;
  /** Of a verdict within the limits on runs, repeats and dollars. */
  readonly chance: number;
}

export interface Forecast {
  readonly perRun: RunCost;
  readonly scenarios: readonly Scenario[];
}

export function forecastTrial(store: Store, trial: Trial, tasks: readonly TrialTask[], settings: Settings): Forecast {
  const perRun = costOfRuns(store, trial) ?? costOfEpisodes(store, tasks, settings);
  const { maxRuns, budgetUsd = Number.POSITIVE_INFINITY, repeats = Number.POSITIVE_INFINITY } = settings;
  const preflight = Number(!trial.simulated && trial.pairs.length === 0);
  const runsPaidFor = Math.min(maxRuns, budgetUsd / (perRun.usd ?? 0)) - preflight;
  const turnsTaken = trial.pairs.length + trial.voidPairs.length;
  const affordable = Math.max(Math.min(runsPaidFor / 2, repeats * tasks.length - turnsTaken), 0);
  const differences = scoresOf(trial).map(({ control, treated }) => Number(treated) - Number(control));
  const [wins = 0, losses = 0, ties = 0] = [1, -1, 0].map((sign) => differences.filter((each) => each === sign).length);

  const scenarios = SCENARIOS.map((rates): Scenario => {
    const options = { alpha: trial.alpha, affordable, soFar: { wins, losses: losses + doubtIn(trial), ties } };
    const { median, most, chance } = forecastPairs(rates, options);
    const [runs = null, mostRuns = null] = [median, most].map((pairs) => pairs && 2 * pairs + preflight);
    return { ...rates, runs, mostRuns, usd: runs === null || perRun.usd === null ? null : runs * perRun.usd, chance };
  });
  return { perRun, scenarios };
}

function costOfRuns(store: Store, { id, simulated }: Trial): RunCost | null {
  if (simulated) return { usd: 0, tokens: 0, from: null };
  const used = store.runs.of(id).flatMap(({ result }) => (result.status === "crashed" ? [] : result.usage));
  if (used.length === 0) return null;
  return {
    usd: used.some(({ usd }) => usd === null) ? null : sum(used, ({ usd }) => usd ?? 0) / used.length,
    tokens: Math.round(sum(used, ({ tokens }) => tokens.input + tokens.cached + tokens.output) / used.length),
    from: "runs",
  };
}

function costOfEpisodes(store: Store, tasks: readonly TrialTask[], { agent }: Settings): RunCost {
  const episodes = tasks.flatMap(({ episode }) => episode ?? []);
  const used = store.trials.recordedUsage(episodes).filter(({ input, output }) => input + output > 0);
  if (used.length === 0) return { usd: null, tokens: null, from: null };
  const priceOf = (model: string | null): Price | null => agent.price ?? listPriceOf(agent.model ?? model ?? "");
  // A model that has left the price list is taken to cost what another of these does.
  const usual = hasPrice(agent) ? used.map(({ model }) => priceOf(model)).find(Boolean) : null;
  return {
    usd: usual ? sum(used, (each) => costOf(each, priceOf(each.model) ?? usual)) / episodes.length : null,
    tokens: Math.round(sum(used, ({ input, cached, output }) => input + cached + output) / episodes.length),
    from: "episodes",
  };
}
