import type { Machine } from "../core/model/machine.js";
import { LOCAL_CLIENTS } from "./registry.js";

/** What no sandbox may show, even where it lies inside a project: our home, and the clients' settings and sessions. */
export function privatePaths(home: string, machine: Machine): string[] {
  return [home, ...LOCAL_CLIENTS.flatMap((agent) => [agent.configFolder(machine), ...agent.transcriptPaths(machine)])];
}
