import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { contextReply, type HookInvocation } from "../../../clients/shared/hooks/invocation.js";
import { distinct, memoisedByIdentity } from "../../../core/model/collections.js";
import { isInScope } from "../../../core/model/fix.js";
import { contentId } from "../../../core/model/hash.js";
import { asString, type JsonObject } from "../../../core/model/json.js";
import { safeHookName } from "../../../core/redact/names.js";
import { isMarkedForgotten } from "../../../platform/home/capture-log.js";
import {
  type ArmAssignment,
  appendSessionEvent,
  readAssignment,
  type TrialFile,
  trialFolder,
} from "../../../platform/home/trial-files.js";
import { readStart } from "../../../platform/system/files.js";
import { isInRunFolder } from "../../../platform/system/own-runs.js";
import { findProject } from "../../../platform/system/project.js";

/** A fork's first reply may follow a good deal of bookkeeping. */
const HEAD_BYTES = 1024 * 1024;

/** Gives a new session an arm in each trial, logs the event, and gives treated ones their notes. */
export function enrol(trials: readonly TrialFile[], invocation: HookInvocation): JsonObject | null {
  const { home, userHome, client, event, session, cwd, at, payload } = invocation;
  if (session === null || isInRunFolder(cwd ?? "")) return null;
  const project = cwd === null ? null : findProject(cwd, userHome);
  if (isMarkedForgotten(home, session, project)) return null;
  const isNew = (): boolean =>
    event === "SessionStart" &&
    ["startup", "clear"].includes(asString(payload.source) ?? "") &&
    findParent(invocation).parent === null;

  const notes = trials.flatMap((trial) => {
    const takesNew = at <= trial.deadline && isInScope(trial.scope, project);
    const assignment = findAssignment(trial, invocation) ?? (takesNew && isNew() ? assign(home, trial, session) : null);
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
    appendSessionEvent(home, trial.id, { format: 1, ...assignment, ...row });
    return assignment.arm === "treated" ? (trial.note ?? []) : [];
  });
  return notes.length > 0 && client.hooks.notesAt.includes(event)
    ? contextReply(invocation, distinct(notes).join("\n"))
    : null;
}

export function treatedIn(trials: readonly TrialFile[], invocation: HookInvocation): TrialFile[] {
  if (isInRunFolder(invocation.cwd ?? "")) return [];
  return trials.filter((trial) => findAssignment(trial, invocation)?.arm === "treated");
}

export function isEnrolledIn(trials: readonly TrialFile[], invocation: HookInvocation): boolean {
  return trials.some((trial) => findAssignment(trial, invocation) !== null);
}

/** The session's own arm, or else its parent's. A fork's transcript may be written late, so each event looks again. */
function findAssignment({ id }: TrialFile, invocation: HookInvocation): ArmAssignment | null {
  const { home, session } = invocation;
  const own = session === null ? null : readAssignment(home, id, session);
  const parent = own === null ? findParent(invocation).parent : null;
  return parent === null ? own : readAssignment(home, id, parent);
}

/** The session that this one is a fork of. The transcript is read once, however many trials ask. */
const findParent = memoisedByIdentity(({ client, session, payload }: HookInvocation): { parent: string | null } => {
  const transcript = asString(payload.transcript_path);
  const parent = transcript === null ? null : client.hooks.parentOf(transcript, (path) => readStart(path, HEAD_BYTES));
  return { parent: parent === session ? null : parent };
});

/**
 * A session's first line in the trial's log gives its place, and the place decides its arm. Appends are atomic, so hooks
 * that run at once need no lock, and agree even about the same session.
 */
function assign(home: string, { id, seed }: TrialFile, session: string): ArmAssignment {
  const [log, name] = [join(trialFolder(home, id), "roll"), contentId("session", session, 32)];
  appendFileSync(log, `\n${name}\n`, { mode: 0o600 });
  const place = distinct(readFileSync(log, "utf8").split("\n").filter(Boolean)).indexOf(name);
  return { place, arm: /[0-7]$/.test(contentId("arm", [seed, place])) ? "control" : "treated" };
}
