import type { Machine } from "../core/model/machine.js";
import type { Store } from "./store/store.js";

/** What the stages that act have to work with. */
export interface Workspace {
  readonly store: Store;
  readonly machine: Machine;
  now(): number;
}
