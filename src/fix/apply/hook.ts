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
import { decisionOnHome } from "../attest/ledger.js";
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
  const inUse = HOOKED_CLIENTS.filter((client) => existsSync(client.folders.config(machine)));
  return inUse.length > 0 ? inUse : HOOKED_CLIENTS.slice(0, 1);
}

export function readHookStatus({ store, machine }: Context, client: HookedClient): HookStatus {
  const { path, text } = readSettings(client, machine);
  const present = new Set(installedEntries(text, path).map(({ event }) => event));
  const hasAll = ({ events }: HookProtocol): boolean => Object.values(events).every((name) => present.has(name));
  return {
    agent: client.name,
    path,
    installed: present.has(client.hooks.events.PreToolUse),
    recording: hasAll(client.hooks),
    enrolling: hasAll(client.hooks),
    advising: store.advice.isOnFor(client.name) && hasAll(withAdvice(client.hooks)),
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
  const displayName = clientNamed(agent).displayName;
  return state === "absent"
    ? `Guards and field trials do nothing in ${displayName} until you run \`flywheel hook install\`.`
    : `The hook in ${displayName} is not doing its job. ${detail} ${remedy}`;
}

/** Adds our entries, or points them at this copy of Flywheel. The rest of the file stays, and so does advice unless `advise` says. */
export function installHook(context: Context, client: HookedClient, advise?: boolean): HookChange {
  return context.store.exclusively(() => addEntries(context, client, advise));
}

export function uninstallHook(context: Context, client: HookedClient): HookChange {
  return context.store.exclusively(() => removeEntries(context, client));
}

function addEntries(context: Context, client: HookedClient, advise?: boolean): HookChange {
  const { advice } = context.store;
  const wasAdvising = advice.isOnFor(client.name);
  const advising = advise ?? wasAdvising;
  const { path, before, text } = readSettings(client, context.machine);
  const command = hookCommand(packagePath("dist", HOOK_SCRIPT), context.store.home, client, context.machine);
  const after = withHooks(text, path, command, advising ? withAdvice(client.hooks) : client.hooks);
  const changed = after !== text || advising !== wasAdvising;
  if (after !== text) write(context, client, "hook_installed", { path, before, after: Buffer.from(after) });
  advice.turn(client.name, advising);
  return { agent: client.name, path, installed: true, recording: true, enrolling: true, advising, changed };
}

function removeEntries(context: Context, client: HookedClient): HookChange {
  const { path, before, text } = readSettings(client, context.machine);
  const changed = installedEntries(text, path).length > 0;
  if (changed) {
    const entry = context.store.journal.lastFor(subjectOf(client));
    const original = entry?.decision.event === "hook_installed" ? contentBefore(entry, before) : undefined;
    // The exact bytes, unless the file has changed since or held an entry of ours even then.
    const isClean = original !== undefined && installedEntries(decode(original, path), path).length === 0;
    write(context, client, "hook_removed", {
      path,
      before,
      after: isClean ? original : Buffer.from(withoutHooks(text, path)),
    });
  }
  context.store.advice.turn(client.name, false);
  return { agent: client.name, path, installed: false, recording: false, enrolling: false, advising: false, changed };
}

function subjectOf(client: HookedClient): string {
  return `hook:${client.name}`;
}

function readSettings(
  client: HookedClient,
  machine: Machine,
): { path: string; before: Uint8Array | null; text: string } {
  const path = resolveLinks(join(client.folders.config(machine), client.hooks.file));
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

function write(context: Context, client: HookedClient, event: Decision["event"], change: FileChange): void {
  commitWrite(context, change, {
    ...decisionOnHome(event, subjectOf(client), "person"),
    diff: hashBytes(diffOf(change)),
  });
}
