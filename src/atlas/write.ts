import { mkdirSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import type { Filter } from "../model/cluster.js";
import { FlywheelError, systemCodeOf } from "../model/errors.js";
import type { Workspace } from "../store/workspace.js";
import { obstacleAt } from "../system/files.js";
import { anonymize } from "./anonymize.js";
import { collectAtlas } from "./collect.js";
import { renderPage } from "./page.js";

export interface AtlasOptions extends Filter {
  /** By default `atlas.html` in the current folder. */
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
export async function writeAtlas(workspace: Workspace, options: AtlasOptions = {}): Promise<AtlasFile> {
  const path = resolve(options.out ?? "atlas.html");
  const isDevice = (): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() === false;
  const obstacle = obstacleAt(path) ?? (isDevice() ? "it is not a regular file" : null);
  if (obstacle !== null) throw cannotWrite(path, obstacle);
  const collected = collectAtlas(workspace, options);
  const data = options.anonymize ? anonymize(collected) : collected;
  const { html } = renderPage(data);
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileAtomic.sync(path, html, { mode: data.anonymized ? 0o644 : 0o600 });
  } catch (error) {
    if (!["EACCES", "EPERM", "EROFS"].includes(systemCodeOf(error) ?? "")) throw error;
    throw cannotWrite(path, "its folder is not writable", error);
  }
  const { anonymized, clusters, fixes, leftOut } = data;
  return { path, bytes: Buffer.byteLength(html), anonymized, clusters: clusters.length, fixes: fixes.length, leftOut };
}

function cannotWrite(path: string, reason: string, cause?: unknown): FlywheelError {
  const remedy = "Name another file with --out, such as atlas.html.";
  return new FlywheelError("bad_input", `Cannot write the atlas to ${path}: ${reason}.`, remedy, { cause });
}
