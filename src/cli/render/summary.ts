import { clientNamed } from "../../clients/registry.js";
import type { Cluster, Workaround } from "../../core/model/cluster.js";
import { sum } from "../../core/model/collections.js";
import type { FixState } from "../../core/model/fix.js";
import { dayInUtc } from "../../core/model/periods.js";
import { count, grouped, listed } from "../../core/model/text.js";
import { detectorFor } from "../../diagnose/detectors/registry.js";
import type { SearchedFolder } from "../../diagnose/harvest/report.js";
import type { SummarisedCluster, Summary } from "../../report/queries/summary.js";
import { dim, green, hanging, nextSteps, oneLine, table, yellow } from "../terminal.js";
import { describeDetour, heading, ranked } from "./figures.js";
import { renderSearched } from "./harvest.js";

const FIX_REMARKS: Partial<Record<FixState, string>> = {
  queued: " · a fix waits for you",
  proposed: " · a fix waits for you",
  blocked: " · the gate blocks its fix",
  rejected: " · you rejected its fix",
  undone: " · you undid its fix",
};

export function renderSummary({ agents, friction, ignored, clusters }: Summary): string[] {
  const sessions = listed(
    agents.map((tally) => count(tally.sessions, `${clientNamed(tally.agent).displayName} session`)),
  );
  const calls = count(
    sum(agents, (tally) => tally.calls),
    "call",
  );
  const silenced = ignored > 0 ? [dim(`Left out: ${count(ignored, "ignored cluster")}.`)] : [];
  if (friction.calls === 0 && ignored > 0)
    return [`${sessions}, ${calls}, and no other avoidable failure.`, ...silenced];
  if (friction.calls === 0) return [`${sessions}, ${calls}, and no failure that a fix could prevent.`];
  const more = friction.clusters - clusters.length;
  return [
    hanging("", `${sessions}, ${calls}.`),
    hanging("", `${count(friction.calls, "avoidable failure")}. Recovering took ${describeDetour(friction.detour)}.`),
    ...clusters.flatMap((cluster, index) => ["", ...renderEntry(cluster, index + 1)]),
    ...(more > 0 ? ["", dim(`And ${count(more, "smaller cluster")}.`)] : []),
    ...silenced,
  ];
}

function renderEntry(cluster: SummarisedCluster, rank: number): string[] {
  const state = { fixed: green(" fixed"), regressed: yellow(" regressed") }[cluster.state as string] ?? "";
  const { workaround } = cluster;
  const [gap] = cluster.gaps;
  const worked = workaround ? `worked: ${describeWorkaround(workaround)}` : "no recovery seen";
  return [
    ranked(rank, `${heading(cluster.title, cluster.id)}${state}`),
    hanging(
      "    ",
      `${describeReach(cluster)} · detour ${describeDetour(cluster.detour)} · last seen ${dayInUtc(cluster.lastSeen)}`,
    ),
    hanging("    ", worked + describeProspect(cluster)),
    ...(gap ? [hanging("    ", `${yellow("not fixed")}: ${oneLine(gap.reason)}`)] : []),
  ];
}

/** What could be offered matters only until a fix has been proposed. */
function describeProspect({ offer, fixState }: SummarisedCluster): string {
  if (fixState !== null) return FIX_REMARKS[fixState] ?? "";
  return { derived: green(" · a fix is ready"), stock: " · general advice available", none: "" }[offer ?? "none"];
}

export function describeReach({ type, sessions, calls, hidden }: Cluster): string {
  const noun = type === "failure" ? "call" : detectorFor(type).noun;
  return `${count(sessions, "session")} · ${count(calls, noun)}${hidden > 0 ? ` (${hidden} hidden)` : ""}`;
}

export function describeWorkaround({ summary, sessions, recoveredSessions }: Workaround): string {
  const share = `${sessions} of ${count(recoveredSessions, "session")}`;
  return `${oneLine(summary)} ${dim(sessions === 1 && recoveredSessions > 1 ? `(${share}; no two agree)` : `(${share})`)}`;
}

/** `filterFlags` repeats the user's filter, so that the next command looks at the same failures. */
export function renderSummarySteps({ clusters }: Summary, filterFlags: string): string[] {
  const open = clusters.filter(({ state }) => state !== "fixed");
  const first = open.find(({ offer }) => offer === "derived") ?? open[0];
  if (!first) return [];
  const canLoop = open.some(
    ({ offer, sessions, fixState }) => offer !== null && sessions > 1 && fixState !== "rejected",
  );
  return nextSteps(
    [`show ${first.id}${filterFlags}`, "see the evidence"],
    canLoop && [`loop${filterFlags}`, "propose and test fixes, changing none of your files"],
  );
}

export function renderNoSessions(searched: readonly SearchedFolder[], hasOldHome = false): string[] {
  return [
    "No sessions found. Looked in:",
    ...renderSearched(searched),
    "Each client's own variable, such as CLAUDE_CONFIG_DIR or CODEX_HOME, moves its folders.",
    ...nextSteps(
      hasOldHome && ["import", "take in what flywheel 0.1 stored here"],
      ["demo", "watch the whole loop on sample transcripts"],
      ["harvest FOLDER", "read transcripts kept somewhere else"],
    ),
  ];
}

export function renderClusterTable(clusters: readonly Cluster[], type: string, isNarrowed: boolean): string[] {
  if (clusters.length === 0) return [isNarrowed ? "No cluster matches." : `No ${detectorFor(type).noun}s.`];
  const size = type === "failure" ? "CALLS" : "TIMES";
  const header = ["ID", "SESSIONS", size, "LAST SEEN", "NATURE", "ABOUT", "STATE", "TITLE"].map(dim);
  const rows = clusters.map(({ id, sessions, calls, lastSeen, nature, about, state, title }) => [
    id,
    grouped(sessions),
    grouped(calls),
    dayInUtc(lastSeen),
    nature,
    about.kind,
    state,
    oneLine(title),
  ]);
  return table([header, ...rows], [1, 2]);
}
