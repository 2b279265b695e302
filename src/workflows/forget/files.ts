import { rmSync } from "node:fs";
import { basename } from "node:path";
import { eraseIfForgotten, readLogs } from "../../diagnose/outcomes/logs.js";
import { findAtlasFiles } from "../../platform/home/atlas-file.js";
import { markForgotten } from "../../platform/home/capture-log.js";
import { forgetGivenPaths } from "../../platform/home/given-paths.js";
import { forgetTickDetails } from "../../platform/home/last-tick.js";
import { type HomeEntry, homePath, type LAYOUT, pathsWhere } from "../../platform/home/layout.js";
import { listTrialFolders, readSessionEvents, sessionLogPath, trialFolder } from "../../platform/home/trial-files.js";
import type { Store } from "../../platform/store/store.js";
import { namesIn } from "../../platform/system/files.js";
import type { ForgetTarget } from "./target.js";

type CleanedEntry = {
  [Entry in HomeEntry]: (typeof LAYOUT)[Entry]["onForget"] extends "clean" ? Entry : never;
}[HomeEntry];

/** They run in this order. The store is last, since others change it, and its new copy must lack what they erase. */
const CLEANERS: Readonly<Record<CleanedEntry, (store: Store, target: ForgetTarget) => void>> = {
  advice: (store) => store.advice.refresh(),
  captures(store, { kind, names }) {
    markForgotten(store.home, kind, names);
    for (const log of readLogs(store.home)) eraseIfForgotten(store, log);
  },
  copies: (store) => store.copies.discardAll(),
  fieldTrials: eraseFromFieldTrials,
  givenPaths: ({ home }, { names, sessions }) =>
    forgetGivenPaths(home, [...names.map((name) => basename(name)), ...sessions]),
  lastTick: ({ home }) => forgetTickDetails(home),
  // It quotes prompts, commands and errors. The next tick writes it again.
  atlas({ home }) {
    for (const path of findAtlasFiles(home)) rmSync(path, { force: true });
  },
  rechecks({ home, fixes }) {
    for (const name of namesIn(homePath(home, "rechecks")))
      if (!fixes.find(basename(name, ".json"))) rmSync(homePath(home, "rechecks", name), { force: true });
  },
  store(store) {
    store.copies.update();
    store.eraser.scrub();
  },
};

/** Does to each of the home's files what the layout says. Call it under the home's lock, once the rows are erased. */
export function eraseFromFiles(store: Store, target: ForgetTarget): void {
  for (const path of pathsWhere(store.home, ({ onForget }) => onForget === "delete"))
    rmSync(path, { recursive: true, force: true });
  for (const clean of Object.values(CLEANERS)) clean(store, target);
}

/** Takes what has been forgotten out of field trials, and out of the hook's files on them. */
export function eraseFromFieldTrials({ home, field, forgotten }: Store): void {
  const erased = new Set<string>();
  for (const trial of listTrialFolders(home)) {
    // A trial goes with its fix.
    if (field.find(trial) === null) rmSync(trialFolder(home, trial), { recursive: true, force: true });
    for (const { session, project } of readSessionEvents(home, trial)) {
      if (!forgotten.covers({ session, project })) continue;
      erased.add(session);
      rmSync(sessionLogPath(home, trial, session), { force: true });
    }
  }
  for (const { id } of field.list())
    field.forgetSessions(id, (session) => erased.has(session) || forgotten.has("session", session));
}
