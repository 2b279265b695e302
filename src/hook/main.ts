/** The program that a client runs at each event that we registered. It is bundled alone, so that it starts quickly. */
import { readFileSync, writeSync } from "node:fs";
import { type HookInvocation, parseInvocation } from "../clients/shared/hooks/invocation.js";
import type { HookEvent } from "../clients/shared/hooks/protocol.js";
import { messageOf } from "../core/model/errors.js";
import { asObject, type JsonObject } from "../core/model/json.js";
import { markFired, markSession } from "../platform/home/fired.js";
import { readRunningTrials } from "../platform/home/trial-files.js";

/** May give a reply for the client. Most import their module lazily, so that an event evaluates only what it needs. */
type Handler = (invocation: HookInvocation) => Promise<JsonObject | null>;

const guard: Handler = async (invocation) => (await import("../fix/delivery/hook/guard.js")).enforceGuards(invocation);
const advise: Handler = async (invocation) => (await import("../fix/delivery/hook/advise.js")).advise(invocation);
const enrol: Handler = async (invocation) => {
  const trials = readRunningTrials(invocation.home, invocation.client.name);
  return trials.length === 0 ? null : (await import("../fix/delivery/hook/enrol.js")).enrol(trials, invocation);
};
const record: Handler = async (invocation) => {
  (await import("../diagnose/outcomes/record-turn.js")).recordTurn(invocation);
  return null;
};
const mark: Handler = async ({ home, client, session, event }) => {
  if (client.hooks.skipsToolHooks && session !== null) markSession(home, client.name, session, event);
  return null;
};

/** At most one handler of an event replies. */
const HANDLERS: Record<HookEvent, readonly Handler[]> = {
  SessionStart: [enrol],
  SubagentStart: [enrol],
  UserPromptSubmit: [enrol, record, mark],
  PreToolUse: [guard, mark],
  PostToolUse: [advise],
  PostToolUseFailure: [record, advise],
  Stop: [record],
  SessionEnd: [enrol],
};

async function handle([home = "", argument = ""]: readonly string[]): Promise<void> {
  const userHome = process.env.HOME || (await import("node:os")).homedir();
  const payload = asObject(JSON.parse(readFileSync(0, "utf8")));
  const invocation = parseInvocation(payload, argument, { home, userHome, at: Date.now() });
  if (!invocation) return;
  for (const handler of HANDLERS[invocation.event]) {
    const reply = await handler(invocation).catch(reportError);
    // `process.stdout` would first load Node's streams and sockets.
    if (reply) writeSync(1, JSON.stringify(reply));
  }
  markFired(home, invocation.client.name);
}

/** The hook fails open: a broken one must never stop the agent. */
function reportError(error: unknown): null {
  process.stderr.write(`flywheel hook: ${messageOf(error)}\n`);
  return null;
}

handle(process.argv.slice(2)).catch(reportError);
