import { rmSync } from "node:fs";
import { attendancePath, readAttendance } from "../../platform/home/enrolment-log.js";
import { trialFolder, trialsWithFolders } from "../../platform/home/trial-files.js";
import type { Store } from "../../platform/store/store.js";

/** Takes what has been forgotten out of field trials, and out of the hook's files on them. */
export function eraseFromFieldTrials({ home, field, forgotten }: Store): void {
  const erased = new Set<string>();
  for (const trial of trialsWithFolders(home)) {
    // A trial goes with its fix.
    if (field.find(trial) === null) rmSync(trialFolder(home, trial), { recursive: true, force: true });
    for (const { session, project } of readAttendance(home, trial)) {
      if (!forgotten.covers({ session, project })) continue;
      erased.add(session);
      rmSync(attendancePath(home, trial, session), { force: true });
    }
  }
  for (const { id } of field.list())
    field.forgetSessions(id, (session) => erased.has(session) || forgotten.has("session", session));
}
