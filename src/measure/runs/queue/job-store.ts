import type { Redis } from "ioredis";

/** BullMQ's keys and ours all start with this. */
export const PREFIX = "flywheel";
export const QUEUE_NAME = "runs";

/** A job and its workspace expire after this unless they are renewed. It is long enough to restart a coordinator. */
export const EXPIRES_AFTER_MS = 10 * 60_000;

const WORKERS = `${PREFIX}:workers`;
const messageKey = (id: string): string => `${PREFIX}:order:${id}`;
const archiveKey = (hash: string): string => `${PREFIX}:workspace:${hash}`;
const workerKey = (name: string): string => `${PREFIX}:worker:${name}`;

/**
 * What we keep in Redis beside BullMQ's queue, whose jobs are only the ids of messages. All of it expires, so a coordinator
 * that is killed leaves neither private text behind nor work that goes on costing money.
 */
export class RedisJobStore {
  constructor(private readonly redis: Redis) {}

  async putMessage(id: string, text: string): Promise<void> {
    await this.redis.set(messageKey(id), text, "PX", EXPIRES_AFTER_MS);
  }

  getMessage(id: string): Promise<string | null> {
    return this.redis.get(messageKey(id));
  }

  async renewMessage(id: string): Promise<void> {
    await this.redis.pexpire(messageKey(id), EXPIRES_AFTER_MS);
  }

  async isWanted(id: string): Promise<boolean> {
    return (await this.redis.exists(messageKey(id))) === 1;
  }

  async withdraw(id: string): Promise<void> {
    await this.redis.del(messageKey(id));
  }

  async putArchive(hash: string, bytes: Buffer): Promise<void> {
    await this.redis.set(archiveKey(hash), bytes, "PX", EXPIRES_AFTER_MS);
  }

  getArchive(hash: string): Promise<Buffer | null> {
    return this.redis.getBuffer(archiveKey(hash));
  }

  /** False if there is no such archive. */
  async renewArchive(hash: string): Promise<boolean> {
    return (await this.redis.pexpire(archiveKey(hash), EXPIRES_AFTER_MS)) === 1;
  }

  async deleteArchive(hash: string): Promise<void> {
    await this.redis.del(archiveKey(hash));
  }

  /** Registers a worker for a time. BullMQ's own list needs `CLIENT LIST`, which hosted servers often forbid. */
  async announce(name: string, slots: number, forMs: number): Promise<void> {
    await this.redis.set(workerKey(name), slots, "PX", Math.ceil(forMs));
    await this.redis.sadd(WORKERS, name);
  }

  async leave(name: string): Promise<void> {
    await this.redis.del(workerKey(name));
    await this.redis.srem(WORKERS, name);
  }

  /** How many jobs the workers can run at once, between them. */
  async slots(): Promise<number> {
    const names = await this.redis.smembers(WORKERS);
    const slots = names.length > 0 ? await this.redis.mget(names.map(workerKey)) : [];
    const gone = names.filter((_name, index) => slots[index] === null);
    if (gone.length > 0) await this.redis.srem(WORKERS, gone);
    return slots.reduce((total, each) => total + (Number(each) || 0), 0);
  }
}
