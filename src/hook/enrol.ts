import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { distinct, once } from "../core/model/collections.js";
import { isInScope } from "../core/model/fix.js";
import { contentId } from "../core/model/hash.js";
import { asString, type JsonObject } from "../core/model/json.js";
import { safeHookName } from "../core/redact/names.js";
import { isKeptOut } from "../platform/home/capture-log.js";
import { type Assignment, assignmentOf, noteAttendance } from "../platform/home/enrolment-log.js";
import { type TrialFile, trialFolder } from "../platform/home/trial-files.js";
import { readStart } from "../platform/system/files.js";
import { isInRunFolder } from "../platform/system/own-runs.js";
import { projectOf } from "../platform/system/project.js";
import { contextReply, type HookInvocation } from "./event.js";

/** A fork's first reply may follow a good deal of bookkeeping. */
const HEAD_BYTES = 1024 * 1024;

/** Gives a new session an arm in each trial, records that the session is at work, and gives treated ones their notes. */
export function enrol(trials: readonly TrialFile[], invocation: HookInvocation): JsonObject | null {
  const { home, userHome, client, event, session, cwd, at, payload } = invocation;
  if (session === null || isInRunFolder(cwd ?? "")) return null;
  const project = cwd === null ? null : projectOf(cwd, userHome);
  if (isKeptOut(home, session, project)) return null;
  const lineage = once(() => ({ parent: parentOf(invocation) }));
  const isNew = (): boolean =>
    event === "SessionStart" &&
    ["startup", "clear"].includes(asString(payload.source) ?? "") &&
    lineage().parent === null;

  const notes = trials.flatMap((trial) => {
    const takesNew = at <= trial.deadline && isInScope(trial.scope, project);
    const assignment =
      inheritedIn(trial, invocation, lineage) ?? (takesNew && isNew() ? assign(home, trial, session) : null);
    if (assignment === null) return [];
    const transcript = asString(payload.transcript_path);
    const row = {
      at,
      agent: client.name,
      session,
      project: safeHookName(project),
      transcript,
      ended: event === "SessionEnd",
    };
    noteAttendance(home, trial.id, { format: 1, ...assignment, ...row });
    return assignment.arm === "treated" ? (trial.note ?? []) : [];
  });
  return notes.length > 0 && client.hooks.notesAt.includes(event)
    ? contextReply(invocation, distinct(notes).join("\n"))
    : null;
}

export function treatedIn(trials: readonly TrialFile[], invocation: HookInvocation): TrialFile[] {
  if (isInRunFolder(invocation.cwd ?? "")) return [];
  const lineage = once(() => ({ parent: parentOf(invocation) }));
  return trials.filter((trial) => inheritedIn(trial, invocation, lineage)?.arm === "treated");
}

export function isEnrolledIn(trials: readonly TrialFile[], invocation: HookInvocation): boolean {
  const lineage = once(() => ({ parent: parentOf(invocation) }));
  return trials.some((trial) => inheritedIn(trial, invocation, lineage) !== null);
}

/** A fork's transcript may not be written yet when it starts, so each event looks for its parent until one is found. */
function inheritedIn(
  { id }: TrialFile,
  { home, session }: HookInvocation,
  lineage: () => { parent: string | null },
): Assignment | null {
  const own = session === null ? null : assignmentOf(home, id, session);
  const parent = own === null ? lineage().parent : null;
  return parent === null ? own : assignmentOf(home, id, parent);
}

function parentOf({ client, session, payload }: HookInvocation): string | null {
  const transcript = asString(payload.transcript_path);
  const parent = transcript === null ? null : client.hooks.parentOf(transcript, (path) => readStart(path, HEAD_BYTES));
  return parent === session ? null : parent;
}

/**
 * A session's place is that of its first line on the roll, and the place decides the arm. Appends are atomic, so hooks
 * that run at once need no lock, and agree even about the same session.
 */
function assign(home: string, { id, seed }: TrialFile, session: string): Assignment {
  const [roll, name] = [join(trialFolder(home, id), "roll"), contentId("session", session, 32)];
  appendFileSync(roll, `\n${name}\n`, { mode: 0o600 });
  const place = distinct(readFileSync(roll, "utf8").split("\n").filter(Boolean)).indexOf(name);
  return { place, arm: /[0-7]$/.test(contentId("arm", [seed, place])) ? "control" : "treated" };
}
