import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statfsSync } from "node:fs";
import { groupBy, sum } from "../../core/model/collections.js";
import { messageOf, systemCodeOf } from "../../core/model/errors.js";
import type { Limits } from "./sandbox.js";
import { sandboxFault, type Unfinished } from "./sandbox.js";

export const MEBIBYTE = 2 ** 20;
export const DEFAULT_LIMITS: Limits = { memoryBytes: 4096 * MEBIBYTE, processes: 512, outputBytes: 64 * MEBIBYTE };

/**
 * The kernel's backstop for what can happen between two looks: 8,192 threads, and files of at most 8 GiB. Dash calls
 * the first `-p`. A limit that is already lower cannot be raised, and stays.
 */
export const HARD_LIMITS = "{ ulimit -u 8192 || ulimit -p 8192; ulimit -f 16777216; ulimit -c 0; } 2>/dev/null\n";

const LOOK_EVERY_MS = 200;

interface Running {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
}

interface Watch {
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
 * Looks at a sandbox's processes until the returned function is called. The kernel's own limits will not do: that on
 * memory holds for each process alone, that on processes spares root, and control groups need privileges.
 */
export function watchUsage({ pid, limits, inMemory }: Watch, stop: (outcome: Unfinished) => void): () => void {
  const look = (): Unfinished | null => {
    const family = familyOf(pid ?? -1);
    if (family.length > limits.processes) return overLimit("processes", limits.processes);
    const used = residentBytes(family) + bytesOnMounts(family.at(-1), inMemory());
    return used > limits.memoryBytes ? overLimit("memory", limits.memoryBytes) : null;
  };
  const timer = setInterval(() => {
    try {
      const excess = look();
      if (excess !== null) stop(excess);
    } catch (error) {
      stop(sandboxFault(`the command's use of memory could not be watched (${messageOf(error)})`));
    }
  }, LOOK_EVERY_MS);
  return () => clearInterval(timer);
}

/** The process, its group and all their descendants, parents first. */
function familyOf(root: number): number[] {
  const all = process.platform === "linux" ? listFromProc() : listFromPs();
  const children = groupBy(all, ({ parent }) => parent);
  const family = new Set(all.filter(({ group }) => group === root).map(({ pid }) => pid));
  for (const pid of family) for (const child of children.get(pid) ?? []) family.add(child.pid);
  return [...family];
}

function listFromProc(): Running[] {
  return readdirSync("/proc").flatMap((name) => {
    const stat = /^\d+$/.test(name) ? unlessEnded(() => readFileSync(`/proc/${name}/stat`, "latin1")) : null;
    // The program's name comes first, in brackets, and may itself hold spaces and brackets.
    const [, parent, group] = stat?.slice(stat.lastIndexOf(")") + 2).split(" ", 3) ?? [];
    return parent ? { pid: Number(name), parent: Number(parent), group: Number(group) } : [];
  });
}

function listFromPs(): Running[] {
  return fromPs("pid=,ppid=,pgid=").map(([pid = 0, parent = 0, group = 0]) => ({ pid, parent, group }));
}

function fromPs(columns: string): number[][] {
  const lines = execFileSync("/bin/ps", ["-axo", columns], { encoding: "utf8" }).trim().split("\n");
  return lines.map((line) => line.trim().split(/\s+/).map(Number));
}

function residentBytes(family: readonly number[]): number {
  if (process.platform !== "linux")
    return sum(fromPs("pid=,rss="), ([pid = 0, size = 0]) => (family.includes(pid) ? size * 1024 : 0));
  return sum(family, (pid) => {
    const status = unlessEnded(() => readFileSync(`/proc/${pid}/status`, "latin1")) ?? "";
    // A program's own file is shared by all who run it, and can be dropped from memory.
    return sum([...status.matchAll(/^(?:RssAnon|RssShmem|VmSwap):\s+(\d+)/gm)], ([, size]) => Number(size) * 1024);
  });
}

/** `insider` is a process that sees the sandbox's mounts. */
function bytesOnMounts(insider: number | undefined, mounts: readonly string[]): number {
  if (insider === undefined || mounts.length === 0) return 0;
  const own = unlessEnded(() => readFileSync(`/proc/${insider}/uid_map`, "latin1"));
  // While the sandbox ends, only its launcher is left, which sees this machine's disks.
  if (own === readFileSync("/proc/self/uid_map", "latin1")) return 0;
  return sum(mounts, (mount) => {
    const stats = unlessEnded(() => statfsSync(`/proc/${insider}/root${mount}`));
    return stats ? (stats.blocks - stats.bfree) * stats.bsize : 0;
  });
}

/** A process may end between being listed and being read, and another user's may be closed to us. */
function unlessEnded<Result>(read: () => Result): Result | null {
  try {
    return read();
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES", "EPERM", "EINVAL"].includes(systemCodeOf(error) ?? "")) return null;
    throw error;
  }
}
