import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Filter } from "../../core/model/cluster.js";
import type { Context } from "../../platform/context.js";
import { ATLAS, atlasFile } from "../../platform/home/atlas-file.js";
import { checkOutput, pageKind, writeOutput } from "../../platform/system/output-file.js";
import { packagePath } from "../../platform/system/package.js";
import { anonymize } from "./anonymize.js";
import { collectAtlas } from "./collect.js";
import { renderPage } from "./page.js";

export interface AtlasOptions extends Filter {
  /** By default `atlas.html` in the home, or `atlas-anonymized.html`. Of other files, only an atlas is replaced. */
  readonly out?: string;
  /** Keeps figures, dates and Flywheel's own words, and nothing else. */
  readonly anonymize?: boolean;
}

export interface AtlasFile {
  readonly path: string;
  readonly bytes: number;
  readonly anonymized: boolean;
  /** How many of each it lists. */
  readonly clusters: number;
  readonly fixes: number;
  /** What there was no room for, a sentence each. */
  readonly leftOut: readonly string[];
}

/** Replaces the file in one step. Only its owner may read it, unless it is anonymized. */
export async function writeAtlas(context: Context, options: AtlasOptions = {}): Promise<AtlasFile> {
  const path = resolve(options.out ?? atlasFile(context.store.home, { anonymized: options.anonymize === true }));
  checkOutput(path, ATLAS);
  const collected = collectAtlas(context, options);
  const data = options.anonymize ? anonymize(collected) : collected;
  const { html } = renderPage(data);
  writeOutput(path, ATLAS, html, data.anonymized ? 0o644 : 0o600);
  const { anonymized, clusters, fixes, leftOut } = data;
  return { path, bytes: Buffer.byteLength(html), anonymized, clusters: clusters.length, fixes: fixes.length, leftOut };
}

/** The path of the playground's page: the package's own, or a copy made at `out`. */
export function playgroundAt(out: string | undefined): string {
  const page = packagePath("dist", "web", "playground.html");
  if (out === undefined) return page;
  writeOutput(out, pageKind("playground"), readFileSync(page), 0o644);
  return resolve(out);
}
