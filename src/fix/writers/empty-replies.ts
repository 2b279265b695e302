import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { contentId } from "../../core/model/hash.js";
import { homePath } from "../../platform/home/layout.js";
import type { Brief } from "./brief.js";
import type { Writer } from "./writer.js";

/** An empty file for each brief that a writer answered with no fix, so that a scheduled loop does not pay for it daily. */
function markOf(home: string, { name, model }: Writer, brief: Brief): string {
  return homePath(home, "emptyReplies", contentId("br", [name, model ?? null, brief.hash], 24));
}

export function wasFruitless(home: string, writer: Writer, brief: Brief): boolean {
  return existsSync(markOf(home, writer, brief));
}

export function noteFruitless(home: string, writer: Writer, brief: Brief): void {
  const mark = markOf(home, writer, brief);
  mkdirSync(dirname(mark), { recursive: true, mode: 0o700 });
  writeFileSync(mark, "", { mode: 0o600 });
}
