import type { ClientWith } from "../../clients/client.js";
import { clientsWith } from "../../clients/registry.js";
import type { DriverName } from "../../core/model/run.js";

export const DRIVER_NAMES = [...clientsWith("headless").map(({ program }) => program), "openai", "command", "fake"];

/** The client that a driver runs. Null for Flywheel's own drivers. */
export function clientOfDriver(driver: DriverName): ClientWith<"headless"> | null {
  return clientsWith("headless").find(({ program }) => program === driver) ?? null;
}
