import { join } from "node:path";
import { FlywheelError } from "../../core/model/errors.js";
import { isWithin } from "../../core/model/paths.js";
import type { Delivery, DriverName } from "../../core/model/run.js";
import { clientOfDriver } from "./driver-names.js";

/** The file in a workspace that the driver's agent loads. */
export function instructionFileFor(driver: DriverName): string {
  return clientOfDriver(driver)?.headless.instructionFile ?? "AGENTS.md";
}

/** The delivered files as one text, for an agent that loads none by itself. */
export function contextOf({ files }: Delivery): string {
  return files.map(({ text }) => text).join("\n\n");
}

/** Resolves one of a task's paths, and throws if it leads out of the folder. */
export function pathInside(folder: string, path: string): string {
  const full = join(folder, path);
  if (isWithin(folder, full)) return full;
  throw new FlywheelError("bad_input", `A task's path, ${path}, leads out of its workspace.`, "Leave out the `..`.");
}
