import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { FlywheelError } from "../../core/model/errors.js";
import { hashBytes, hashValue } from "../../core/model/hash.js";
import { isWithin } from "../../core/model/paths.js";
import type { TextFile } from "../../core/model/run.js";
import { cloneFolder, removeFolder } from "../../platform/system/scratch.js";

const HASH = /^sha256:([\da-f]{64})$/;

/** The files that tasks start from, each set in a folder named after its content. They are never changed. */
export class Snapshots {
  constructor(private readonly folder: string) {}

  /** Keeps a copy of the folder. */
  add(source: string): Promise<string> {
    return this.make((draft) => cloneFolder(source, draft));
  }

  /** Keeps what `fill` puts into an empty folder. */
  async make(fill: (folder: string) => Promise<void>): Promise<string> {
    const draft = this.newDraft();
    try {
      await fill(draft);
      return this.keep(draft);
    } finally {
      removeFolder(draft);
    }
  }

  addFiles(files: readonly TextFile[]): string {
    const draft = this.newDraft();
    try {
      for (const { path, text } of files) {
        const file = pathInside(draft, path);
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(file, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
      }
      return this.keep(draft);
    } finally {
      removeFolder(draft);
    }
  }

  has(hash: string): boolean {
    return existsSync(this.placeOf(hash));
  }

  folderOf(hash: string): string {
    if (this.has(hash)) return this.placeOf(hash);
    const message = `The files that this task starts from are no longer in ${this.folder}.`;
    throw new FlywheelError("not_found", message, "Run its trial or its suite again.");
  }

  remove(hash: string): void {
    removeFolder(this.placeOf(hash));
  }

  private placeOf(hash: string): string {
    const name = HASH.exec(hash)?.[1];
    if (name) return join(this.folder, name);
    throw new FlywheelError("bad_input", "A task's workspace is not a content hash.", "Plan the task again.");
  }

  private newDraft(): string {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    return mkdtempSync(join(this.folder, "draft-"));
  }

  private keep(draft: string): string {
    const hash = hashFolder(draft);
    try {
      renameSync(draft, this.placeOf(hash));
    } catch (error) {
      if (!this.has(hash)) throw error;
    }
    return hash;
  }
}

/** Names, contents, links and who may run what. Of `.git` only `HEAD` counts: the rest differs between like clones. */
export function hashFolder(folder: string): string {
  return hashValue([...entriesUnder(folder, "")]);
}

function* entriesUnder(root: string, within: string): Iterable<readonly [path: string, content: string]> {
  const entries = readdirSync(join(root, within), { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  for (const entry of within === ".git" ? entries.filter(({ name }) => name === "HEAD") : entries) {
    const path = join(within, entry.name);
    const full = join(root, path);
    if (entry.isDirectory()) yield* [[path, "folder"] as const, ...entriesUnder(root, path)];
    else if (entry.isSymbolicLink()) yield [path, `link ${readlinkSync(full)}`];
    else if (entry.isFile()) yield [path, `${statSync(full).mode & 0o100} ${hashBytes(readFileSync(full))}`];
  }
}

/** Resolves one of a task's paths, and throws if it leads out of the folder. */
export function pathInside(folder: string, path: string): string {
  const full = join(folder, path);
  if (isWithin(folder, full)) return full;
  throw new FlywheelError("bad_input", `A task's path, ${path}, leads out of its workspace.`, "Leave out the `..`.");
}
