/** The program that a client runs at each event that we registered. It is bundled alone, so that it starts quickly. */
import { readFileSync, writeSync } from "node:fs";
import type { HookEvent } from "../clients/shared/hooks/protocol.js";
import { messageOf } from "../core/model/errors.js";
import { asObject, type JsonObject } from "../core/model/json.js";
import { noteFiring } from "../platform/home/fired.js";
import { trialsFor } from "../platform/home/trial-files.js";
import { type HookInvocation, parseInvocation } from "./event.js";

/** May give a reply for the client. Each loads its work late, so that no event waits for another's. */
type Handler = (invocation: HookInvocation) => Promise<JsonObject | null>;

const guard: Handler = async (invocation) => (await import("./respond.js")).respond(invocation);
const advise: Handler = async (invocation) => (await import("./advise.js")).advise(invocation);
const enrol: Handler = async (invocation) => {
  const trials = trialsFor(invocation.home, invocation.client.name);
  return trials.length === 0 ? null : (await import("./enrol.js")).enrol(trials, invocation);
};
const record: Handler = async (invocation) => {
  (await import("./record.js")).record(invocation);
  return null;
};
const mark: Handler = async ({ home, client, session, event }) => {
  if (client.hooks.skipsToolHooks && session !== null)
    (await import("../clients/session-marks.js")).markSession(home, client.name, session, event);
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
    const reply = await handler(invocation).catch(complain);
    // `process.stdout` would first load Node's streams and sockets.
    if (reply) writeSync(1, JSON.stringify(reply));
  }
  noteFiring(home, invocation.client.name);
}

/** A broken hook must never hold the agent up: say so, and let it go on. */
function complain(error: unknown): null {
  process.stderr.write(`flywheel hook: ${messageOf(error)}\n`);
  return null;
}

handle(process.argv.slice(2)).catch(complain);
