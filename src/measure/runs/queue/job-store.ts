import type { Redis } from "ioredis";

/** BullMQ's keys and ours all start with this. */
export const PREFIX = "flywheel";
export const QUEUE_NAME = "runs";

/** An order and its workspace last this long unless they are renewed: time enough to restart a coordinator. */
export const WANTED_FOR_MS = 10 * 60_000;

const WORKERS = `${PREFIX}:workers`;
const orderKey = (id: string): string => `${PREFIX}:order:${id}`;
const parcelKey = (hash: string): string => `${PREFIX}:workspace:${hash}`;
const workerKey = (name: string): string => `${PREFIX}:worker:${name}`;

/**
 * What we keep in Redis beside BullMQ's queue, whose jobs are only the ids of orders. All of it expires, so a coordinator
 * that is killed leaves neither private text behind nor work that goes on costing money.
 */
export class RedisJobStore {
  constructor(private readonly redis: Redis) {}

  async putOrder(id: string, text: string): Promise<void> {
    await this.redis.set(orderKey(id), text, "PX", WANTED_FOR_MS);
  }

  order(id: string): Promise<string | null> {
    return this.redis.get(orderKey(id));
  }

  async renewOrder(id: string): Promise<void> {
    await this.redis.pexpire(orderKey(id), WANTED_FOR_MS);
  }

  async isWanted(id: string): Promise<boolean> {
    return (await this.redis.exists(orderKey(id))) === 1;
  }

  async withdraw(id: string): Promise<void> {
    await this.redis.del(orderKey(id));
  }

  async putParcel(hash: string, bytes: Buffer): Promise<void> {
    await this.redis.set(parcelKey(hash), bytes, "PX", WANTED_FOR_MS);
  }

  parcel(hash: string): Promise<Buffer | null> {
    return this.redis.getBuffer(parcelKey(hash));
  }

  /** False if there is no such parcel. */
  async renewParcel(hash: string): Promise<boolean> {
    return (await this.redis.pexpire(parcelKey(hash), WANTED_FOR_MS)) === 1;
  }

  async dropParcel(hash: string): Promise<void> {
    await this.redis.del(parcelKey(hash));
  }

  /** BullMQ's own list of workers needs `CLIENT LIST`, which hosted servers often forbid. */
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
