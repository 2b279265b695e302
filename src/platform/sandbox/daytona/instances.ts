import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import pRetry, { type Options } from "p-retry";
import { FlywheelError, messageOf } from "../../../core/model/errors.js";
import { count } from "../../../core/model/text.js";
import type { Layer } from "../sandbox.js";
import { ABANDONED_AFTER_MINUTES, type Instance, isCertainRefusal, type Service } from "./service.js";

const KEEP_ALIVE_MS = (ABANDONED_AFTER_MINUTES * 60_000) / 4;

/** The instances that we have in Daytona. One that has made a layer waits there for the next job on that layer. */
export class Instances {
  /** By name. Null while it is being made. */
  readonly #live = new Map<string, Instance | null>();
  readonly #waiting = new Map<Layer, Instance>();
  readonly #deletions = new Set<Promise<void>>();
  /** Why each of these could not be deleted. */
  readonly #undeleted = new Map<string, string>();
  // A call that fails costs at worst an instance, which the next job then makes again.
  readonly #keepingAlive = setInterval(
    () => Promise.allSettled([...this.#live.values()].map((instance) => instance?.keepAlive())),
    KEEP_ALIVE_MS,
  ).unref();

  constructor(
    private readonly service: Service,
    private readonly capacity: number,
    private readonly retries: Options,
  ) {}

  /** The instance whose files are those of `layer`. One that holds more, as only some parts are wanted, is deleted. */
  resume(layer: Layer): Instance | undefined {
    for (const [made, instance] of this.#waiting) {
      if (made.folder !== layer.folder) continue;
      this.#waiting.delete(made);
      if (made === layer) return instance;
      void this.delete(instance.name);
    }
    return undefined;
  }

  park(layer: Layer, instance: Instance): void {
    this.#waiting.set(layer, instance);
  }

  async create(): Promise<Instance> {
    const name = `flywheel-${randomUUID()}`;
    this.#live.set(name, null);
    await this.#makeRoom();
    try {
      const instance = await this.service.create(name);
      this.#live.set(name, instance);
      return instance;
    } catch (error) {
      if (isCertainRefusal(error)) this.#live.delete(name);
      else await this.delete(name);
      throw error;
    }
  }

  /** Never throws: `close` tries again, and reports what is left. */
  delete(name: string): Promise<void> {
    this.#live.delete(name);
    const deletion = pRetry(() => this.service.delete(name), this.retries)
      .then(
        () => void this.#undeleted.delete(name),
        (error: unknown) => void this.#undeleted.set(name, messageOf(error)),
      )
      .finally(() => this.#deletions.delete(deletion));
    this.#deletions.add(deletion);
    return deletion;
  }

  async close(): Promise<void> {
    clearInterval(this.#keepingAlive);
    this.#waiting.clear();
    await Promise.all(this.#deletions);
    await Promise.all([...this.#live.keys(), ...this.#undeleted.keys()].map((name) => this.delete(name)));
    const [reason] = this.#undeleted.values();
    if (reason === undefined) return;
    throw new FlywheelError(
      "unavailable",
      `Daytona at ${this.service.address} did not confirm the deletion of ${count(this.#undeleted.size, "sandbox", "sandboxes")} (${reason}).`,
      `Any that exist carry the label created-by=flywheel, and delete themselves after ${ABANDONED_AFTER_MINUTES} idle minutes.`,
    );
  }

  /** Deletes those whose layer is gone, and then those that have waited longest, until a new one fits. */
  async #makeRoom(): Promise<void> {
    const evict = (layer: Layer, { name }: Instance): void => {
      this.#waiting.delete(layer);
      void this.delete(name);
    };
    for (const [layer, instance] of this.#waiting) if (!existsSync(layer.folder)) evict(layer, instance);
    for (const [layer, instance] of this.#waiting) if (this.#live.size > this.capacity) evict(layer, instance);
    while (this.#deletions.size > 0 && this.#live.size + this.#deletions.size > this.capacity)
      await Promise.race(this.#deletions);
  }
}
