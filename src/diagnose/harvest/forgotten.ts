import type { Call } from "../../core/model/call.js";
import { distinct, groupBy } from "../../core/model/collections.js";
import type { Episode } from "../../core/model/episode.js";
import type { Store } from "../../platform/store/store.js";
import type { Origin } from "../../platform/store/tables/forgotten.js";
import { decode } from "../../platform/store/tables/rows.js";
import { isOfThisRelease } from "../label/version.js";
import type { ReadBatch, ReadingState } from "./reading.js";

/** A batch without what has been forgotten. Call it under the lock that stores the rest. */
export function dropForgotten(store: Store, batch: ReadBatch): ReadBatch {
  const { forgotten } = store;
  if (forgotten.isEmpty) return batch;
  const { rows, cursor } = batch;
  // A session's subagents may have worked elsewhere, and may have been stored before it was read.
  const inside = rows.episodes.filter(({ subagent, project }) => subagent === null && forgotten.covers({ project }));
  const sessions = distinct(inside.map(({ session }) => session));
  forgotten.add("session", sessions);
  const calls = decode<Pick<Call, "episode" | "directory">>("calls", rows.calls);
  const visiting = [...groupBy(calls, ({ directory }) => directory)].flatMap(([project, own]) =>
    project !== null && forgotten.covers({ project }) ? distinct(own.map(({ episode }) => episode)) : [],
  );
  forgotten.add("episode", visiting);
  const stored = [...store.episodes.ofSessions(sessions), ...visiting.flatMap((id) => store.episodes.find(id) ?? [])];
  if (stored.length > 0) eraseEpisodes(store, stored);

  const refused = new Set(rows.episodes.filter((episode) => forgotten.covers(episode)));
  forgotten.addEpisodes([...refused]);
  return {
    ...batch,
    rows: { ...rows, episodes: rows.episodes.filter((episode) => !refused.has(episode)) },
    // With no place to go on from, the file is read from its start whenever it changes.
    cursor: cursor && holdsForgottenText(store, cursor.state) ? { ...cursor, position: null, state: null } : cursor,
  };
}

/** Erases episodes for good, with all else that belongs to what is forgotten. Says how many calls they had. */
export function eraseEpisodes(store: Store, episodes: readonly Episode[]): number {
  const { forgotten, eraser } = store;
  forgotten.addEpisodes(episodes);
  const calls = eraser.eraseEpisodes(episodes.map(({ id }) => id));
  const claimants = distinct(
    store.sessions
      .claims()
      .filter((claim) => forgotten.covers(claim))
      .map(({ session }) => session),
  );
  store.sessions.dropClaimsOf(claimants);
  eraser.eraseEmptyClusters();
  store.imports.eraseRecordsOf((owner) => forgotten.covers(owner));
  // Another release's state cannot be read, so it may hold anything.
  store.cursors.dropWhere((labelVersion, state) => !isOfThisRelease(labelVersion) || holdsForgottenText(store, state));
  return calls;
}

function holdsForgottenText({ forgotten }: Store, state: unknown): boolean {
  if (state === null) return false;
  const { thread, projects, lanes, unanswered } = (state as ReadingState).assembler;
  const owners: Origin[] = [
    { session: thread?.session, project: thread?.directory },
    ...projects.map(([, project]) => ({ project })),
    ...lanes.flatMap(([, lane]) => lane.episode ?? []),
    ...unanswered.map(([, call]) => ({ id: call.episode })),
  ];
  return owners.some((owner) => forgotten.covers(owner));
}
