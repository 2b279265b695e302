import type { Filter } from "../../core/model/cluster.js";
import { FlywheelError } from "../../core/model/errors.js";
import { selectionOf } from "../../diagnose/cluster/filter.js";
import { type EpisodeView, viewOf } from "../../diagnose/outcomes/episodes.js";
import type { GoldReport, PullRequestOptions } from "../../diagnose/outcomes/gold.js";
import type { PromoteReport } from "../../diagnose/outcomes/promote.js";
import type { LabelTally } from "../../diagnose/outcomes/tally.js";
import type { Workspace } from "../../platform/context.js";
import type { OutOption } from "../prototype/copy.js";

export interface GoldOptions extends PullRequestOptions, OutOption {}

/** How episodes ended. Wherever a method takes an episode's id, the start of the id will do. */
export class Labels {
  readonly #workspace: () => Workspace;

  constructor(workspace: () => Workspace) {
    this.#workspace = workspace;
  }

  /** The latest `top` episodes, twenty by default, newest first. */
  latest({ top = 20, ...filter }: Filter & { readonly top?: number } = {}): EpisodeView[] {
    if (!Number.isInteger(top) || top < 1)
      throw new FlywheelError("bad_input", `\`top\` is ${top}.`, "Give a whole number above 0.");
    const workspace = this.#workspace();
    const { store } = workspace;
    const limit = Math.min(top, Number.MAX_SAFE_INTEGER);
    return store.episodes.latest(selectionOf(workspace, filter), limit).map((episode) => viewOf(store, episode));
  }

  /** Records a person's word, which is gold and wins over every other source. */
  async set(episode: string, label: "pass" | "fail", { note }: { readonly note?: string } = {}): Promise<EpisodeView> {
    const { setLabel } = await import("../../diagnose/outcomes/person.js");
    return setLabel(this.#workspace().store, episode, label, note);
  }

  /** Takes a person's word back. The episode gets the label that it would have had without it. */
  async clear(episode: string): Promise<EpisodeView> {
    const { clearLabel } = await import("../../diagnose/outcomes/person.js");
    return clearLabel(this.#workspace().store, episode);
  }

  /** Stores what the hook recorded about harvested episodes, and relabels them with it. */
  async promote(): Promise<PromoteReport> {
    const { promote } = await import("../../diagnose/outcomes/promote.js");
    return promote(this.#workspace());
  }

  /** Makes gold of the pull requests that were merged or closed. The only method that uses the network. */
  async fromPullRequests(options: GoldOptions): Promise<GoldReport> {
    const [{ inPlaceOrCopy }, { labelFromPullRequests }] = await Promise.all([
      import("../prototype/copy.js"),
      import("../../diagnose/outcomes/gold.js"),
    ]);
    return inPlaceOrCopy(this.#workspace(), options, (workspace) => labelFromPullRequests(workspace, options));
  }

  /** Works out every label again from the store. Gold stays. */
  async relabel(options: OutOption = {}): Promise<LabelTally> {
    const [{ inPlaceOrCopy }, { relabelAll }] = await Promise.all([
      import("../prototype/copy.js"),
      import("../../diagnose/outcomes/tally.js"),
    ]);
    return inPlaceOrCopy(this.#workspace(), options, ({ store }) => relabelAll(store));
  }
}
