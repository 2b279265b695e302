import type { Filter } from "../../core/model/cluster.js";
import { FlywheelError } from "../../core/model/errors.js";
import { resolveFilter } from "../../diagnose/cluster/filter.js";
import {
  clearLabel,
  describeEpisode,
  type EpisodeView,
  type LabelTally,
  relabelAll,
  setLabel,
} from "../../diagnose/outcomes/episodes.js";
import type { GoldReport, PullRequestOptions } from "../../diagnose/outcomes/gold.js";
import { type PromoteReport, promote } from "../../diagnose/outcomes/promote.js";
import { inPlaceOrCopy, type OutOption } from "../prototype/labelled-copy.js";
import { Section } from "./section.js";

export interface GoldOptions extends PullRequestOptions, OutOption {}

/** How episodes ended. Wherever a method takes an episode's id, the start of the id will do. */
export class Labels extends Section {
  /** The latest `top` episodes, twenty by default, newest first. */
  latest({ top = 20, ...filter }: Filter & { readonly top?: number } = {}): EpisodeView[] {
    if (!Number.isInteger(top) || top < 1)
      throw new FlywheelError("bad_input", `\`top\` is ${top}.`, "Give a whole number above 0.");
    const context = this.access.unclustered();
    const { store } = context;
    const limit = Math.min(top, Number.MAX_SAFE_INTEGER);
    return store.episodes
      .latest(resolveFilter(context, filter), limit)
      .map((episode) => describeEpisode(store, episode));
  }

  /** Records a person's word, which is gold and wins over every other source. */
  async set(episode: string, label: "pass" | "fail", { note }: { readonly note?: string } = {}): Promise<EpisodeView> {
    return setLabel(this.access.unclustered().store, episode, label, note);
  }

  /** Takes a person's word back. The episode gets the label that it would have had without it. */
  async clear(episode: string): Promise<EpisodeView> {
    return clearLabel(this.access.unclustered().store, episode);
  }

  /** Stores what the hook recorded about harvested episodes, and relabels them with it. */
  async promote(): Promise<PromoteReport> {
    return promote(this.access.unclustered());
  }

  /** Makes gold of the pull requests that were merged or closed. The only method that uses the network. */
  async fromPullRequests(options: GoldOptions): Promise<GoldReport> {
    // Octokit is large.
    const { labelFromPullRequests } = await import("../../diagnose/outcomes/gold.js");
    return inPlaceOrCopy(this.access.unclustered(), options, (context) => labelFromPullRequests(context, options));
  }

  /** Works out every label again from the store. Gold stays. */
  async relabel(options: OutOption = {}): Promise<LabelTally> {
    return inPlaceOrCopy(this.access.unclustered(), options, ({ store }) => relabelAll(store));
  }
}
