import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pageKind, writeOutput } from "../../platform/system/output-file.js";
import { packagePath } from "../../platform/system/package.js";

/** The path of the playground's page: the package's own, or a copy made at `out`. */
export function playgroundAt(out: string | undefined): string {
  const page = packagePath("dist", "web", "playground.html");
  if (out === undefined) return page;
  writeOutput(out, pageKind("playground"), readFileSync(page), 0o644);
  return resolve(out);
}
