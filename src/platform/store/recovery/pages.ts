import { closeSync, existsSync, fstatSync, openSync, readSync } from "node:fs";

/**
 * Reads the records of a SQLite file page by page, as https://www.sqlite.org/fileformat2.html lays them out. SQLite
 * gives up at a lost header or a bad page, and libsql is built without its recovery extension.
 */

export type Value = string | number | null;

export interface StoredRecord {
  /** Null in an index, and in a table without rowids. */
  readonly rowid: number | null;
  readonly values: readonly Value[];
}

export interface TreePage {
  readonly children: readonly number[];
  readonly records: readonly StoredRecord[];
}

/** What every store's header holds, in hex, by offset. SQLite does not report a change to most of these as damage. */
const HEADER_FIELDS: readonly (readonly [number, RegExp])[] = [
  [0, new RegExp(`^${Buffer.from("SQLite format 3\0").toString("hex")}`)],
  // The page size, the kind of journal and the layout of a page.
  [16, /^1000(?:0101|0202)00402020/],
  // The schema's format.
  [44, /^0000000[1-4]/],
  // UTF-8.
  [56, /^00000001/],
];
const FILE_HEADER_BYTES = 100;
const VERSION_OFFSET = 60;
/** SQLite's default, which no store has ever changed. */
export const PAGE_BYTES = 4096;
const [LOG_HEADER_BYTES, FRAME_HEADER_BYTES] = [32, 24];
const [INDEX_INTERIOR, TABLE_INTERIOR, INDEX_LEAF, TABLE_LEAF] = [2, 5, 10, 13];
const INTEGER_BYTES = [0, 1, 2, 3, 4, 6, 8];
const UTF8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** Where the latest version of a page lies. */
interface PageLocation {
  readonly fd: number;
  readonly offset: number;
}

/** Opens a file and its write-ahead log for the callback. Either may be missing. */
export function withPages<Result>(path: string, work: (pages: PageReader) => Result): Result {
  const fds: (number | null)[] = [];
  try {
    for (const each of [path, `${path}-wal`]) fds.push(existsSync(each) ? openSync(each, "r") : null);
    return work(new PageReader(fds[0] ?? null, fds[1] ?? null));
  } finally {
    for (const fd of fds) if (fd !== null) closeSync(fd);
  }
}

export class PageReader {
  private readonly places = new Map<number, PageLocation>();

  constructor(fd: number | null, logFd: number | null) {
    if (fd !== null) {
      const count = Math.ceil(fstatSync(fd).size / PAGE_BYTES);
      for (let index = 0; index < count; index++) this.places.set(index + 1, { fd, offset: index * PAGE_BYTES });
    }
    if (logFd !== null) this.overlayLog(logFd);
  }

  pageNumbers(): number[] {
    return [...this.places.keys()];
  }

  hasHeader(): boolean {
    const page = this.readBytes(1);
    return HEADER_FIELDS.every(([offset, form]) => form.test(page.toString("hex", offset, FILE_HEADER_BYTES)));
  }

  /** The header's `user_version`, or null if the header is lost. */
  version(): number | null {
    return this.hasHeader() ? this.readBytes(1).readUInt32BE(VERSION_OFFSET) : null;
  }

  /** Null if it is no page of a table or an index. It leaves out each cell that cannot be read. */
  read(number: number): TreePage | null {
    const page = this.readBytes(number);
    const header = number === 1 ? FILE_HEADER_BYTES : 0;
    const type = page.readUInt8(header);
    const isInterior = type === INDEX_INTERIOR || type === TABLE_INTERIOR;
    if (!isInterior && type !== INDEX_LEAF && type !== TABLE_LEAF) return null;
    const [cells, pointers] = [page.readUInt16BE(header + 3), header + (isInterior ? 12 : 8)];
    if (pointers + 2 * cells > PAGE_BYTES) return null;

    const [children, records]: [number[], StoredRecord[]] = [[], []];
    for (let cell = 0; cell < cells; cell++) {
      try {
        const start = page.readUInt16BE(pointers + 2 * cell);
        if (isInterior) children.push(page.readUInt32BE(start));
        if (type !== TABLE_INTERIOR)
          records.push(this.recordAt(page, start + (isInterior ? 4 : 0), type === TABLE_LEAF));
      } catch (error) {
        // An offset out of bounds is a RangeError, and text that is not UTF-8 a TypeError.
        if (!(error instanceof RangeError || error instanceof TypeError)) throw error;
      }
    }
    return { children: isInterior ? [...children, page.readUInt32BE(header + 8)] : [], records };
  }

  /** Only committed frames count, and only those with the log's present salt: the rest are left from earlier rounds. */
  private overlayLog(fd: number): void {
    const salt = readAt(fd, 16, 8);
    const [size, step] = [fstatSync(fd).size, FRAME_HEADER_BYTES + PAGE_BYTES];
    const waiting = new Map<number, PageLocation>();
    for (let offset = LOG_HEADER_BYTES; offset + step <= size; offset += step) {
      const frame = readAt(fd, offset, FRAME_HEADER_BYTES);
      if (!frame.subarray(8, 16).equals(salt)) return;
      waiting.set(frame.readUInt32BE(0), { fd, offset: offset + FRAME_HEADER_BYTES });
      if (frame.readUInt32BE(4) === 0) continue;
      for (const [number, place] of waiting) this.places.set(number, place);
      waiting.clear();
    }
  }

  private readBytes(number: number): Buffer {
    const place = this.places.get(number);
    return place ? readAt(place.fd, place.offset, PAGE_BYTES) : Buffer.alloc(PAGE_BYTES);
  }

  private recordAt(page: Buffer, start: number, hasRowid: boolean): StoredRecord {
    const [size, afterSize] = varintAt(page, start);
    const [rowid, at] = hasRowid ? varintAt(page, afterSize) : [null, afterSize];
    const local = localBytesOf(size, hasRowid);
    const parts = [page.subarray(at, at + local)];
    const seen = new Set<number>();
    let next = local < size ? page.readUInt32BE(at + local) : 0;
    for (let left = size - local; left > 0; left -= PAGE_BYTES - 4) {
      if (!this.places.has(next) || seen.has(next)) throw new RangeError("The chain of overflow pages is broken.");
      seen.add(next);
      const overflow = this.readBytes(next);
      parts.push(overflow.subarray(4, 4 + left));
      next = overflow.readUInt32BE(0);
    }
    return { rowid, values: valuesOf(Buffer.concat(parts)) };
  }
}

function readAt(fd: number, offset: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  readSync(fd, bytes, 0, length, offset);
  return bytes;
}

/** How much of a record lies in its own page. The rest is in overflow pages. */
function localBytesOf(size: number, hasRowid: boolean): number {
  const share = (parts: number): number => Math.floor(((PAGE_BYTES - 12) * parts) / 255) - 23;
  const [least, most] = [share(32), hasRowid ? PAGE_BYTES - 35 : share(64)];
  if (size <= most) return size;
  const fitting = least + ((size - least) % (PAGE_BYTES - 4));
  return fitting <= most ? fitting : least;
}

/** Gives the number, and the offset after it. */
function varintAt(bytes: Buffer, start: number): [number, number] {
  let value = 0;
  for (let at = start; at < start + 8; at++) {
    const byte = bytes.readUInt8(at);
    value = value * 128 + (byte & 0x7f);
    if (byte < 0x80) return [value, at + 1];
  }
  return [value * 256 + bytes.readUInt8(start + 8), start + 9];
}

function valuesOf(record: Buffer): Value[] {
  const [headerEnd, firstType] = varintAt(record, 0);
  const values: Value[] = [];
  let body = headerEnd;
  for (let at = firstType; at < headerEnd; ) {
    const [type, next] = varintAt(record, at);
    const length = type >= 12 ? Math.floor((type - 12) / 2) : type === 7 ? 8 : (INTEGER_BYTES[type] ?? 0);
    values.push(decode(type, record.subarray(body, body + length)));
    [at, body] = [next, body + length];
  }
  if (body !== record.length || values.length === 0) throw new RangeError("The record's header does not fit its body.");
  return values;
}

function decode(type: number, bytes: Buffer): Value {
  if (type === 0) return null;
  if (type <= 5) return bytes.readIntBE(0, bytes.length);
  if (type === 6) return Number(bytes.readBigInt64BE());
  if (type === 7) return bytes.readDoubleBE();
  if (type <= 9) return type - 8;
  if (type < 13 || type % 2 === 0) throw new RangeError("The store has no column of this type.");
  return UTF8.decode(bytes);
}
