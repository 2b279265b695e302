import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { parse as parseJson } from "jsonc-parser";
import type { HookedClient } from "../../clients/client.js";
import { HOOK_SCRIPT, hookWordsOf } from "../../clients/shared/hooks/command.js";
import { type HookObstacle, type RegisteredHooks, withAdvice } from "../../clients/shared/hooks/protocol.js";
import { installedEntries, requireReadable } from "../../clients/shared/hooks/settings.js";
import { isGuard } from "../../core/model/change.js";
import { FlywheelError } from "../../core/model/errors.js";
import { asObject } from "../../core/model/json.js";
import type { Home } from "../../core/model/machine.js";
import { count, listed } from "../../core/model/text.js";
import { lastFired, unguardedSince } from "../../platform/home/fired.js";
import type { Store } from "../../platform/store/store.js";
import { readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { goesAtUpgrade, packagePath } from "../../platform/system/package.js";
import { entriesOn } from "../attest/ledger-file.js";
import { type Probe, probeHook } from "./hook-probe.js";

/** A client may note a prompt a little after the hook has seen it. */
const SLACK_MS = 60_000;

/** A client counts as bypassing the hook while any of this many of its latest sessions did. */
const RECENT_SESSIONS = 20;

export interface HookCheckContext extends Home {
  readonly client: HookedClient;
  /** Null if the store will not open. */
  readonly store: Store | null;
}

/**
 * `unconfirmed`: the client, or we, have had no chance to run it. `edited`: not as we wrote it, so we do not run it.
 * `stale`: it names a program that may go. `incomplete`: it lacks an event that it needs.
 * `foreign`: it serves another home. `silent`: a session began and did not run it. `bypassed`: sessions run it, but not
 * before their commands.
 */
export type HookState =
  | "working"
  | "unconfirmed"
  | "edited"
  | "stale"
  | "incomplete"
  | "absent"
  | "broken"
  | "foreign"
  | "disabled"
  | "silent"
  | "bypassed";

export interface HookHealth {
  readonly agent: string;
  readonly state: HookState;
  /** Sentences about the hook, which is "it". The remedy is empty if none is needed. */
  readonly detail: string;
  readonly remedy: string;
  /** No known fault keeps it from stopping a call. */
  readonly enforcesGuards: boolean;
  /** Null if it is not installed. */
  readonly installedAt: number | null;
}

type HookDiagnosis = Omit<HookHealth, "agent" | "installedAt">;

export function isHookNeeded(store: Store, client: string): boolean {
  return (
    store.field.running().some(({ design }) => design.agents.includes(client)) ||
    store.fixes.list().some((fix) => isGuard(fix) && fix.state === "applied")
  );
}

/** Checks a client's hook, for `doctor`, `status`, `loop`, `watch` and the states of clusters. */
export function checkHook(context: HookCheckContext): HookHealth {
  const { name: agent } = context.client;
  try {
    const registered = readRegistered(context);
    if (registered.entries.length === 0)
      return { agent, installedAt: null, ...notEnforcing("absent", "It is not installed.", installRemedy(context)) };
    const installedAt = findInstallTime(context, registered);
    return { agent, installedAt, ...examine(context, registered, installedAt) };
  } catch (error) {
    // Settings that we cannot read, the client cannot read either.
    if (!(error instanceof FlywheelError)) throw error;
    return { agent, installedAt: null, ...notEnforcing("broken", error.message, error.remedy) };
  }
}

function notEnforcing(state: HookState, detail: string, remedy: string): HookDiagnosis {
  return { state, detail, remedy, enforcesGuards: false };
}

function enforcing(state: HookState, detail: string, remedy: string): HookDiagnosis {
  return { state, detail, remedy, enforcesGuards: true };
}

function installRemedy({ client }: HookCheckContext): string {
  return `Run \`flywheel hook install --agent ${client.name}\`.`;
}

/** Checks, in this order, that the hook runs, that the client allows it, that it has fired, and that it is complete. */
function examine(context: HookCheckContext, registered: RegisteredHooks, installedAt: number): HookDiagnosis {
  const { client, machine } = context;
  const install = installRemedy(context);
  const parsed = [...new Set(registered.entries.map(({ command }) => command))].map(hookWordsOf);
  const commands = parsed.filter((words) => words !== null);
  let untried: string | undefined;
  for (const words of commands) {
    const gone = words.slice(0, 2).find((path) => path.includes("/") && !existsSync(path));
    const probe: Probe = gone ? { fault: `${gone} is gone` } : probeHook(words, client, machine);
    if (probe.fault) return notEnforcing("broken", `The installed command does not work: ${probe.fault}.`, install);
    untried ??= probe.untried;
    if (resolveLinks(words[2]) !== resolveLinks(context.home))
      return notEnforcing("foreign", `It serves another Flywheel home, ${words[2]}.`, install);
  }
  const guarding = registered.entries.filter(({ event }) => event === client.hooks.events.PreToolUse);
  const obstacleTo = (entries: RegisteredHooks["entries"]): HookObstacle | null =>
    client.hooks.findObstacle?.({ ...registered, entries }) ?? null;
  const obstacle = obstacleTo(registered.entries);
  if (obstacle) {
    const enforcesGuards = guarding.length > 0 && obstacleTo(guarding) === null;
    return { state: "disabled", detail: obstacle.message, remedy: obstacle.remedy, enforcesGuards };
  }
  const wanted = context.store?.advice.isOnFor(client.name) ? withAdvice(client.hooks) : client.hooks;
  const missing = Object.values(wanted.events).filter(
    (name) => !registered.entries.some(({ event }) => event === name),
  );
  const incomplete = `It has no entry for ${listed(missing)}.`;
  if (guarding.length === 0) return notEnforcing("incomplete", incomplete, install);
  const activity = examineActivity(context, installedAt);
  if (!activity.enforcesGuards) return activity;
  const other = commands.find(([, script]) => resolveLinks(script) !== resolveLinks(packagePath("dist", HOOK_SCRIPT)));
  if (other) return enforcing("stale", `It runs another copy of Flywheel, ${other[1]}.`, install);
  if (missing.length > 0) return enforcing("incomplete", incomplete, install);
  const [node] = commands.find(([each]) => goesAtUpgrade(each)) ?? [];
  if (node) return enforcing("stale", `It runs ${node}, which the next upgrade of Node removes.`, install);
  if (untried)
    return enforcing("unconfirmed", `It could not be tried: ${untried}.`, "Set TMPDIR to a folder of yours.");
  return commands.length < parsed.length
    ? enforcing("edited", "An entry has been edited, so it was not run.", install)
    : activity;
}

function findInstallTime({ client, store }: HookCheckContext, { paths }: RegisteredHooks): number {
  const entry = store && entriesOn(store, `hook:${client.name}`).at(-1);
  return entry?.event === "hook_installed" ? Date.parse(entry.at) : statSync(paths[0] as string).mtimeMs;
}

function readRegistered({ client, machine }: HookCheckContext): RegisteredHooks {
  const path = join(client.folders.config(machine), client.hooks.file);
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(readSmallFile(path) ?? undefined);
  const entries = installedEntries(text, path);
  if (entries.length > 0) requireReadable(text, path, client.hooks);
  const settings = asObject(parseJson(text.replace(/^\uFEFF/, "")));
  return { machine, paths: [path, resolveLinks(path)], settings, entries };
}

function examineActivity({ client, home, store }: HookCheckContext, installedAt: number): HookDiagnosis {
  // A stopped call in a transcript also shows that the client ran the hook.
  const signs = [lastFired(home, client.name), store?.sessions.lastStop(client.name) ?? null].filter(
    (at) => at !== null,
  );
  const fired = signs.length === 0 ? null : Math.max(...signs);
  const sessions = store?.sessions.list().filter((each) => each.agent === client.name) ?? [];
  const newest = sessions.at(-1)?.startedAt ?? 0;
  const { displayName } = client;
  const when = (time: number): string => new Date(time).toISOString();
  if (newest > installedAt && (fired === null || newest > fired + SLACK_MS)) {
    const since = fired === null ? "has never run it" : `last ran it at ${when(fired)}`;
    const remedy = `Check that no flag, project context or policy turns hooks off in ${displayName}, then start a new session.`;
    return notEnforcing(
      "silent",
      `The command works, but ${displayName} ${since}, though a session began at ${when(newest)}.`,
      remedy,
    );
  }
  const bypassing = store ? findBypassingSessions(store, client) : new Set();
  const bypassed = sessions.slice(-RECENT_SESSIONS).filter(({ session }) => bypassing.has(session));
  if (bypassed.length > 0) {
    const detail = `${count(bypassed.length, "recent session")} ran commands without it: ${displayName} runs no tool hook ${client.hooks.skipsToolHooks}.`;
    return notEnforcing(
      "bypassed",
      detail,
      "Guards and advice do not reach such sessions, but a note does: propose one with `--kind note`.",
    );
  }
  if (fired !== null && fired >= installedAt)
    return enforcing("working", `It stopped a made-up call, and ${displayName} last ran it at ${when(fired)}.`, "");
  const remedy = `Start a session in ${displayName}, then run this again.`;
  return enforcing(
    "unconfirmed",
    `It stopped a made-up call, but ${displayName} has not run it since it was installed.`,
    remedy,
  );
}

/**
 * The sessions that ran commands which the hook never saw, although it saw their prompts. Their transcripts look like
 * any other, so only the hook's own marks can tell.
 */
export function findBypassingSessions(store: Store, { name, hooks }: HookedClient): Set<string> {
  if (!hooks.skipsToolHooks) return new Set();
  const bypassing = store.sessions.lastCommands(name).filter(({ session, at }) => {
    const since = unguardedSince(store.home, name, session);
    return since !== null && at >= since;
  });
  return new Set(bypassing.map(({ session }) => session));
}
