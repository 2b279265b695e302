import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statfsSync } from "node:fs";
import { groupBy, sum } from "../../core/model/collections.js";
import { fallBackOn, messageOf } from "../../core/model/errors.js";
import { type Limits, sandboxFault, type Unfinished } from "./sandbox.js";

export const MEBIBYTE = 2 ** 20;
export const DEFAULT_LIMITS: Limits = { memoryBytes: 4096 * MEBIBYTE, processes: 512, outputBytes: 64 * MEBIBYTE };

/** The exit code that `timeout` gives. */
export const TIMED_OUT = 124;

/**
 * The kernel's backstop for what can happen between two polls: 8,192 threads, and files of at most 8 GiB. Dash calls
 * the first `-p`. A limit that is already lower cannot be raised, and stays.
 */
export const HARD_LIMITS = "{ ulimit -u 8192 || ulimit -p 8192; ulimit -f 16777216; ulimit -c 0; } 2>/dev/null\n";

const POLL_EVERY_MS = 200;

interface ProcessEntry {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
}

interface WatchedSandbox {
  readonly pid: number | undefined;
  readonly limits: Limits;
  inMemory(): readonly string[];
}

export function mebibytes(bytes: number): string {
  return `${Math.round(bytes / MEBIBYTE)} MiB`;
}

export function timedOut(timeoutMs: number): Unfinished {
  return { ran: false, cause: "timeout", reason: `the command did not finish within ${timeoutMs / 1000} s` };
}

export function overLimit(resource: "output" | "processes" | "memory" | "disk", limit: number): Unfinished {
  const excess = {
    output: `printed more than ${mebibytes(limit)}`,
    processes: `ran more than ${limit} processes at once`,
    memory: `used more than ${mebibytes(limit)} of memory`,
    disk: `used more than ${mebibytes(limit)} of disk`,
  };
  return { ran: false, cause: "limit", reason: `the command ${excess[resource]}` };
}

/**
 * Polls a sandbox's memory and processes until the returned function is called. The kernel's own limits will not do: that on
 * memory holds for each process alone, that on processes spares root, and control groups need privileges.
 */
export function watchUsage({ pid, limits, inMemory }: WatchedSandbox, stop: (outcome: Unfinished) => void): () => void {
  const poll = (): Unfinished | null => {
    const tree = listProcessTree(pid ?? -1);
    if (tree.length > limits.processes) return overLimit("processes", limits.processes);
    const used = residentBytes(tree) + bytesOnMounts(tree.at(-1), inMemory());
    return used > limits.memoryBytes ? overLimit("memory", limits.memoryBytes) : null;
  };
  const timer = setInterval(() => {
    try {
      const excess = poll();
      if (excess !== null) stop(excess);
    } catch (error) {
      stop(sandboxFault(`the command's use of memory could not be watched (${messageOf(error)})`));
    }
  }, POLL_EVERY_MS);
  return () => clearInterval(timer);
}

/** The process, its group and all their descendants, parents first. */
function listProcessTree(root: number): number[] {
  const all = process.platform === "linux" ? listFromProc() : listFromPs();
  const children = groupBy(all, ({ parent }) => parent);
  const tree = new Set(all.filter(({ group }) => group === root).map(({ pid }) => pid));
  for (const pid of tree) for (const child of children.get(pid) ?? []) tree.add(child.pid);
  return [...tree];
}

function listFromProc(): ProcessEntry[] {
  return readdirSync("/proc").flatMap((name) => {
    const stat = /^\d+$/.test(name) ? unlessExited(() => readFileSync(`/proc/${name}/stat`, "latin1")) : null;
    // The program's name comes first, in brackets, and may itself hold spaces and brackets.
    const [, parent, group] = stat?.slice(stat.lastIndexOf(")") + 2).split(" ", 3) ?? [];
    return parent ? { pid: Number(name), parent: Number(parent), group: Number(group) } : [];
  });
}

function listFromPs(): ProcessEntry[] {
  return fromPs("pid=,ppid=,pgid=").map(([pid = 0, parent = 0, group = 0]) => ({ pid, parent, group }));
}

function fromPs(columns: string): number[][] {
  const lines = execFileSync("/bin/ps", ["-axo", columns], { encoding: "utf8" }).trim().split("\n");
  return lines.map((line) => line.trim().split(/\s+/).map(Number));
}

function residentBytes(tree: readonly number[]): number {
  if (process.platform !== "linux")
    return sum(fromPs("pid=,rss="), ([pid = 0, size = 0]) => (tree.includes(pid) ? size * 1024 : 0));
  return sum(tree, (pid) => {
    const status = unlessExited(() => readFileSync(`/proc/${pid}/status`, "latin1")) ?? "";
    // A program's own file is shared by all who run it, and can be dropped from memory.
    return sum([...status.matchAll(/^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)/gm)], ([, size]) => Number(size) * 1024);
  });
}

/** `sandboxed` is a process that sees the sandbox's mounts. */
function bytesOnMounts(sandboxed: number | undefined, mounts: readonly string[]): number {
  if (sandboxed === undefined || mounts.length === 0) return 0;
  const own = unlessExited(() => readFileSync(`/proc/${sandboxed}/uid_map`, "latin1"));
  // While the sandbox ends, only its launcher is left, which sees this machine's disks.
  if (own === readFileSync("/proc/self/uid_map", "latin1")) return 0;
  return sum(mounts, (mount) => {
    const stats = unlessExited(() => statfsSync(`/proc/${sandboxed}/root${mount}`));
    return stats ? (stats.blocks - stats.bfree) * stats.bsize : 0;
  });
}

/** A process may end between being listed and being read, and another user's may be closed to us. */
function unlessExited<Result>(read: () => Result): Result | null {
  return fallBackOn(["ENOENT", "ESRCH", "EACCES", "EPERM", "EINVAL"], null, read);
}
