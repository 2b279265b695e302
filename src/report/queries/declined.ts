import type { Decliner } from "../../core/model/call.js";
import { distinct } from "../../core/model/collections.js";
import type { Observation } from "../../core/model/observation.js";
import { readClusters } from "../../diagnose/cluster/clusters.js";
import type { Refusal } from "../../diagnose/detectors/declined.js";
import { CurrentReach } from "../../fix/delivery/reach.js";
import type { Context } from "../../platform/context.js";
import type { Selection } from "../../platform/store/tables/selection.js";

/** A cluster of declined calls, with the reasons given. */
export interface DeclinedGroup {
  /** The cluster's id. */
  readonly id: string;
  /** A shell command's job, such as `git push`; `edit` or `read` for any client's file tools; else the tool. */
  readonly what: string;
  readonly calls: number;
  readonly sessions: number;
  readonly agents: readonly string[];
  readonly projects: readonly string[];
  readonly lastSeen: string;
  /** Newest first. */
  readonly declines: readonly Decline[];
}

export interface Decline extends Refusal {
  readonly at: string;
  readonly agent: string;
  readonly session: string;
  readonly input: string | null;
}

/** The most sessions first, without those that are ignored. Clients and projects come most recent first. */
export function listDeclined(context: Context, selection: Selection, minSize: number): DeclinedGroup[] {
  return [...readClusters(context.store, selection, new CurrentReach(context), "declined")]
    .filter(({ cluster }) => cluster.calls >= minSize && cluster.state !== "ignored")
    .map(({ cluster: { id, cause, calls, sessions, lastSeen }, members }) => {
      const newestFirst = members.toSorted((a, b) => b.startedAt - a.startedAt || (`${a.call}` < `${b.call}` ? -1 : 1));
      return {
        id,
        what: cause.program as string,
        calls,
        sessions,
        agents: distinct(newestFirst.map(({ agent }) => agent)),
        projects: distinct(newestFirst.flatMap(({ project }) => project ?? [])),
        lastSeen,
        declines: newestFirst.map(declineOf),
      };
    })
    .sort((a, b) => b.sessions - a.sessions || b.calls - a.calls || (a.what < b.what ? -1 : 1));
}

function declineOf({ startedAt, agent, session, input, evidence, message }: Observation): Decline {
  const at = new Date(startedAt).toISOString();
  return { at, agent, session, input, by: evidence.by as Decliner, reason: message || null };
}
