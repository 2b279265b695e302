import type { Parameter } from "../database.js";

/** A filter as the store takes it. Null leaves that side open. */
export interface Selection {
  readonly projects: readonly string[] | null;
  readonly agent: string | null;
  readonly since: number | null;
}

export const EVERYTHING: Selection = { projects: null, agent: null, since: null };

/** A condition on episodes `e` and on a time column, which takes parameters ?1 to ?3 from `parametersOf`. */
export function selected(timeColumn: string): string {
  return `(?1 IS NULL OR e.project IN (SELECT value FROM json_each(?1)))
    AND (?2 IS NULL OR e.agent = ?2) AND (?3 IS NULL OR ${timeColumn} >= ?3)`;
}

export function parametersOf({ projects, agent, since }: Selection): Parameter[] {
  return [projects && JSON.stringify(projects), agent, since];
}

/** Observations `o`, each with its episode `e` and any call `c`. */
export const OBSERVED = `observations o CROSS JOIN episodes e ON e.id = o.episode
  LEFT JOIN calls c ON c.agent = o.agent AND c.id = o.call`;

/** When such an observation happened. */
export const OBSERVED_AT = "coalesce(c.started_at, e.started_at)";
