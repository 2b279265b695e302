import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { parseObject } from "../../core/model/json.js";
import { isWritable, readSmallText } from "../system/files.js";
import { homePath } from "./layout.js";
import { tryLock } from "./lock.js";
import { readStateFile, writeStateFile } from "./state-file.js";

export interface TickStep {
  readonly step: "start" | "harvest" | "field" | "fixes" | "atlas";
  readonly ok: boolean;
  readonly detail: string;
}

export interface Tick {
  /** `interrupted`: its process died. `skipped`: another tick was running, and this one did nothing. */
  readonly result: "ok" | "failed" | "running" | "interrupted" | "skipped";
  /** ISO dates. */
  readonly startedAt: string;
  readonly endedAt: string | null;
  readonly steps: readonly TickStep[];
}

export function lockTick(home: string): (() => void) | null {
  return tryLock(homePath(home, "tickLock"));
}

export function saveTick(home: string, tick: Tick): void {
  writeStateFile(homePath(home, "lastTick"), tick);
}

/** A step's detail may quote a command or a path. When and how it ended stays. */
export function forgetTickDetails(home: string): void {
  const path = homePath(home, "lastTick");
  const tick = parseObject(readSmallText(path) ?? "") as Tick | null;
  rmSync(path, { force: true });
  if (!Array.isArray(tick?.steps)) return;
  saveTick(home, { ...tick, steps: tick.steps.map((step) => ({ ...step, detail: "Its details were forgotten." })) });
}

export function lastTick(home: string): Tick | null {
  const read = (): Tick | null => readStateFile(homePath(home, "lastTick"));
  const tick = read();
  const release = tick?.result === "running" && isWritable(dirname(homePath(home, "tickLock"))) ? lockTick(home) : null;
  if (!release) return tick;
  try {
    // It may have ended since it was read.
    const latest = read();
    return latest?.result === "running" ? { ...latest, result: "interrupted" } : latest;
  } finally {
    release();
  }
}

/** What went wrong, or null if nothing did. */
export function describeTickFault({ result, steps }: Tick): string | null {
  if (result === "interrupted") return "It was stopped before it had finished.";
  return steps.flatMap(({ step, ok, detail }) => (ok ? [] : `${step}: ${detail}`)).join(" ") || null;
}
