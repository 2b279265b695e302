import { existsSync, realpathSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { Machine } from "../../core/model/machine.js";

/** Homebrew removes this folder at the next upgrade, and keeps a link to the current one in `opt`. */
const IN_CELLAR = /^(.*)\/Cellar\/([^/]+)\/[^/]+\/(bin\/node)$/;
/** Links that last one shell, as fnm's do, or one script or project. */
const PASSING = /[\\/](?:fnm_multishells?[^\\/]*|yarn--[^\\/]+|xfs-\w+|bun-node[^\\/]*|node_modules|\.direnv)[\\/]/;

/** The running Node by the name that is likeliest to outlast an upgrade, for a command that is saved. */
export function lastingNode({ env }: Machine, running = process.execPath): string {
  const onPath = (env.PATH ?? "")
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => join(folder, "node"));
  const isLasting = (path: string): boolean =>
    !PASSING.test(path) && !goesAtUpgrade(path) && existsSync(path) && realpathSync(path) === realpathSync(running);
  return [...onPath, running.replace(IN_CELLAR, "$1/opt/$2/$3")].find(isLasting) ?? running;
}

export function goesAtUpgrade(node: string): boolean {
  return IN_CELLAR.test(node);
}
