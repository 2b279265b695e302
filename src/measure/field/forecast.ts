import type { FieldDesign, FieldWait } from "../../core/model/field.js";
import { type Fix, isInScope } from "../../core/model/fix.js";
import { DAY_MS } from "../../core/model/periods.js";
import { seededRandom } from "../../core/stats/random.js";
import { type Prospect, sessionsToVerdict } from "../../core/stats/sessions.js";
import { kindOf } from "../../fix/kinds/list.js";
import type { Context } from "../../platform/context.js";
import type { SessionLoss } from "../../platform/store/tables/field.js";
import { lossOf } from "./record.js";

export const WEEK_MS = 7 * DAY_MS;
const RECENT_WEEKS = 8;
const BASELINE_SESSIONS = 200;
/** The least cap on a detour, in calls. With less, a guard that lengthens a short detour would not show. */
const LEAST_CEILING = 3;

interface ForecastRequest extends Pick<FieldDesign, "agents" | "alpha"> {
  readonly fix: Fix;
  /** When the fix came into force, if it has. Later sessions say little about the controls. */
  readonly until: number;
}

/** Scales a trial to the user's own history, and says how long it is likely to take. */
export function forecastTrial(
  { store, now }: Context,
  { fix, agents, alpha, until }: ForecastRequest,
): Pick<FieldDesign, "outcome" | "ceiling" | "forecast"> {
  const history = store.field
    .losses(agents, store.fixes.clustersOf(fix.id), null)
    .filter(({ project }) => isInScope(fix.scope, project));
  const first = history.findIndex(({ failures }) => failures > 0);
  const baseline = history
    .slice(Math.max(first, 0))
    .filter(({ startedAt }) => startedAt < until)
    .slice(-BASELINE_SESSIONS);
  const affected = baseline.filter(({ failures }) => failures > 0);

  const scale =
    kindOf(fix).metric === "detour"
      ? { outcome: "detour" as const, ceiling: ceilingFor(affected) }
      : { outcome: "recurrence" as const, ceiling: 1 };
  // A note can prevent the failure. A guard only cuts its detour down to the call that it stops.
  const prospects = baseline.map(
    ({ failures, calls }): Prospect => [lossOf(scale, failures, calls), lossOf(scale, 0, Math.min(failures, calls))],
  );
  const sessionsPerWeek = weeklyRate(history, now());
  const waitIf = (prevented: number): FieldWait | null => {
    const sessions = sessionsToVerdict(prospects, { prevented, alpha }, seededRandom("forecast"));
    return sessions === null ? null : { sessions, weeks: sessionsPerWeek > 0 ? sessions / sessionsPerWeek : null };
  };
  return {
    ...scale,
    forecast: {
      sessions: baseline.length,
      affected: affected.length,
      sessionsPerWeek,
      ifItWorks: waitIf(0.9),
      ifItHalves: waitIf(0.5),
    },
  };
}

/** The detour that nine in ten of the sessions stayed within. */
function ceilingFor(affected: readonly SessionLoss[]): number {
  const calls = affected.map((each) => each.calls).sort((a, b) => a - b);
  return Math.max(calls[Math.ceil(0.9 * calls.length) - 1] ?? 0, LEAST_CEILING);
}

function weeklyRate(history: readonly SessionLoss[], now: number): number {
  const recent = history.filter(({ startedAt }) => now - startedAt <= RECENT_WEEKS * WEEK_MS);
  const weeksKnown = (now - (history[0]?.startedAt ?? now)) / WEEK_MS;
  return recent.length / Math.min(Math.max(weeksKnown, 1), RECENT_WEEKS);
}
