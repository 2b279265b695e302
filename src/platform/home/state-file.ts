import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { FlywheelError } from "../../core/model/errors.js";
import { readSmallText } from "../system/files.js";

/** A small JSON file of Flywheel's own in its home, which holds only the latest of something. */

export function readStateFile<State>(path: string): State | null {
  const text = readSmallText(path);
  try {
    return text === null ? null : JSON.parse(text);
  } catch (cause) {
    throw new FlywheelError("bad_input", `${path} is damaged.`, "Delete it: it is written again when needed.", {
      cause,
    });
  }
}

export function writeStateFile(path: string, state: object): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(path, `${JSON.stringify(state, null, 2)}\n`, { mode: 0o600 });
}
