import { existsSync, realpathSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import type { Machine } from "../../core/model/machine.js";

/** Homebrew removes this folder at the next upgrade, and keeps a link to the current one in `opt`. */
const IN_CELLAR = /^(.*)\/Cellar\/([^/]+)\/[^/]+\/(bin\/node)$/;
/** Links that last one shell, as fnm's do, or one script or project. */
const TEMPORARY_LINK =
  /[\\/](?:fnm_multishells?[^\\/]*|yarn--[^\\/]+|xfs-\w+|bun-node[^\\/]*|node_modules|\.direnv)[\\/]/;

/** The path of the running Node that is likeliest to survive an upgrade, for a command that is saved. */
export function stableNodePath({ env }: Machine, running = process.execPath): string {
  const onPath = (env.PATH ?? "")
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => join(folder, "node"));
  const isLasting = (path: string): boolean =>
    !TEMPORARY_LINK.test(path) &&
    !goesAtUpgrade(path) &&
    existsSync(path) &&
    realpathSync(path) === realpathSync(running);
  return [...onPath, running.replace(IN_CELLAR, "$1/opt/$2/$3")].find(isLasting) ?? running;
}

export function goesAtUpgrade(node: string): boolean {
  return IN_CELLAR.test(node);
}
