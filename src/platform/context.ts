import type { Machine } from "../core/model/machine.js";
import type { Store } from "./store/store.js";

/** The store, the machine and the clock, which every stage that does I/O is given. */
export interface Context {
  readonly store: Store;
  readonly machine: Machine;
  now(): number;
}
