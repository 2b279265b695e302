import { FlywheelError, systemCodeOf } from "../../core/model/errors.js";
import type { StoredFix } from "../../core/model/fix.js";
import { applyFix, type WriteResult } from "../../fix/apply/apply.js";
import { undoFix } from "../../fix/apply/undo.js";
import { rejectFix } from "../../fix/review/queue.js";
import { measureFix } from "../../measure/proofs/measure.js";
import type { Context } from "../../platform/context.js";
import { collectAtlas } from "./collect.js";
import { renderPage } from "./page.js";
import type { Action, ActionResult, AtlasServer, LiveAtlas } from "./site.js";
import { serialise } from "./size-budget.js";

const MAX_PORT = 65_535;

export interface ServeOptions {
  /** By default any that is free. */
  readonly port?: number;
}

export async function serveAtlas(context: Context, { port = 0 }: ServeOptions): Promise<AtlasServer> {
  const remedy = "Give another with --port, or leave it out to take a free one.";
  if (!Number.isInteger(port) || port < 0 || port > MAX_PORT)
    throw new FlywheelError("bad_input", `There is no port ${port}: the last is ${MAX_PORT}.`, remedy);
  const site: LiveAtlas = {
    page: renderPage(null),
    revision: () => context.store.revision(),
    data: () => serialise(collectAtlas(context)),
    act: (action, fix, reason) => act(context, action, fix, reason),
  };
  const { listen } = await import("./server.js");
  try {
    return await listen(site, port);
  } catch (error) {
    const reason = { EADDRINUSE: "in use", EACCES: "reserved" }[systemCodeOf(error) ?? ""];
    throw reason ? new FlywheelError("unavailable", `Port ${port} is ${reason}.`, remedy, { cause: error }) : error;
  }
}

/** Each action is the very function that the CLI's command of that name runs. A refusal is an outcome. */
async function act(context: Context, action: Action, reference: string, reason: string): Promise<ActionResult> {
  try {
    return { ok: true, message: await carryOut(context, action, context.store.fixes.named(reference), reason) };
  } catch (error) {
    if (!(error instanceof FlywheelError)) throw error;
    return { ok: false, message: `${error.message} ${error.remedy}` };
  }
}

async function carryOut(context: Context, action: Action, fix: StoredFix, reason: string): Promise<string> {
  switch (action) {
    case "approve":
      return describeWritten(applyFix(context, fix, true), "Applied to");
    case "undo":
      return describeWritten(undoFix(context, fix), "Taken out of");
    case "reject":
      rejectFix(context, fix.id, reason);
      return "Rejected. It will not be proposed again.";
    case "measure": {
      const { method, verdict, detail } = await measureFix(context, fix);
      return `Measured by ${method}: ${verdict.replaceAll("_", " ")}. ${detail}`;
    }
  }
}

function describeWritten({ fix, target, diff, setup, notices = [] }: WriteResult, done: string): string {
  if (setup) return `Approved. Run the command yourself in ${target}, then \`flywheel apply ${fix.id}\` to check it.`;
  return [diff === null ? "No file had to change." : `${done} ${target}.`, ...notices].join(" ");
}
