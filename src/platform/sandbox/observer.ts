import {
  chmodSync,
  lstatSync,
  lutimesSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  statSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { fallBackOn, UNREADABLE } from "../../core/model/errors.js";
import { removeFolder } from "../system/scratch.js";
import type { LaunchOptions } from "./launch.js";
import { readStatus } from "./layer.js";
import { type SandboxJob, type SandboxOutcome, sandboxFault } from "./sandbox.js";

/** Older than any change, so that even a `relatime` mount records the next read. */
const NEVER_READ = new Date(1000);
/** Where reads are recorded even if the disks are mounted with `noatime`. */
const SHARED_MEMORY = "/dev/shm";
/** Beyond this, a decoy is a sparse file. */
const MAX_PADDING = 64 * 1024;

/** For an observed command. Git then takes a tracked file's decoy for unchanged, and has no need to read it. */
export const GIT_BY_SIZE_AND_DATE = {
  GIT_CONFIG_COUNT: "2",
  GIT_CONFIG_KEY_0: "core.checkStat",
  GIT_CONFIG_VALUE_0: "minimal",
  GIT_CONFIG_KEY_1: "core.trustctime",
  GIT_CONFIG_VALUE_1: "false",
};

interface Decoy {
  readonly path: string;
  readonly hides: string;
  readonly changedAt: number;
  readonly mayBeRead: boolean;
}

/**
 * Detects access to hidden files. Each gets a decoy, whose access time the kernel sets when the file is
 * read or the link is followed. That holds for every program, however silently it goes on, and needs no tracing.
 */
export class Observer {
  /** Holds the links. The sandbox must show it writable, because a read-only mount records nothing. */
  readonly links: string;
  /** An empty file, to be the command's standard input. */
  private readonly input: string;
  private readonly decoys: Decoy[] = [];
  private made = 0;

  constructor(private readonly folder: string) {
    this.links = join(folder, "links");
    this.input = join(folder, "input");
    mkdirSync(this.links);
    writeFileSync(this.input, "");
    lutimesSync(this.input, NEVER_READ, new Date());
  }

  /** A file to show in the place of `original`. With `text` it is as good as the original, and only a write to it counts. */
  createFile(original: string, text: string | null, path = join(this.folder, String(this.made++))): string {
    const stats = statSync(original);
    // With the original's size, mode and date, `test`, `make` and git answer as they would for the original.
    const padding = "\n".repeat(Math.max(0, Math.min(stats.size, MAX_PADDING) - Buffer.byteLength(text ?? "")));
    writeFileSync(path, (text ?? "") + padding, { flag: "wx" });
    if (text === null) truncateSync(path, stats.size);
    chmodSync(path, stats.mode & 0o777);
    this.watch(path, original, stats.mtime, text !== null || (stats.isFile() && stats.size === 0));
    return path;
  }

  /** The name, within `links`, of a link that leads nowhere. */
  createLink(original: string): string {
    const name = String(this.made++);
    symlinkSync("nowhere/nothing", join(this.links, name));
    this.watch(join(this.links, name), original, new Date(), false);
    return name;
  }

  /** What `launch` needs. `missedIn` finds a hidden path that the output names. */
  hooks(
    { observed }: SandboxJob,
    missedIn: (output: string) => string | null,
  ): Pick<LaunchOptions, "input" | "observe"> {
    return {
      input: observed?.input ? this.input : undefined,
      observe: (output) => ({ hidden: this.findTouched() ?? missedIn(output), input: wasRead(this.input) }),
    };
  }

  private findTouched(): string | undefined {
    const touched = this.decoys.find(
      ({ path, changedAt, mayBeRead }) => readStatus(path)?.ctimeMs !== changedAt || (!mayBeRead && wasRead(path)),
    );
    return touched?.hides;
  }

  private watch(path: string, hides: string, modified: Date, mayBeRead: boolean): void {
    lutimesSync(path, NEVER_READ, modified);
    this.decoys.push({ path, hides, mayBeRead, changedAt: lstatSync(path).ctimeMs });
  }
}

/** Gives `work` an observer if the job asks for one. */
export async function withObserver(
  job: SandboxJob,
  scratch: string,
  work: (observer: Observer | null) => Promise<SandboxOutcome>,
): Promise<SandboxOutcome> {
  if (!job.observed) return work(null);
  const place = [scratch, SHARED_MEMORY].find(recordsReads);
  if (place === undefined) {
    const remedy = "set TMPDIR to a folder that is mounted without noatime";
    return sandboxFault(`the sandbox cannot tell what the command reads: ${remedy}`);
  }
  const folder = mkdtempSync(join(place, "flywheel-decoys-"));
  try {
    return await work(new Observer(folder));
  } finally {
    removeFolder(folder);
  }
}

function recordsReads(place: string): boolean {
  const folder = fallBackOn([...UNREADABLE, "EROFS"], null, () => mkdtempSync(join(place, "flywheel-probe-")));
  if (folder === null) return false;
  try {
    const path = join(folder, "probe");
    writeFileSync(path, "\n");
    lutimesSync(path, NEVER_READ, new Date());
    readFileSync(path);
    return wasRead(path);
  } finally {
    removeFolder(folder);
  }
}

function wasRead(path: string): boolean {
  return readStatus(path)?.atimeMs !== NEVER_READ.getTime();
}
