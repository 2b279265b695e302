import { type Refusal, refusalIn } from "../../clients/shared/transcripts/refusals.js";
import type { PlacedCall } from "../../core/model/cluster.js";
import { distinct, groupBy } from "../../core/model/collections.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { isScaffolding, isWorker, jobOf } from "../../core/shell/programs.js";
import { sessionsIn } from "../../diagnose/cluster/workaround.js";
import type { Selection } from "../../platform/store/selection.js";
import type { Store } from "../../platform/store/store.js";

/** Calls of one kind that were declined. They did not fail, so they are in no cluster and never get a fix. */
export interface DeclinedGroup {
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

/** These only prepare for the job that the user objects to. */
const LEADS_UP = /^git (?:add|fetch)$/;

/** The most sessions first. To decline a question or a plan is to answer it, so those are left out. */
export function declinedGroups(store: Store, selection: Selection, minSize: number): DeclinedGroup[] {
  const calls = store.calls.declined(selection).filter(({ kind }) => kind !== "ask");
  return [...groupBy(calls, whatOf)]
    .filter(([, group]) => group.length >= minSize)
    .map(([what, group]) => ({
      what,
      calls: group.length,
      sessions: sessionsIn(group),
      agents: distinct(group.map(({ agent }) => agent)),
      projects: distinct(group.flatMap(({ project }) => project ?? [])),
      lastSeen: new Date(group[0].startedAt).toISOString(),
      declines: group.map(declineOf),
    }))
    .sort((a, b) => b.sessions - a.sessions || b.calls - a.calls || (a.what < b.what ? -1 : 1));
}

function whatOf({ kind, tool, input }: PlacedCall): string {
  if (kind !== "shell") return kind === "edit" || kind === "read" ? kind : tool;
  const { invocations } = parseCommandLine(input ?? "");
  const workers = invocations.filter(isWorker);
  const main =
    workers.find((each) => !LEADS_UP.test(jobOf(each))) ??
    workers[0] ??
    invocations.find((each) => !isScaffolding(each)) ??
    invocations[0];
  return main ? jobOf(main) : kind;
}

function declineOf({ startedAt, agent, session, input, output, declinedBy }: PlacedCall): Decline {
  return { at: new Date(startedAt).toISOString(), agent, session, input, ...refusalIn(output ?? "", declinedBy) };
}
