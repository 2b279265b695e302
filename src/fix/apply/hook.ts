import { existsSync } from "node:fs";
import { join } from "node:path";
import type { HookedClient } from "../../clients/client.js";
import { clientNamed, HOOKED_CLIENTS } from "../../clients/registry.js";
import { HOOK_SCRIPT, hookCommand } from "../../clients/shared/hooks/command.js";
import { type HookProtocol, withAdvice } from "../../clients/shared/hooks/protocol.js";
import { installedEntries, withHooks, withoutHooks } from "../../clients/shared/hooks/settings.js";
import type { Decision } from "../../core/model/decision.js";
import { FlywheelError } from "../../core/model/errors.js";
import { hashBytes } from "../../core/model/hash.js";
import type { Machine } from "../../core/model/machine.js";
import type { Context } from "../../platform/context.js";
import { readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { packagePath } from "../../platform/system/package.js";
import { type HookHealth, isHookNeeded } from "../delivery/hook-health.js";
import { CurrentReach } from "../delivery/reach.js";
import { commitWrite, contentBefore, type FileChange } from "./journalled-write.js";
import { diffOf } from "./plan.js";

export interface HookStatus {
  readonly agent: string;
  /** The client's settings file. */
  readonly path: string;
  /** It enforces guards. */
  readonly installed: boolean;
  /** It has all of its entries, so it also records each turn for `promote`. */
  readonly recording: boolean;
  /** The same as `recording`: it also enrols sessions in field trials. */
  readonly enrolling: boolean;
  /** It also answers a known failure with advice. */
  readonly advising: boolean;
}

export interface HookChange extends HookStatus {
  /** False if it was already so. */
  readonly changed: boolean;
}

export type HookFault = Pick<HookHealth, "agent" | "state" | "detail" | "remedy">;

/** The clients that have been used on this machine, or the first that we know if none has. */
export function clientsInUse(machine: Machine): readonly HookedClient[] {
  const inUse = HOOKED_CLIENTS.filter((agent) => existsSync(agent.folders.config(machine)));
  return inUse.length > 0 ? inUse : HOOKED_CLIENTS.slice(0, 1);
}

export function hookStatus({ store, machine }: Context, agent: HookedClient): HookStatus {
  const { path, text } = loadConfig(agent, machine);
  const present = new Set(installedEntries(text, path).map(({ event }) => event));
  const hasAll = ({ events }: HookProtocol): boolean => Object.values(events).every((name) => present.has(name));
  return {
    agent: agent.name,
    path,
    installed: present.has(agent.hooks.events.PreToolUse),
    recording: hasAll(agent.hooks),
    enrolling: hasAll(agent.hooks),
    advising: store.advice.isOnFor(agent.name) && hasAll(withAdvice(agent.hooks)),
  };
}

/** The hooks that are installed and do not work, and those that a guard or a field trial needs and that are not there. */
export function hookFaults(context: Context, reach = new CurrentReach(context)): HookFault[] {
  return clientsInUse(context.machine).flatMap(({ name }) => {
    const { agent, state, detail, remedy, enforcesGuards } = reach.hookOf(name) as HookHealth;
    const isFault =
      state === "absent"
        ? isHookNeeded(context.store, name)
        : !enforcesGuards || state === "disabled" || state === "incomplete";
    return isFault ? { agent, state, detail, remedy } : [];
  });
}

export function describeHookFault({ agent, state, detail, remedy }: HookFault): string {
  const client = clientNamed(agent).displayName;
  return state === "absent"
    ? `Guards and field trials do nothing in ${client} until you run \`flywheel hook install\`.`
    : `The hook in ${client} is not doing its job. ${detail} ${remedy}`;
}

/** Adds our entries, or points them at this copy of Flywheel. The rest of the file stays, and so does advice unless `advise` says. */
export function installHook(context: Context, agent: HookedClient, advise?: boolean): HookChange {
  return context.store.exclusively(() => addEntries(context, agent, advise));
}

export function uninstallHook(context: Context, agent: HookedClient): HookChange {
  return context.store.exclusively(() => removeEntries(context, agent));
}

function addEntries(context: Context, agent: HookedClient, advise?: boolean): HookChange {
  const { advice } = context.store;
  const wasAdvising = advice.isOnFor(agent.name);
  const advising = advise ?? wasAdvising;
  const { path, before, text } = loadConfig(agent, context.machine);
  const command = hookCommand(packagePath("dist", HOOK_SCRIPT), context.store.home, agent, context.machine);
  const after = withHooks(text, path, command, advising ? withAdvice(agent.hooks) : agent.hooks);
  const changed = after !== text || advising !== wasAdvising;
  if (after !== text) write(context, agent, "hook_installed", { path, before, after: Buffer.from(after) });
  advice.turn(agent.name, advising);
  return { agent: agent.name, path, installed: true, recording: true, enrolling: true, advising, changed };
}

function removeEntries(context: Context, agent: HookedClient): HookChange {
  const { path, before, text } = loadConfig(agent, context.machine);
  const changed = installedEntries(text, path).length > 0;
  if (changed) {
    const entry = context.store.journal.lastFor(subjectOf(agent));
    const original = entry?.decision.event === "hook_installed" ? contentBefore(entry, before) : undefined;
    // The exact bytes, unless the file has changed since or held an older entry of ours even then.
    const isClean = original !== undefined && installedEntries(decode(original, path), path).length === 0;
    write(context, agent, "hook_removed", {
      path,
      before,
      after: isClean ? original : Buffer.from(withoutHooks(text, path)),
    });
  }
  context.store.advice.turn(agent.name, false);
  return { agent: agent.name, path, installed: false, recording: false, enrolling: false, advising: false, changed };
}

function subjectOf(agent: HookedClient): string {
  return `hook:${agent.name}`;
}

function loadConfig(agent: HookedClient, machine: Machine): { path: string; before: Uint8Array | null; text: string } {
  const path = resolveLinks(join(agent.folders.config(machine), agent.hooks.file));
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

function write(context: Context, agent: HookedClient, event: Decision["event"], change: FileChange): void {
  const unrelatedToFixes = { cluster: null, fix: null, criterion: null, evidence: [], gate: null, file: null };
  const diff = hashBytes(diffOf(change));
  commitWrite(context, change, {
    event,
    subject: subjectOf(agent),
    ...unrelatedToFixes,
    diff,
    decidedBy: "person",
  });
}
