import { FlywheelError, messageOf } from "../../../core/model/errors.js";
import type { RedisJobStore } from "../queue/job-store.js";
import { unpackWorkspace } from "../queue/workspace-archive.js";
import type { Snapshots } from "../snapshots.js";

const KEPT_UNUSED = 16;

/** The snapshots that a worker has fetched: those in use, and the last few before them. */
export class SnapshotCache {
  /** In the order last asked for. */
  readonly #held = new Map<string, { users: number; readonly arrived: Promise<boolean> }>();

  constructor(
    private readonly snapshots: Snapshots,
    private readonly jobStore: RedisJobStore,
  ) {}

  /** Null if Redis no longer has the snapshot. */
  async using<Result>(hash: string, work: () => Promise<Result>): Promise<Result | null> {
    const held = this.#held.get(hash) ?? { users: 0, arrived: this.#fetch(hash) };
    this.#held.delete(hash);
    this.#held.set(hash, held);
    held.users++;
    try {
      return (await held.arrived) ? await work() : null;
    } finally {
      held.users--;
      if (!this.snapshots.has(hash) && this.#held.get(hash) === held) this.#held.delete(hash);
      this.#prune();
    }
  }

  async #fetch(hash: string): Promise<boolean> {
    const archive = await this.jobStore.getArchive(hash);
    if (archive === null) return false;
    try {
      await this.snapshots.make((folder) => unpackWorkspace(archive, hash, folder));
      return true;
    } catch (error) {
      await this.jobStore.deleteArchive(hash);
      const message = `The workspace that came through Redis cannot be used: ${messageOf(error)}.`;
      throw new FlywheelError("bad_input", message, "Run the same command again, which sends it anew.");
    }
  }

  #prune(): void {
    const unused = [...this.#held].filter(([, { users }]) => users === 0);
    for (const [hash] of unused.slice(0, -KEPT_UNUSED)) {
      this.#held.delete(hash);
      this.snapshots.remove(hash);
    }
  }
}
