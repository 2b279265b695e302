import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { parse as parseJson } from "jsonc-parser";
import { parse as parseWords } from "shell-quote";
import type { HookedAgent } from "../agents/agent.js";
import { HOOK_OBSTACLES, type RegisteredHooks } from "../agents/hook-obstacles.js";
import { entriesOn } from "../attest/provenance.js";
import { lastFired } from "../hook/fired.js";
import { HOOK_SCRIPT, hookEvents, installedEntries } from "../hook/settings.js";
import type { Home } from "../model/home.js";
import { asObject } from "../model/json.js";
import { listed } from "../model/text.js";
import type { Store } from "../store/store.js";
import { readSmallText, resolveLinks } from "../system/files.js";
import { packagePath } from "../system/package.js";
import { type Finding, failed, off, ok, warning } from "./check.js";
import { type HookWords, probeHook } from "./hook-probe.js";

/** A client may note a prompt a little after the hook has seen it. */
const SLACK_MS = 60_000;

interface Patient extends Home {
  readonly agent: HookedAgent;
  /** A copy, or null if it will not open. */
  readonly store: Store | null;
}

/** In the order in which a hook can go wrong: registered, runnable, let through by the client, current, and fired. */
export async function examineHook(patient: Patient): Promise<Finding> {
  const { agent, machine, store } = patient;
  const install = `Run \`flywheel hook install --agent ${agent.name}\`.`;
  const registered = registeredIn(patient);
  if (!registered.entries[0]) {
    const isNeeded =
      store !== null &&
      (store.field.running().some(({ design }) => design.agents.includes(agent.name)) ||
        store.fixes.list().some(({ kind, state }) => kind === "guard" && state === "applied"));
    return isNeeded
      ? failed("It is not installed, so your guards and field trials do nothing in this client.", install)
      : off("It is not installed. Guards and field trials need it.", install);
  }
  const commands = [...new Set(registered.entries.map(({ command }) => command))].map(wordsOf);
  if (!commands.every((words) => words !== null))
    return warning("An entry has been edited, so it was not run.", install);
  for (const words of commands) {
    const gone = words.slice(0, 2).find((path) => path.includes("/") && !existsSync(path));
    const fault = gone ? `${gone} is gone` : await probeHook(words, agent, machine);
    if (fault) return failed(`The installed command does not work: ${fault}.`, install);
    if (resolveLinks(words[2]) !== resolveLinks(patient.home))
      return warning(`It serves another Flywheel home, ${words[2]}.`, install);
  }
  const obstacle = HOOK_OBSTACLES[agent.name]?.(registered);
  if (obstacle) return failed(obstacle.message, obstacle.remedy);
  const staleness = whyStale(agent, registered, commands);
  // An earlier release's hook left no mark when it fired.
  return staleness ? warning(staleness, install) : examineFiring(patient, registered);
}

function registeredIn({ agent, machine }: Patient): RegisteredHooks {
  const path = join(agent.configFolder(machine), agent.hooks.file);
  const text = readSmallText(path) ?? "";
  const found = installedEntries(text, path);
  const settings = asObject(parseJson(text));
  const entries = found.map(({ event, command, place }) => {
    const position = [Number(place[2]), Number(place[4] ?? 0)] as const;
    const { matcher, hooks } = asObject((asObject(settings.hooks)[event] as unknown[])[position[0]]);
    return { event, position, matcher, command, timeout: asObject((hooks as unknown[])[position[1]]).timeout };
  });
  return { machine, paths: [path, resolveLinks(path)], settings, entries };
}

function wordsOf(command: string): HookWords | null {
  const words = parseWords(command);
  const isOurs =
    words.length === 4 && words.every((word) => typeof word === "string") && words[1]?.endsWith(HOOK_SCRIPT);
  return isOurs ? (words as unknown as HookWords) : null;
}

function whyStale(agent: HookedAgent, { entries }: RegisteredHooks, commands: readonly HookWords[]): string | null {
  const other = commands.find(([, script]) => resolveLinks(script) !== resolveLinks(packagePath("dist", HOOK_SCRIPT)));
  if (other) return `It runs another copy of Flywheel, ${other[1]}.`;
  const missing = hookEvents(agent).filter((name) => !entries.some(({ event }) => event === name));
  return missing.length > 0 ? `It is out of date: it has no entry for ${listed(missing)}.` : null;
}

function examineFiring({ agent, home, store }: Patient, { paths }: RegisteredHooks): Finding {
  const fired = lastFired(home, agent.name);
  const newest = store?.sessions.list().findLast((each) => each.agent === agent.name)?.startedAt ?? 0;
  const entry = store && entriesOn(store, `hook:${agent.name}`).at(-1);
  const installedAt = entry?.event === "hook_installed" ? Date.parse(entry.at) : statSync(paths[0] as string).mtimeMs;
  const [client, when] = [agent.displayName, (time: number): string => new Date(time).toISOString()];
  if (newest > installedAt && (fired === null || newest > fired + SLACK_MS)) {
    const since = fired === null ? "has never run it" : `last ran it at ${when(fired)}`;
    const remedy = `Check that no flag, project setting or policy turns hooks off in ${client}, then start a new session.`;
    return failed(`The command works, but ${client} ${since}, though a session began at ${when(newest)}.`, remedy);
  }
  if (fired !== null && fired >= installedAt)
    return ok(`It stopped a made-up call, and ${client} last ran it at ${when(fired)}.`);
  const remedy = `Start a session in ${client}, then run this again.`;
  return warning(`It stopped a made-up call, but ${client} has not run it since it was installed.`, remedy);
}
