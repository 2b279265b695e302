import { FlywheelError, messageOf } from "../../core/model/errors.js";
import { count } from "../../core/model/text.js";
import { safeExcerpt } from "../../core/redact/excerpt.js";
import { harvest } from "../../diagnose/harvest/harvest.js";
import type { Context } from "../../platform/context.js";
import { lockTick, saveTick, type Tick, type TickStep } from "../../platform/home/last-tick.js";
import { writeAtlas } from "../../report/atlas/write.js";
import { fixClusters } from "../loop/loop.js";
import { afterHarvest } from "../refresh.js";
import { type TickSettings, tickSettings } from "./status.js";

const MAX_DETAIL_CHARACTERS = 1_000;

/** One unattended turn of the loop. What goes wrong is in the result and is kept for `status`, and is not thrown. */
export async function tick(home: string, open: () => Context, now: () => number): Promise<Tick> {
  const time = (): string => new Date(now()).toISOString();
  const release = lockTick(home);
  const startedAt = time();
  if (!release) return { result: "skipped", startedAt, endedAt: startedAt, steps: [] };
  try {
    saveTick(home, { result: "running", startedAt, endedAt: null, steps: [] });
    const steps = await takeSteps(home, open).catch((error) => [failure("start", error)]);
    const ended: Tick = { result: steps.every(({ ok }) => ok) ? "ok" : "failed", startedAt, endedAt: time(), steps };
    saveTick(home, ended);
    return ended;
  } finally {
    release();
  }
}

/** Runs a tick's steps in order. One that fails does not hold up the others. */
async function takeSteps(home: string, open: () => Context): Promise<TickStep[]> {
  const [settings, context] = [tickSettings(home), open()];
  return [
    await attempt("harvest", () => harvestNew(context)),
    await attempt("field", () => advanceTrials(context)),
    await attempt("fixes", () => queueFixes(context, settings)),
    await attempt("atlas", () => rewriteAtlas(context, settings)),
  ];
}

function attempt(step: TickStep["step"], work: () => Promise<string>): Promise<TickStep> {
  return work().then(
    (detail) => ({ step, ok: true, detail }),
    (error) => failure(step, error),
  );
}

function failure(step: TickStep["step"], error: unknown): TickStep {
  const detail = error instanceof FlywheelError ? `${error.message} ${error.remedy}` : messageOf(error);
  return { step, ok: false, detail: safeExcerpt(detail, MAX_DETAIL_CHARACTERS) };
}

async function harvestNew({ store, machine }: Context): Promise<string> {
  const { filesRead, problemCount } = await harvest(store, machine);
  return `Read ${count(filesRead, "changed transcript")}${problemCount > 0 ? `, with ${count(problemCount, "problem")}` : ""}.`;
}

async function advanceTrials(context: Context): Promise<string> {
  const before = context.store.field.running().length;
  await afterHarvest(context);
  const running = context.store.field.running().length;
  return `${count(running, "field trial")} running${before > running ? `, and ${before - running} ended` : ""}.`;
}

async function queueFixes(context: Context, { apply, useWriter }: TickSettings): Promise<string> {
  const steps = await fixClusters(context, { apply, ...(useWriter ? {} : { llm: "none" }) });
  const [error, ...more] = steps.filter(({ result }) => result === "error");
  if (error)
    throw new Error(`${error.cluster.id}${more.length > 0 ? ` and ${more.length} more` : ""}: ${error.reason}`);
  const amount = (wanted: string): number => steps.filter(({ result }) => result === wanted).length;
  return `${count(amount("queued"), "fix", "fixes")} waiting for you, and ${amount("applied")} applied.`;
}

async function rewriteAtlas(context: Context, { atlas }: TickSettings): Promise<string> {
  if (atlas === null) return "The settings turn it off.";
  await writeAtlas(context, { out: atlas });
  return `Wrote ${atlas}.`;
}
