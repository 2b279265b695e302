import type { Machine } from "./machine.js";

/** A Flywheel home whose store has not been opened, and may not open. */
export interface Home {
  readonly home: string;
  readonly machine: Machine;
}
