import { CLIENTS } from "../../clients/registry.js";
import { groupBy, memoised } from "../../core/model/collections.js";
import type { Episode } from "../../core/model/episode.js";
import type { Context } from "../../platform/context.js";
import { EVERYTHING } from "../../platform/store/selection.js";
import type { Store } from "../../platform/store/store.js";
import { readRemotes } from "../../platform/system/checkout.js";
import { checkoutOf } from "../../platform/system/project.js";
import { traceBranches } from "./branches.js";
import type { Work } from "./link.js";

export interface PlacedEpisode {
  readonly episode: Episode;
  /** As the hook recorded them, else as the project has them now. */
  readonly remotes: readonly string[];
}

/** Oldest first. A subagent answers its parent's prompt, and its parent may have thrown its work away. */
export function placeEpisodes({ store, machine }: Context): PlacedEpisode[] {
  const remotesIn = memoised(10_000, (project: string) => {
    const checkout = checkoutOf(project, machine.userHome);
    return checkout === null ? [] : readRemotes(checkout, machine);
  });
  const main = [...store.episodes.select(EVERYTHING)].filter(({ subagent }) => subagent === null);
  return main.map((episode) => {
    const recorded = store.outcomes.captureOf(episode.id)?.start?.remotes ?? [];
    return { episode, remotes: recorded.length > 0 ? recorded : remotesIn(episode.project ?? "") };
  });
}

/** What each episode did, session by session. */
export function* workOf(store: Store, placed: readonly PlacedEpisode[]): Iterable<[Episode, Work]> {
  for (const session of groupBy(placed, ({ episode }) => `${episode.agent} ${episode.session}`).values()) {
    const namesBranchOnce =
      CLIENTS.find(({ name }) => name === session[0].episode.agent)?.transcripts.namesBranchOnce === true;
    let carried = session[0].episode.branch;
    for (const { episode, remotes } of session) {
      const capture = store.outcomes.captureOf(episode.id);
      const start = capture?.start ? capture.start.branch : namesBranchOnce ? carried : episode.branch;
      const { worked, end } = traceBranches(start, store.calls.ofEpisode(episode.id), capture);
      carried = end;
      yield [
        episode,
        { startedAt: episode.startedAt, remotes, branches: worked, commit: capture?.end?.commit ?? null },
      ];
    }
  }
}
