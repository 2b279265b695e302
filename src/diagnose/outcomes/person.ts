import { goldOutcome } from "../../core/model/episode.js";
import { FlywheelError } from "../../core/model/errors.js";
import { safeExcerpt } from "../../core/redact/excerpt.js";
import type { Store } from "../../platform/store/store.js";
import { relabelStaleEpisodes } from "../harvest/relabel.js";
import { describeEpisode, type EpisodeView, resolveEpisode } from "./episodes.js";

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
