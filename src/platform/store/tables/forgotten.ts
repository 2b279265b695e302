import type { Episode } from "../../../core/model/episode.js";
import { contentId } from "../../../core/model/hash.js";
import { foldersAround, withForwardSlashes } from "../../../core/model/paths.js";
import type { Database } from "../database.js";

/** A `folder` stands for every project in it. A subagent's name counts as a `session`. */
export type Forgettable = "folder" | "project" | "session" | "episode" | "fix";

/** Where some text came from, as far as is known. */
export type Origin = Partial<Pick<Episode, "id" | "project">> & { readonly session?: string | null };

/** What must stay out of the store. It is kept as hashes, so that the names are gone too. */
export class Forgotten {
  constructor(private readonly db: Database) {}

  get isEmpty(): boolean {
    return !this.db.has("SELECT 1 FROM forgotten LIMIT 1");
  }

  add(kind: Forgettable, names: readonly string[]): void {
    this.addHashes(hashesOf(kind, names));
  }

  addHashes(hashes: readonly string[]): void {
    this.db.run("INSERT OR IGNORE INTO forgotten SELECT value FROM json_each(?)", JSON.stringify(hashes));
  }

  /** Episodes are named one by one, because a fork may copy them into another session. */
  addEpisodes(episodes: readonly Pick<Episode, "id" | "subagent">[]): void {
    this.add(
      "episode",
      episodes.map(({ id }) => id),
    );
    this.add("session", episodes.flatMap(({ subagent }) => subagent ?? []).filter(isDistinctive));
  }

  has(kind: Forgettable, name: string): boolean {
    return this.hasAny(hashesOf(kind, [name]));
  }

  covers({ id, session, project }: Origin): boolean {
    return this.hasAny([
      ...hashesOf("episode", id ? [id] : []),
      ...hashesOf("session", session ? [session] : []),
      ...(project ? [...hashesOf("project", [project]), ...hashesOf("folder", foldersAround(project))] : []),
    ]);
  }

  private hasAny(hashes: readonly string[]): boolean {
    const sql = "SELECT 1 FROM forgotten WHERE hash IN (SELECT value FROM json_each(?)) LIMIT 1";
    return this.db.has(sql, JSON.stringify(hashes));
  }
}

/** Whether a subagent's name is an id and not a shared word. Only an id can be named as another's parent. */
function isDistinctive(subagent: string): boolean {
  return subagent.length >= 16;
}

function hashesOf(kind: Forgettable, names: readonly string[]): string[] {
  return names.map((name) => contentId(kind, kind === "folder" ? withForwardSlashes(name) : name, 32));
}
