import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { detourBy } from "../../core/model/call.js";
import { distinct, groupBy, sum } from "../../core/model/collections.js";
import type { Enrolment, StoredFieldTrial } from "../../core/model/field.js";
import { DAY_MS } from "../../core/model/periods.js";
import { harvest } from "../../diagnose/harvest/harvest.js";
import type { Context } from "../../platform/context.js";
import { readSessionEvents, type SessionEvent, trialPath } from "../../platform/home/trial-files.js";
import type { Store } from "../../platform/store/store.js";
import { endTrial, finishTrial } from "./end.js";
import { readFieldTrial } from "./record.js";

/** A client that is killed, or left open, reports no end. */
const QUIET_MS = DAY_MS / 2;
/** All later sessions wait for one that is still at work, so none is followed for longer. */
const LONGEST_MS = 3 * DAY_MS;
/** Another process may still be starting the trial. */
const STARTING_MS = 60_000;

type SessionEvents = readonly [SessionEvent, ...SessionEvent[]];

/** Counts the sessions that have ended, and ends each trial that is decided or has run out of time. */
export async function advanceFieldTrials(context: Context): Promise<void> {
  const { store } = context;
  // A dry run's copy must leave the home's trials as they are.
  if (!store.isLive) return;
  for (const trial of store.field.unfinished()) {
    if (trial.ending === null) await advance(context, trial);
    if (store.fixes.find(trial.fix)?.state === "rejected" || isStranded(context, trial))
      endTrial(context, trial, "stopped");
    finishTrial(context, trial.id);
  }
}

/** Its start was cut short, or its folder was deleted. No session gets the fix, and what it took out would stay out. */
function isStranded({ store, now }: Context, { id, startedAt }: StoredFieldTrial): boolean {
  return now() - startedAt > STARTING_MS && !existsSync(trialPath(store.home, id));
}

async function advance(context: Context, trial: StoredFieldTrial): Promise<void> {
  const { store, machine } = context;
  const now = context.now();
  const events = groupBy(readSessionEvents(store.home, trial.id), ({ place }) => place);
  const open = store.transaction(() => register(store, trial, events));
  // Strictly in the order of enrolment: a session that goes well ends sooner, and must not be counted sooner for it.
  const atWork = open.findIndex(({ place }) => !isOver(events.get(place) ?? [], now));
  const over = atWork < 0 ? open : open.slice(0, atWork);

  // Read now that they are known to be over: an earlier harvest may have missed their ends, or looked elsewhere.
  const paths = distinct(over.flatMap(({ place }) => findTranscripts(events.get(place) ?? [])));
  if (paths.length > 0) await harvest(store, machine, { paths });

  store.transaction(() => {
    if (store.field.find(trial.id)?.ending !== null) return;
    countOutcomes(store, trial, new Set(over.map(({ place }) => place)));
    if (readFieldTrial(store, trial).verdict !== "inconclusive") endTrial(context, trial, "decided");
    else if (now > trial.deadline && atWork < 0) endTrial(context, trial, "deadline");
  });
}

/** Stores the sessions and forks that are new, and gives the enrolments that have not been counted. */
function register(store: Store, { id }: StoredFieldTrial, events: ReadonlyMap<number, SessionEvents>): Enrolment[] {
  const known = new Map(store.field.enrolments(id).map((each) => [each.place, each]));
  for (const [place, rows] of events) {
    const [{ arm, agent }] = rows;
    const enrolment = known.get(place) ?? {
      place,
      arm,
      agent,
      sessions: [],
      state: "open",
      failures: 0,
      detour: detourBy(() => 0),
    };
    const sessions = distinct([...enrolment.sessions, ...rows.map(({ session }) => session)]);
    if (sessions.length > enrolment.sessions.length) store.field.saveEnrolment(id, { ...enrolment, sessions });
  }
  return store.field.enrolments(id).filter(({ state }) => state === "open");
}

/** `rows` are those of one session and its forks. One that was forgotten has none. */
function isOver(rows: readonly SessionEvent[], now: number): boolean {
  const times = rows.map(({ at }) => at).sort((a, b) => a - b);
  const lastRows = [...groupBy(rows, ({ session }) => session).values()].map((own) => own.at(-1));
  if (lastRows.every((row) => row?.ended) || now - (times[0] ?? 0) > LONGEST_MS) return true;
  const written = findTranscripts(rows).map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  return now - Math.max(times.at(-1) ?? 0, ...written) > QUIET_MS;
}

/** Claude Code and Gemini CLI keep a session's subagents in a folder of its name. Codex tells the hook of each. */
function findTranscripts(rows: readonly SessionEvent[]): string[] {
  const paths = rows.flatMap(({ transcript, session }) =>
    transcript ? [transcript, join(dirname(transcript), session)] : [],
  );
  return distinct(paths).filter(existsSync);
}

/** An outcome is fixed here, once. What the session does after a later resume is not added. */
function countOutcomes(store: Store, { id, fix, design }: StoredFieldTrial, places: ReadonlySet<number>): void {
  const due = store.field.enrolments(id).filter(({ place, state }) => state === "open" && places.has(place));
  if (due.length === 0) return;
  const losses = store.field.losses(
    design.agents,
    store.fixes.clustersOf(fix),
    due.flatMap(({ sessions }) => sessions),
  );
  const bySession = new Map(losses.map((loss) => [loss.session, loss]));
  for (const enrolment of due) {
    const own = enrolment.sessions.flatMap((session) => bySession.get(session) ?? []);
    store.field.saveEnrolment(id, {
      ...enrolment,
      state: own.length > 0 ? "counted" : "absent",
      failures: sum(own, ({ failures }) => failures),
      detour: detourBy((part) => sum(own, (loss) => loss[part])),
    });
  }
}
