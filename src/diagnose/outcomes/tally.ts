import { sum } from "../../core/model/collections.js";
import type { Label, Tier } from "../../core/model/episode.js";
import type { Store } from "../../platform/store/store.js";
import type { LabelCount } from "../../platform/store/tables/outcomes.js";
import { relabelStaleEpisodes } from "../harvest/relabel.js";

export interface LabelTally {
  readonly episodes: number;
  readonly tiers: Readonly<Record<Tier, number>>;
  readonly labels: Readonly<Record<Label, number>>;
  /** Commonest first. */
  readonly methods: readonly LabelCount[];
}

export function relabelAll(store: Store): LabelTally {
  store.episodes.markAllStale();
  relabelStaleEpisodes(store);
  return tallyLabels(store);
}

export function tallyLabels(store: Store): LabelTally {
  const methods = store.outcomes.counts();
  const inTier = (tier: Tier): number => sum(methods, (row) => (row.tier === tier ? row.episodes : 0));
  const labelled = (label: Label): number => sum(methods, (row) => (row.label === label ? row.episodes : 0));
  return {
    episodes: sum(methods, (row) => row.episodes),
    tiers: { gold: inTier("gold"), strong: inTier("strong"), weak: inTier("weak"), unknown: inTier("unknown") },
    labels: { pass: labelled("pass"), fail: labelled("fail"), unknown: labelled("unknown") },
    methods,
  };
}
