import { existsSync } from "node:fs";
import { join } from "node:path";
import type { HookedAgent } from "../../clients/client.js";
import { HOOK_SCRIPT, hookCommand } from "../../clients/hook-command.js";
import { eventsOf, type HookEvent, withAdvice } from "../../clients/hook-protocol.js";
import { installedEntries, withHooks, withoutHooks } from "../../clients/hook-settings.js";
import { agentNamed, HOOKED_AGENTS } from "../../clients/registry.js";
import type { Decision } from "../../core/model/decision.js";
import { FlywheelError } from "../../core/model/errors.js";
import { hashBytes } from "../../core/model/hash.js";
import type { Machine } from "../../core/model/machine.js";
import type { Workspace } from "../../platform/context.js";
import { readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { packagePath } from "../../platform/system/package.js";
import { type HookHealth, isHookNeeded } from "../delivery/hook-health.js";
import { CurrentReach } from "../delivery/reach.js";
import { contentBefore, type FileChange, writeThroughDoor } from "./journalled-write.js";
import { diffOf } from "./plan.js";

export interface HookStatus {
  readonly agent: string;
  /** The client's settings file. */
  readonly path: string;
  /** It enforces guards. */
  readonly installed: boolean;
  /** It also records each turn for `promote`. Installing again adds that to an earlier release's entry. */
  readonly recording: boolean;
  /** It also enrols sessions in field trials. Installing again adds that too. */
  readonly enrolling: boolean;
  /** It also answers a known failure with advice. */
  readonly advising: boolean;
}

export interface HookChange extends HookStatus {
  /** False if it was already so. */
  readonly changed: boolean;
}

export type HookFault = Pick<HookHealth, "agent" | "state" | "detail" | "remedy">;

const FIELD_EVENTS: readonly HookEvent[] = ["SessionStart", "SubagentStart", "SessionEnd"];

/** The clients that have been used on this machine, or the first that we know if none has. */
export function agentsInUse(machine: Machine): readonly HookedAgent[] {
  const inUse = HOOKED_AGENTS.filter((agent) => existsSync(agent.configFolder(machine)));
  return inUse.length > 0 ? inUse : HOOKED_AGENTS.slice(0, 1);
}

export function hookStatus({ store, machine }: Workspace, agent: HookedAgent): HookStatus {
  const { path, text } = readSettings(agent, machine);
  const present = new Set(installedEntries(text, path).map(({ event }) => event));
  const missing = eventsOf(agent.hooks).flatMap(([event, name]) => (present.has(name) ? [] : event));
  return {
    agent: agent.name,
    path,
    installed: !missing.includes("PreToolUse"),
    recording: missing.every((event) => FIELD_EVENTS.includes(event)),
    enrolling: missing.length === 0,
    advising:
      store.advice.isOnFor(agent.name) && eventsOf(withAdvice(agent.hooks)).every(([, name]) => present.has(name)),
  };
}

/** The hooks that are installed and do not work, and those that a guard or a field trial needs and that are not there. */
export function hookFaults(workspace: Workspace, reach = new CurrentReach(workspace)): HookFault[] {
  return agentsInUse(workspace.machine).flatMap(({ name }) => {
    const { agent, state, detail, remedy, enforcesGuards } = reach.hookOf(name) as HookHealth;
    const isFault =
      state === "absent"
        ? isHookNeeded(workspace.store, name)
        : !enforcesGuards || state === "disabled" || state === "incomplete";
    return isFault ? { agent, state, detail, remedy } : [];
  });
}

export function describeHookFault({ agent, state, detail, remedy }: HookFault): string {
  const client = agentNamed(agent).displayName;
  return state === "absent"
    ? `Guards and field trials do nothing in ${client} until you run \`flywheel hook install\`.`
    : `The hook in ${client} is not doing its job. ${detail} ${remedy}`;
}

/** Adds our entries, or points them at this copy of Flywheel. The rest of the file stays, and so does advice unless `advise` says. */
export function installHook(workspace: Workspace, agent: HookedAgent, advise?: boolean): HookChange {
  return workspace.store.exclusively(() => addEntries(workspace, agent, advise));
}

export function uninstallHook(workspace: Workspace, agent: HookedAgent): HookChange {
  return workspace.store.exclusively(() => removeEntries(workspace, agent));
}

function addEntries(workspace: Workspace, agent: HookedAgent, advise?: boolean): HookChange {
  const { advice } = workspace.store;
  const wasAdvising = advice.isOnFor(agent.name);
  const advising = advise ?? wasAdvising;
  const { path, before, text } = readSettings(agent, workspace.machine);
  const command = hookCommand(packagePath("dist", HOOK_SCRIPT), workspace.store.home, agent, workspace.machine);
  const after = withHooks(text, path, command, advising ? withAdvice(agent.hooks) : agent.hooks);
  const changed = after !== text || advising !== wasAdvising;
  if (after !== text) write(workspace, agent, "hook_installed", { path, before, after: Buffer.from(after) });
  advice.turn(agent.name, advising);
  return { agent: agent.name, path, installed: true, recording: true, enrolling: true, advising, changed };
}

function removeEntries(workspace: Workspace, agent: HookedAgent): HookChange {
  const { path, before, text } = readSettings(agent, workspace.machine);
  const changed = installedEntries(text, path).length > 0;
  if (changed) {
    const entry = workspace.store.journal.lastFor(subjectOf(agent));
    const original = entry?.decision.event === "hook_installed" ? contentBefore(entry, before) : undefined;
    // The exact bytes, unless the file has changed since or held an older entry of ours even then.
    const isClean = original !== undefined && installedEntries(decode(original, path), path).length === 0;
    write(workspace, agent, "hook_removed", {
      path,
      before,
      after: isClean ? original : Buffer.from(withoutHooks(text, path)),
    });
  }
  workspace.store.advice.turn(agent.name, false);
  return { agent: agent.name, path, installed: false, recording: false, enrolling: false, advising: false, changed };
}

function subjectOf(agent: HookedAgent): string {
  return `hook:${agent.name}`;
}

function readSettings(agent: HookedAgent, machine: Machine): { path: string; before: Uint8Array | null; text: string } {
  const path = resolveLinks(join(agent.configFolder(machine), agent.hooks.file));
  const before = readSmallFile(path);
  return { path, before, text: decode(before, path) };
}

function decode(content: Uint8Array | null, path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(content ?? undefined);
  } catch (cause) {
    throw new FlywheelError("bad_input", `${path} is not UTF-8 text.`, "Save it as UTF-8. It has not been changed.", {
      cause,
    });
  }
}

function write(workspace: Workspace, agent: HookedAgent, event: Decision["event"], change: FileChange): void {
  const unrelatedToFixes = { cluster: null, fix: null, criterion: null, evidence: [], gate: null, file: null };
  const diff = hashBytes(diffOf(change));
  writeThroughDoor(workspace, change, {
    event,
    subject: subjectOf(agent),
    ...unrelatedToFixes,
    diff,
    decidedBy: "person",
  });
}
