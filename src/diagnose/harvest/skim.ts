import { readFileSync } from "node:fs";
import { once } from "../../core/model/collections.js";
import type { Fetch, Fields, JsonObject, Outline } from "../../core/model/json.js";
import { packagePath } from "../../platform/system/package.js";

/** What `wasm/skim.ts` exports. */
interface Exports {
  readonly memory: { readonly buffer: ArrayBuffer; grow(pages: number): void };
  skim(start: number, fields: number, ignoredValues: number): number;
  keptLength(): number;
}

/** Node has it, but its types come only with a browser's. */
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object) => { exports: Exports };
};

/** These are as in `wasm/skim.ts`. Its memory holds the tables, then what is kept of a line, then the window. */
const CHOICES = { whole: 1, deferred: 2, ignoredIf: 3 };
const TABLES = 1024;
const KEPT = 64 * 1024;
const WINDOW = 1024 * 1024;

const PAGE_BYTES = 64 * 1024;
/** The skimmer looks at sixteen bytes at a time, so it may look past the last newline. */
const OVERRUN_BYTES = 32;

const compiled = once(() => new WebAssembly.Module(readFileSync(packagePath("dist", "skim.wasm"))));

/** Cuts lines of JSON down to a reader's outline, several times faster than they could be parsed. */
export class Skimmer {
  /** Lines are read straight into this, and skimmed where they lie. */
  window: Buffer = Buffer.alloc(0);
  private memory: Buffer = Buffer.alloc(0);
  private readonly exports = new WebAssembly.Instance(compiled()).exports;
  private readonly tables = new Map<Outline, { fields: number; ignoredValues: number }>();
  private tablesEnd = TABLES;

  /** Keeps what the window holds. */
  widen(bytes: number): void {
    if (bytes <= this.window.length) return;
    const { memory } = this.exports;
    memory.grow(Math.max(Math.ceil((WINDOW + bytes + OVERRUN_BYTES - memory.buffer.byteLength) / PAGE_BYTES), 0));
    this.memory = Buffer.from(memory.buffer);
    this.window = this.memory.subarray(WINDOW, -OVERRUN_BYTES);
  }

  /**
   * Skims the line at `start` in the window, which must end in a newline, and says where that is. Null if it takes a
   * full parse to say what the line holds.
   */
  skim(start: number, outline: Outline): number | null {
    const { fields, ignoredValues } = this.tables.get(outline) ?? this.writeTables(outline);
    const end = this.exports.skim(WINDOW + start, fields, ignoredValues);
    return end === 0 ? null : end - WINDOW;
  }

  /** The record that was last skimmed, or null if the outline ignores it. */
  record(): JsonObject | null {
    const length = this.exports.keptLength();
    return length === 0 ? null : JSON.parse(this.memory.toString(undefined, KEPT, KEPT + length));
  }

  /** In a skimmed record, a deferred field holds the addresses at which its value starts and ends. */
  readonly fetch: Fetch = (span) =>
    Array.isArray(span) ? JSON.parse(this.memory.toString(undefined, span[0], span[1])) : undefined;

  private writeTables(outline: Outline): { fields: number; ignoredValues: number } {
    const { field, values } = outline.ignored;
    const entries = this.entriesFor(outline.fields).filter(([name]) => name !== field);
    const tables = {
      fields: this.writeTable([[field, CHOICES.ignoredIf], ...entries]),
      ignoredValues: this.writeTable([...values].map((value) => [value, CHOICES.whole])),
    };
    this.tables.set(outline, tables);
    return tables;
  }

  private entriesFor(fields: Fields): [name: string, choice: number][] {
    return Object.entries(fields).map(([name, choice]) => [
      name,
      typeof choice === "string" ? CHOICES[choice] : this.writeTable(this.entriesFor(choice)),
    ]);
  }

  private writeTable(entries: readonly [name: string, choice: number][]): number {
    const { memory, tablesEnd: address } = this;
    for (const [name, choice] of entries) {
      const length = memory.write(name, this.tablesEnd + 8);
      memory.writeUInt32LE(length, this.tablesEnd);
      memory.writeUInt32LE(choice, this.tablesEnd + 4);
      this.tablesEnd += 8 + length;
    }
    this.tablesEnd = memory.writeUInt32LE(0, this.tablesEnd);
    return address;
  }
}
