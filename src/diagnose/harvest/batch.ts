import { type Call, isFailed } from "../../core/model/call.js";
import { groupBy } from "../../core/model/collections.js";
import type { Episode, Reply } from "../../core/model/episode.js";
import { encodeRows, type Rows } from "../../platform/store/tables/rows.js";
import type { History } from "../detectors/detector.js";
import { observeFailedCall } from "../detectors/failure.js";
import { observe } from "../detectors/registry.js";
import { labelEpisode } from "../label/episode.js";

const ROW_WEIGHT = 200;

/** One client's rows that have been read but not yet stored. It merges repeats as the store does. */
export class Batch {
  /** About how many bytes the rows take. */
  weight = 0;
  private readonly episodes = new Map<string, Episode>();
  protected readonly replies = new Map<string, Reply>();
  protected readonly calls = new Map<string, Call>();

  addEpisode(episode: Episode): void {
    const known = this.episodes.get(episode.id);
    this.episodes.set(episode.id, known ? amended(known, episode) : episode);
    if (!known) this.weight += ROW_WEIGHT + episode.prompt.length;
  }

  addReply(reply: Reply): void {
    const known = this.replies.get(reply.id);
    this.replies.set(reply.id, known ? largerOf(known, reply) : reply);
    if (!known) this.weight += ROW_WEIGHT;
  }

  addCall(call: Call): void {
    const known = this.calls.get(call.id);
    this.weight += (known ? 0 : ROW_WEIGHT + (call.input?.length ?? 0)) + (call.output?.length ?? 0);
    if (!known || (known.episode === call.episode && known.position === call.position)) {
      this.calls.set(call.id, call);
    } else if (call.status !== "unknown" || known.status === "unknown") {
      const { episode, position, reply, tool, startedAt } = known;
      this.calls.set(call.id, { ...call, episode, position, reply, tool, startedAt });
    }
  }

  /** Labels and observes the episodes, which is far cheaper here than once they are stored. Then it starts afresh. */
  drain(): Rows {
    const history = this.history();
    const [episodes, calls] = [[...this.episodes.values()], [...this.calls.values()]];
    const failedInEarlierEpisodes = calls.filter(isFailed).filter(({ episode }) => !this.episodes.has(episode));
    const rows = encodeRows({
      episodes: episodes.map((episode) => ({
        ...episode,
        ...labelEpisode(episode, history.callsOf(episode.id), history.episodeAfter(episode.id)),
      })),
      replies: [...this.replies.values()],
      calls,
      observations: [
        ...failedInEarlierEpisodes.flatMap(observeFailedCall),
        ...episodes.flatMap((episode) => observe(episode, history.callsOf(episode.id), history)),
      ],
    });
    for (const table of [this.episodes, this.replies, this.calls]) table.clear();
    this.weight = 0;
    return rows;
  }

  /** In the same orders as the store's. */
  private history(): History {
    const inOrder = [...this.calls.values()].sort((a, b) => a.position - b.position || a.startedAt - b.startedAt);
    const byEpisode = groupBy(inOrder, (call) => call.episode);
    const byTime = [...this.episodes.values()].sort((a, b) => a.startedAt - b.startedAt || (a.id < b.id ? -1 : 1));
    const byPrevious = groupBy(byTime, (episode) => episode.previous);
    const tokensOf = (id: string): number => {
      const reply = this.replies.get(id);
      return reply ? reply.inputTokens + reply.outputTokens : 0;
    };
    return {
      callsOf: (episode, limit) => byEpisode.get(episode)?.slice(0, limit) ?? [],
      episodeAfter: (episode) => byPrevious.get(episode)?.[0] ?? null,
      replyTokens: (_agent, replies) => new Map(replies.map((id) => [id, tokensOf(id)])),
    };
  }
}

export function amended(known: Episode, repeat: Episode): Episode {
  return {
    ...known,
    session: known.session === known.id ? repeat.session : known.session,
    prompt: repeat.prompt || known.prompt,
    project: known.project ?? repeat.project,
    startedAt: Math.min(known.startedAt, repeat.startedAt),
    interrupted: known.interrupted || repeat.interrupted,
  };
}

function largerOf(known: Reply, repeat: Reply): Reply {
  return {
    ...known,
    inputTokens: Math.max(known.inputTokens, repeat.inputTokens),
    cachedTokens: Math.max(known.cachedTokens, repeat.cachedTokens),
    outputTokens: Math.max(known.outputTokens, repeat.outputTokens),
  };
}
