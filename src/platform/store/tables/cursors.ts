import { hashBytes } from "../../../core/model/hash.js";
import type { Database } from "../database.js";

/** A transcript's size and time, which tell without opening it that there is nothing new in it. */
export interface FileStamp {
  readonly size: number;
  readonly modifiedAt: number;
  readonly labelVersion: number;
  /** Null for a file that no client's reader has claimed. */
  readonly agent: string | null;
}

/** Where harvest has got to in one transcript. Losing one costs a second reading and nothing else. */
export interface Cursor extends FileStamp {
  readonly path: string;
  /** Both are plain JSON, whose meaning depends on how the file is stored and who wrote it. */
  readonly position: unknown;
  readonly state: unknown;
}

const STAMP = "size, modified_at AS modifiedAt, label_version AS labelVersion, agent";

export class Cursors {
  constructor(private readonly db: Database) {}

  /** Gives a transcript's stamp as it is now, by its path. */
  stamps(): (path: string) => FileStamp | undefined {
    const rows = this.db.all<FileStamp & { file: string }>(`SELECT file, ${STAMP} FROM cursors`);
    const byKey = new Map(rows.map((row) => [row.file, row]));
    return (path) => (byKey.size === 0 ? undefined : byKey.get(pathKey(path)));
  }

  find(path: string): Cursor | null {
    type Row = FileStamp & { position: string; state: string };
    const row = this.db.get<Row>(`SELECT ${STAMP}, position, state FROM cursors WHERE file = ?`, pathKey(path));
    return row ? { ...row, path, position: JSON.parse(row.position), state: JSON.parse(row.state) } : null;
  }

  save({ path, size, modifiedAt, labelVersion, agent, position, state }: Cursor): void {
    const row = [pathKey(path), size, modifiedAt, labelVersion, agent, JSON.stringify(position), JSON.stringify(state)];
    this.db.run("INSERT OR REPLACE INTO cursors VALUES (?, ?, ?, ?, ?, ?, ?)", ...row);
  }

  dropWhere(fits: (labelVersion: number, state: unknown) => boolean): void {
    type Row = { file: string; version: number; state: string };
    const rows = this.db.iterate<Row>("SELECT file, label_version AS version, state FROM cursors");
    const files: string[] = [];
    for (const { file, version, state } of rows) if (fits(version, JSON.parse(state))) files.push(file);
    this.db.run("DELETE FROM cursors WHERE file IN (SELECT value FROM json_each(?))", JSON.stringify(files));
  }
}

/** A path is stored as a hash, since it names a project and a session, which may have to be forgotten. */
export function pathKey(path: string): string {
  return hashBytes(path).slice(-32);
}
