import { distinct } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { StoredFix } from "../../core/model/fix.js";
import { eraseEpisodes } from "../../diagnose/harvest/forgotten.js";
import { requireUpToDate } from "../../fix/attest/ledger.js";
import type { Context } from "../../platform/context.js";
import { readForgottenMarks } from "../../platform/home/capture-log.js";
import { homePath } from "../../platform/home/layout.js";
import type { Store } from "../../platform/store/store.js";
import { namesIn } from "../../platform/system/files.js";
import { eraseFromFiles } from "./files.js";
import { type ForgetTarget, projectTarget, sessionTarget } from "./target.js";

export interface ForgetOptions {
  /** A path or a folder's name. It takes in the projects under it, unless it is the home folder or above. */
  readonly project?: string;
  /** An id, or the start of one. */
  readonly session?: string;
  /** Only say what would go. */
  readonly dryRun?: boolean;
}

export interface ForgetReport {
  readonly dryRun: boolean;
  /** The project's path or the session's id, in full. */
  readonly name: string;
  /** Where the sessions were held. */
  readonly projects: readonly string[];
  readonly sessions: number;
  readonly episodes: number;
  readonly calls: number;
  /** The fixes that were made from it, and went with it. */
  readonly fixes: readonly string[];
  /** Fixes that were made from it and are in force. They stay, so that they can be undone. */
  readonly appliedFixes: readonly string[];
  /** The folders of the stores that a repair set aside. Nothing can be taken out of a damaged file, so they go whole. */
  readonly damagedStores: readonly string[];
}

/** Removes a project or a session from the store, and keeps it out. */
export function forget(context: Context, options: ForgetOptions): ForgetReport {
  const { store } = context;
  const dryRun = options.dryRun === true;
  const work = (): [ForgetTarget, ForgetReport] => {
    const target = findTarget(context, options);
    return [target, { dryRun, ...erase(store, target) }];
  };
  if (dryRun) return store.rehearse(work)[1];
  // Under the home's lock, so that no other process is just then copying what is to go.
  return store.exclusively(() => {
    // The copies are about to go, so the store must be all that a repair would make of them.
    requireUpToDate(store);
    store.requireSound();
    const [target, report] = store.transaction(work);
    eraseFromFiles(store, target);
    return report;
  });
}

/** Takes out of a restored store all that has been forgotten, even if its copy did not know of it. */
export function forgetAgain(store: Store): void {
  const { forgotten, episodes } = store;
  store.transaction(() => {
    forgotten.addHashes(readForgottenMarks(store.home));
    if (forgotten.isEmpty) return;
    const projects = episodes.projects().filter((project) => forgotten.covers({ project }));
    const named = episodes.sessions().filter((session) => forgotten.has("session", session));
    const sessions = distinct([...episodes.sessions(projects), ...named]);
    // As a rule the copies were taken after it was forgotten.
    if (sessions.length === 0 && !episodes.directories().some((project) => forgotten.covers({ project }))) return;
    eraseSessions(store, sessions);
  });
}

function findTarget(context: Context, { project, session }: ForgetOptions): ForgetTarget {
  if (project !== undefined && session === undefined) return projectTarget(context, project);
  if (session !== undefined && project === undefined) return sessionTarget(context, session);
  throw new FlywheelError("bad_input", "Say what to forget.", "Give either a project or a session.");
}

function erase(store: Store, { kind, names, sessions }: ForgetTarget): Omit<ForgetReport, "dryRun"> {
  store.forgotten.add(kind, names);
  const damagedStores = namesIn(homePath(store.home, "damaged")).map((name) => homePath(store.home, "damaged", name));
  return { name: names[0], ...eraseSessions(store, sessions), damagedStores };
}

function eraseSessions(
  store: Store,
  sessions: readonly string[],
): Omit<ForgetReport, "dryRun" | "name" | "damagedStores"> {
  store.forgotten.add("session", sessions);
  // A session that began elsewhere may have done some of its work here.
  const directories = store.episodes.directories().filter((project) => store.forgotten.covers({ project }));
  const episodes = store.episodes.ofSessions(sessions, directories);
  const callIds = new Set(store.calls.failedIds(episodes.map(({ id }) => id)));
  const calls = eraseEpisodes(store, episodes);

  const fixes = store.fixes.list().filter((fix) => isMadeFromForgotten(store, fix, callIds));
  // These count as applied: a field trial has removed them for now, and will put them back.
  const toBeRestored = store.field.unfinished().flatMap(({ design }) => design.takenOut);
  const idsOf = (isApplied: boolean): string[] =>
    fixes
      .filter(({ id, state }) => (state === "applied" || toBeRestored.includes(id)) === isApplied)
      .map(({ id }) => id);
  store.forgotten.add("fix", [...idsOf(true), ...idsOf(false)]);
  store.eraser.eraseFixes(idsOf(false));
  store.eraser.eraseEmptyClusters();
  const trials = store.trials.orphans().map(({ id }) => id);
  store.runs.erase(trials);
  store.trials.erase(trials);
  return {
    projects: distinct(episodes.flatMap(({ project }) => project ?? [])).sort(),
    sessions: distinct(episodes.map(({ session }) => session)).length,
    episodes: episodes.length,
    calls,
    fixes: idsOf(false),
    appliedFixes: idsOf(true),
  };
}

/** Whether a fix holds forgotten text: it quotes its witnesses' commands, and names its project and its cluster. */
function isMadeFromForgotten(store: Store, fix: StoredFix, erasedCalls: ReadonlySet<string>): boolean {
  const { forgotten } = store;
  return (
    forgotten.has("fix", fix.id) ||
    (fix.scope.kind === "project" && forgotten.covers({ project: fix.scope.root })) ||
    [...fix.criterion.witnesses, ...(fix.criterion.checks ?? [])].some(
      ({ call, project }) => erasedCalls.has(call) || forgotten.covers({ project }),
    ) ||
    (fix.subject.kind === "cluster" && store.observations.typeIn(fix.cluster) === null)
  );
}
