/** This installation: the files that ship with it, its optional peers, and the Node that runs it. */

import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { FlywheelError, systemCodeOf } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";

/** A file that ships with Flywheel, found alike from the source and from the bundle. */
export function packagePath(...parts: string[]): string {
  let folder = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(folder, "package.json")) && folder !== dirname(folder)) folder = dirname(folder);
  return join(folder, ...parts);
}

const QUEUE = { feature: "A queue", install: "bullmq@6 ioredis@6" };
const EXTRAS = {
  bullmq: QUEUE,
  ioredis: QUEUE,
  "@daytona/sdk": { feature: "The Daytona sandbox", install: "@daytona/sdk@0.227.3" },
};

/** Loads an optional peer, which is large and so is neither bundled nor installed by default. */
export function requireExtra<Exports>(name: keyof typeof EXTRAS, from: string = import.meta.url): Exports {
  const load = createRequire(from);
  try {
    load.resolve(name);
  } catch (error) {
    if (systemCodeOf(error) !== "MODULE_NOT_FOUND") throw error;
    const { feature, install } = EXTRAS[name];
    throw new FlywheelError(
      "unavailable",
      `${feature} needs the package ${name}, which is not installed.`,
      `Run \`npm install ${install}\` where Flywheel is installed, with -g if that is global.`,
    );
  }
  return load(name);
}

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
