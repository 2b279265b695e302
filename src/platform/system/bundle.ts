import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { Script } from "node:vm";
import { packagePath } from "./package.js";

/**
 * Runs a bundle that `scripts/build.mjs` has compiled ahead, which halves the time to start. A Node other than the one
 * that built it sets the compiled code aside by itself, and works from the source.
 */
export function runBundle(name: "cli" | "harvest-worker"): void {
  const filename = packagePath("dist", `${name}.bundle`);
  const script = new Script(readFileSync(filename, "utf8"), {
    filename,
    cachedData: readFileSync(`${filename}.compiled`),
  });
  script.runInThisContext()(createRequire(filename), pathToFileURL(filename).href, filename);
}

/** The exports of a bundle that is kept apart, so that only the runs that need it pay to load it. */
export function requireBundle<Exports>(name: "ai-sdk" | "http" | "mcp"): Exports {
  const filename = packagePath("dist", `${name}.cjs`);
  return createRequire(filename)(filename);
}
