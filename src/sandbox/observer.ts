import {
  lstatSync,
  lutimesSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { systemCodeOf } from "../model/errors.js";
import { removeFolder } from "../system/scratch.js";
import { statusOf } from "./layer.js";
import type { Launch } from "./process.js";
import type { SandboxJob, SandboxOutcome } from "./sandbox.js";

/** Older than any change, so that even a `relatime` mount records the next read. */
const NEVER_READ = new Date(1000);
/** Where reads are recorded even if the disks are mounted with `noatime`. */
const SHARED_MEMORY = "/dev/shm";

interface StandIn {
  readonly path: string;
  readonly hides: string;
  readonly changedAt: number;
  readonly mayBeRead: boolean;
}

/**
 * Tells what a command reached for. Each hidden thing gets a stand-in, whose access time the kernel sets when the file is
 * read or the link is followed. That holds for every program, however silently it goes on, and needs no tracing.
 */
export class Observer {
  /** Holds the links. The sandbox must show it writable, because a read-only mount records nothing. */
  readonly links: string;
  /** An empty file, to be the command's standard input. */
  private readonly input: string;
  private readonly standIns: StandIn[] = [];
  private made = 0;

  constructor(private readonly folder: string) {
    this.links = join(folder, "links");
    this.input = join(folder, "input");
    mkdirSync(this.links);
    writeFileSync(this.input, "");
    lutimesSync(this.input, NEVER_READ, new Date());
  }

  /** A file to show in the place of `original`. With `text` it is as good as the original, and only a write to it counts. */
  fileFor(original: string, text: string | null, path = join(this.folder, String(this.made++))): string {
    const { size, mode, mtime } = statSync(original);
    // `test -s`, `test -x` and `make` then answer as they would for the original.
    writeFileSync(path, text ?? (size > 0 ? "\n" : ""), { mode, flag: "wx" });
    this.watch(path, original, mtime, text !== null);
    return path;
  }

  /** The name, within `links`, of a link that leads nowhere. */
  linkFor(original: string): string {
    const name = String(this.made++);
    symlinkSync("nowhere/nothing", join(this.links, name));
    this.watch(join(this.links, name), original, new Date(), false);
    return name;
  }

  get isWatching(): boolean {
    return this.standIns.some(({ mayBeRead }) => !mayBeRead);
  }

  /** What `launch` needs. `missedIn` finds a hidden path that the output names. */
  hooks({ observed }: SandboxJob, missedIn: (output: string) => string | null): Pick<Launch, "input" | "observe"> {
    return {
      input: observed?.input ? this.input : undefined,
      observe: (output) => ({ hidden: this.reachedFor() ?? missedIn(output), input: wasRead(this.input) }),
    };
  }

  private reachedFor(): string | undefined {
    const touched = this.standIns.find(
      ({ path, changedAt, mayBeRead }) => statusOf(path)?.ctimeMs !== changedAt || (!mayBeRead && wasRead(path)),
    );
    return touched?.hides;
  }

  private watch(path: string, hides: string, modified: Date, mayBeRead: boolean): void {
    lutimesSync(path, NEVER_READ, modified);
    this.standIns.push({ path, hides, mayBeRead, changedAt: lstatSync(path).ctimeMs });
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
  const folder = mkdtempSync(join(place ?? scratch, "flywheel-stand-ins-"));
  try {
    const observer = new Observer(folder);
    const outcome = await work(observer);
    if (place !== undefined || !observer.isWatching) return outcome;
    const remedy = "set TMPDIR to a folder that is mounted without noatime";
    return { ran: false, reason: `the sandbox cannot tell whether the command reads a hidden file: ${remedy}` };
  } finally {
    removeFolder(folder);
  }
}

function recordsReads(place: string): boolean {
  let folder: string;
  try {
    folder = mkdtempSync(join(place, "flywheel-probe-"));
  } catch (error) {
    if (["ENOENT", "EACCES", "EPERM", "EROFS"].includes(systemCodeOf(error) ?? "")) return false;
    throw error;
  }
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
  return statusOf(path)?.atimeMs !== NEVER_READ.getTime();
}
