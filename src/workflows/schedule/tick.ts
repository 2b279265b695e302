import { FlywheelError, messageOf } from "../../core/model/errors.js";
import { count } from "../../core/model/text.js";
import { safeExcerpt } from "../../core/redact/excerpt.js";
import { harvest } from "../../diagnose/harvest/harvest.js";
import { advanceFieldTrials } from "../../measure/field/advance.js";
import type { Workspace } from "../../platform/context.js";
import { keepTick, lockTick, type Tick, type TickStep } from "../../platform/home/last-tick.js";
import { writeAtlas } from "../../report/atlas/write.js";
import { fixingStep } from "../loop/loop.js";
import { type TickSettings, tickSettings } from "./status.js";

const MAX_DETAIL_CHARACTERS = 1_000;

/** One unattended turn of the loop. What goes wrong is in the result and is kept for `status`, and is not thrown. */
export async function tick(home: string, open: () => Workspace, now: () => number): Promise<Tick> {
  const time = (): string => new Date(now()).toISOString();
  const release = lockTick(home);
  const startedAt = time();
  if (!release) return { result: "skipped", startedAt, endedAt: startedAt, steps: [] };
  try {
    keepTick(home, { result: "running", startedAt, endedAt: null, steps: [] });
    const steps = await takeSteps(home, open).catch((error) => [failure("start", error)]);
    const ended: Tick = { result: steps.every(({ ok }) => ok) ? "ok" : "failed", startedAt, endedAt: time(), steps };
    keepTick(home, ended);
    return ended;
  } finally {
    release();
  }
}

/** One that fails does not hold up the others. */
async function takeSteps(home: string, open: () => Workspace): Promise<TickStep[]> {
  const [settings, workspace] = [tickSettings(home), open()];
  return [
    await attempt("harvest", () => harvestNew(workspace)),
    await attempt("field", () => advanceTrials(workspace)),
    await attempt("fixes", () => queueFixes(workspace, settings)),
    await attempt("atlas", () => rewriteAtlas(workspace, settings)),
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

async function harvestNew({ store, machine }: Workspace): Promise<string> {
  const { filesRead, problemCount } = await harvest(store, machine);
  return `Read ${count(filesRead, "changed transcript")}${problemCount > 0 ? `, with ${count(problemCount, "problem")}` : ""}.`;
}

async function advanceTrials(workspace: Workspace): Promise<string> {
  const before = workspace.store.field.running().length;
  await advanceFieldTrials(workspace);
  const running = workspace.store.field.running().length;
  return `${count(running, "field trial")} running${before > running ? `, and ${before - running} ended` : ""}.`;
}

async function queueFixes(workspace: Workspace, { apply, useWriter }: TickSettings): Promise<string> {
  const { steps } = await fixingStep(workspace, { apply, ...(useWriter ? {} : { llm: "none" }) })();
  const [error, ...more] = steps.filter(({ result }) => result === "error");
  if (error)
    throw new Error(`${error.cluster.id}${more.length > 0 ? ` and ${more.length} more` : ""}: ${error.reason}`);
  const amount = (wanted: string): number => steps.filter(({ result }) => result === wanted).length;
  return `${count(amount("queued"), "fix", "fixes")} waiting for you, and ${amount("applied")} applied.`;
}

async function rewriteAtlas(workspace: Workspace, { atlas }: TickSettings): Promise<string> {
  if (atlas === null) return "The settings turn it off.";
  await writeAtlas(workspace, { out: atlas });
  return `Wrote ${atlas}.`;
}
