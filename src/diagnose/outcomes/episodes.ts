import { sum } from "../../core/model/collections.js";
import { type Capture, goldOutcome, type Label, type LabelledEpisode, type Tier } from "../../core/model/episode.js";
import { FlywheelError } from "../../core/model/errors.js";
import { resolveId } from "../../core/model/ids.js";
import { safeExcerpt } from "../../core/redact/excerpt.js";
import type { Store } from "../../platform/store/store.js";
import type { LabelCount } from "../../platform/store/tables/outcomes.js";
import { EVERYTHING, type Selection } from "../../platform/store/tables/selection.js";
import type { EpisodeRecord } from "../cluster/exports.js";
import { relabelStaleEpisodes } from "../harvest/relabel.js";

export interface EpisodeView extends Omit<EpisodeRecord, "tokens"> {
  /** Where the prompt was given: as the hook recorded it, else as the transcript has it. */
  readonly branch: string | null;
  /** Known only from the hook. */
  readonly commit: string | null;
  readonly capture: Capture | null;
}

export function describeEpisode(store: Store, episode: LabelledEpisode): EpisodeView {
  const { previous: _previous, interrupted: _interrupted, ...shown } = episode;
  const capture = store.outcomes.findCapture(episode.id);
  const { branch, commit } = capture?.start ?? { branch: episode.branch, commit: null };
  return { ...shown, startedAt: new Date(episode.startedAt).toISOString(), branch, commit, capture };
}

function resolveEpisode(store: Store, reference: string): LabelledEpisode {
  const whole = store.episodes.find(reference);
  if (whole) return whole;
  const id = resolveId(reference, store.episodes.ids(), "episode", "Run `flywheel episodes` to list them.");
  return store.episodes.find(id) as LabelledEpisode;
}

const NOTE_LENGTH = 500;

export function setLabel(store: Store, reference: string, label: "pass" | "fail", note?: string): EpisodeView {
  if (label !== "pass" && label !== "fail")
    throw new FlywheelError("bad_input", `"${label}" is not a label.`, 'Give "pass" or "fail".');
  const { id } = resolveEpisode(store, reference);
  const why = note ? safeExcerpt(note, NOTE_LENGTH) : "a person said so";
  store.episodes.saveGold(id, goldOutcome(label === "pass", "person", why));
  return describeEpisode(store, resolveEpisode(store, id));
}

export function clearLabel(store: Store, reference: string): EpisodeView {
  const { id, tier, method } = resolveEpisode(store, reference);
  if (!store.episodes.withdrawGold(id, "person") && tier === "gold") {
    const message = `The gold label of ${id} is not a person's: its method is ${method}.`;
    throw new FlywheelError("not_found", message, "Overrule it with --pass or --fail.");
  }
  relabelStaleEpisodes(store);
  return describeEpisode(store, resolveEpisode(store, id));
}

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

export function tallyLabels(store: Store, selection: Selection = EVERYTHING): LabelTally {
  const methods = store.outcomes.counts(selection);
  const inTier = (tier: Tier): number => sum(methods, (row) => (row.tier === tier ? row.episodes : 0));
  const labelled = (label: Label): number => sum(methods, (row) => (row.label === label ? row.episodes : 0));
  return {
    episodes: sum(methods, (row) => row.episodes),
    tiers: { gold: inTier("gold"), strong: inTier("strong"), weak: inTier("weak"), unknown: inTier("unknown") },
    labels: { pass: labelled("pass"), fail: labelled("fail"), unknown: labelled("unknown") },
    methods,
  };
}
