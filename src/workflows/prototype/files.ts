import { closeSync, existsSync, openSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf, systemCodeOf } from "../../core/model/errors.js";
import { asObjects, type JsonObject, parseObject } from "../../core/model/json.js";
import { MAX_DOCUMENT_BYTES, plainBytes, readText } from "../../diagnose/harvest/bytes.js";
import { MAX_LINE_BYTES, NEWLINE, readLines } from "../../diagnose/harvest/read-lines.js";
import { parseRecords } from "../../diagnose/harvest/records.js";
import type { Problem } from "../../diagnose/harvest/report.js";
import { Skimmer } from "../../diagnose/harvest/skim.js";

/** Reads a flywheel 0.1 home. Its writes were not atomic, so any file may be empty or cut off. */
export class OldHome {
  private readonly buffer = new Skimmer();

  constructor(
    readonly folder: string,
    private readonly onProblem: (problem: Problem) => void,
  ) {}

  /** The file of that name, or the JSON files in the folder of that name. */
  files(name: string): string[] {
    const path = join(this.folder, name);
    if (!existsSync(path)) return [];
    if (!statSync(path).isDirectory()) return [path];
    const names = readdirSync(path).filter((each) => /\.jsonl?$/.test(each));
    return names.sort().map((each) => join(path, each));
  }

  *records(path: string): Iterable<JsonObject> {
    let fd: number | undefined;
    try {
      fd = openSync(path, "r");
      yield* path.endsWith(".json") ? this.document(path, fd) : this.lines(path, fd);
    } catch (error) {
      if (systemCodeOf(error) === undefined) throw error;
      this.onProblem({ path, line: null, message: `cannot be read: ${messageOf(error)}` });
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }

  /** One object, or an array of them. */
  private document(path: string, fd: number): JsonObject[] {
    const text = readText(plainBytes(fd, 0, Number.MAX_SAFE_INTEGER))?.trim();
    const wrapped = text === undefined ? null : parseObject(`{"all":[${text}]}`);
    if (wrapped) return asObjects((wrapped.all as unknown[]).flat());
    const message = text === undefined ? `is larger than ${MAX_DOCUMENT_BYTES / 2 ** 20} MiB` : "is not whole JSON";
    this.onProblem({ path, line: null, message });
    return [];
  }

  private *lines(path: string, fd: number): Iterable<JsonObject> {
    let line = 0;
    for (const stretch of readLines(plainBytes(fd, 0, Number.MAX_SAFE_INTEGER), this.buffer)) {
      if (stretch.kind === "overlong") {
        this.onProblem({ path, line: ++line, message: `is longer than ${MAX_LINE_BYTES / 2 ** 20} MiB` });
        continue;
      }
      const end = this.buffer.window[stretch.end - 1] === NEWLINE ? stretch.end - 1 : stretch.end;
      if (end < stretch.start) continue;
      for (const text of this.buffer.window.toString("utf8", stretch.start, end).split("\n")) {
        const records = parseRecords(text);
        line++;
        if (records) yield* records;
        else this.onProblem({ path, line, message: "is not a JSON object" });
      }
    }
  }
}
