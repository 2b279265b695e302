import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { FlywheelError, systemCodeOf } from "../../core/model/errors.js";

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
