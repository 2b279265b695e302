import type { Call } from "../model/call.js";
import type { Episode, Reply } from "../model/episode.js";
import type { Cursor } from "../store/cursors.js";
import type { Store } from "../store/store.js";

/** Bounds memory, and how long the write lock is held. */
const FULL_AT = 4_000;

/** What has been read but not yet stored. A cursor is committed with the rows that it covers, or not at all. */
export class Batch {
  private readonly episodes: Episode[] = [];
  private readonly replies = new Map<string, Reply>();
  private readonly calls = new Map<string, Call>();
  private readonly cursors: Cursor[] = [];

  constructor(private readonly store: Store) {}

  get isFull(): boolean {
    return this.episodes.length + this.replies.size + this.calls.size >= FULL_AT;
  }

  addEpisode(episode: Episode): void {
    this.episodes.push(episode);
  }

  /** This and `addCall` merge as the store does, which saves it most of its writes. */
  addReply(reply: Reply): void {
    const key = `${reply.agent} ${reply.id}`;
    const known = this.replies.get(key);
    if (!known || reply.outputTokens > known.outputTokens)
      this.replies.set(key, { ...reply, episode: (known ?? reply).episode });
  }

  addCall(call: Call): void {
    const key = `${call.agent} ${call.id}`;
    const known = this.calls.get(key);
    if (!known) this.calls.set(key, call);
    else if (call.status !== "unknown")
      this.calls.set(key, { ...call, episode: known.episode, position: known.position });
  }

  addCursor(cursor: Cursor): void {
    this.cursors.push(cursor);
  }

  commit(): void {
    if (this.cursors.length === 0) return;
    const { store } = this;
    const rows = [...this.replies.values(), ...this.calls.values()];
    store.transaction(() => {
      for (const episode of this.episodes) store.episodes.save(episode);
      for (const reply of this.replies.values()) store.episodes.saveReply(reply);
      for (const call of this.calls.values()) store.calls.save(call);
      store.episodes.markStale([
        ...new Set([...this.episodes.map(({ id }) => id), ...rows.map(({ episode }) => episode)]),
      ]);
      for (const cursor of this.cursors) store.cursors.save(cursor);
    });
    this.episodes.length = 0;
    this.cursors.length = 0;
    this.replies.clear();
    this.calls.clear();
  }
}
