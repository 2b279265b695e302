import { isOccurrence, type Occurrence } from "../../core/model/cluster.js";
import { groupBy } from "../../core/model/collections.js";
import type { Observation } from "../../core/model/observation.js";
import { dayInUtc } from "../../core/model/periods.js";
import { count } from "../../core/model/text.js";
import type { Ignoring } from "../../diagnose/cluster/clusters.js";
import type { ClusterDetail } from "../../report/queries/summary.js";
import { bold, dim, type Fact, facts, green, hanging, nextSteps, oneLine, red, table } from "../terminal.js";
import { andMore, clipped, describeCall, describeDetour, describeOrigin, heading } from "./figures.js";
import { describeReach, describeWorkaround } from "./summary.js";

const EXAMPLES = 5;
const LISTED_PROJECTS = 3;
const LISTED_IDS = 4;
const LISTED_SIGNATURES = 8;

export function renderCluster(cluster: ClusterDetail): string[] {
  const { id, projects, workaround, fixes } = cluster;
  const members = [...cluster.occurrences, ...cluster.observations];
  const isFailure = cluster.type === "failure";
  const otherProjects = projects.length > LISTED_PROJECTS ? `, and ${projects.length - LISTED_PROJECTS} more` : "";
  const overview: Fact[] = [
    ["signature", oneLine(cluster.signature)],
    ["kind", `${isFailure ? `${cluster.nature}, ${cluster.class}` : cluster.type}, ${cluster.state}`],
    [
      "about",
      `${cluster.about.kind === "machine" ? "this machine" : projects.length > 1 ? "each project" : "the project"}: ${cluster.about.reason}`,
    ],
    ["reach", `${describeReach(cluster)} · ${cluster.agents.join(", ")}`],
    ["projects", oneLine(projects.slice(0, LISTED_PROJECTS).join(", ")) + otherProjects],
    ["seen", describeSeen(cluster)],
    ["detour", isFailure || Object.values(cluster.detour).some(Boolean) ? describeDetour(cluster.detour) : null],
    ["recovered", isFailure ? `${cluster.recovered} of ${count(cluster.calls, "call")}` : null],
    ["worked", workaround && describeWorkaround(workaround)],
    ...cluster.gaps.map(({ reason, calls }): [string, string] => [
      "not fixed",
      `${count(calls, "call")}: ${oneLine(reason)}`,
    ]),
    ["automatic fix", cluster.eligibility && oneLine(cluster.eligibility)],
    ...fixes.map((fix): [string, string] => ["fix", `${fix.id} (${fix.kind}, ${fix.state})`]),
  ];
  const examples = [
    ...groupBy(members, ({ call, input, message }) => (call === null ? message : input)).values(),
  ].slice(0, EXAMPLES);
  return [
    hanging("", heading(cluster.title, id)),
    ...facts(overview),
    ...renderMembership(cluster),
    ...examples.flatMap(([newest]) => [
      "",
      ...(isOccurrence(newest) ? renderOccurrence(newest) : renderObservation(newest)),
    ]),
    ...(members.length > examples.length ? ["", dim(`--json lists all ${members.length}.`)] : []),
    ...renderOffer(cluster),
  ];
}

function describeSeen({ firstSeen, lastSeen, days }: ClusterDetail): string {
  const [first, last] = [dayInUtc(firstSeen), dayInUtc(lastSeen)];
  return first === last ? `only on ${first}` : `${first} to ${last}${days > 1 ? `, on ${days} days` : ""}`;
}

function renderMembership({ membership: { reason, signatures, stopped }, lineage }: ClusterDetail): string[] {
  const listed = signatures.length > 1 || signatures[0]?.isCurrent === false ? signatures : [];
  const rows = listed
    .slice(0, LISTED_SIGNATURES)
    .map(({ calls, signature, isCurrent }) => [
      `    ${calls}×`,
      oneLine(signature) + (isCurrent ? "" : dim("  (by earlier rules; not read again since)")),
    ]);
  const remarks = [
    stopped > 0 && signatures.length > 0 && `Its guard stopped ${count(stopped, "more call")}.`,
    lineage.formerIds.length > 0 && `It has taken in ${someOf(lineage.formerIds)}.`,
    lineage.splitFrom !== null && `It was split off from ${lineage.splitFrom}.`,
    lineage.splitInto.length > 0 && `Other failures that it once held are now in ${someOf(lineage.splitInto)}.`,
  ];
  return [
    "",
    bold("Why these belong together"),
    hanging("  ", oneLine(reason)),
    ...table(rows, [0]),
    ...andMore("    ", listed.length - rows.length),
    ...remarks.flatMap((remark) => (remark ? hanging("  ", remark) : [])),
  ];
}

function someOf(ids: readonly string[]): string {
  return ids.slice(0, LISTED_IDS).join(", ") + (ids.length > LISTED_IDS ? ` and ${ids.length - LISTED_IDS} more` : "");
}

export function renderIgnoring({ id, type, title, ignored, changed }: Ignoring): string[] {
  const now = ignored ? (changed ? "Now ignored" : "Already ignored") : changed ? "No longer ignored" : "Not ignored";
  const [effect, list] =
    type === "failure"
      ? ["The summary, the trend and the loop leave it out.", "clusters"]
      : ["It is now ranked last.", `clusters --type ${type}`];
  return [
    hanging("", `${now}: ${oneLine(title)}  ${dim(id)}`),
    ...(ignored ? [`${effect} A fix that has landed stays in force.`] : []),
    ...(ignored
      ? nextSteps([`unignore ${id}`, "take it back"], [`${list} --state ignored`, "list what is ignored"])
      : []),
  ];
}

function renderObservation(observation: Observation): string[] {
  const { tool, kind, input, message } = observation;
  return [
    hanging("", dim(describeOrigin(observation))),
    ...(tool === null ? [] : [hanging(dim("  call    "), describeCall({ tool, input, kind }))]),
    ...(message === "" ? [] : [hanging(dim("  says    "), clipped(message))]),
  ];
}

function renderOccurrence(occurrence: Occurrence): string[] {
  const { kind, failure, recovery, recoveredBy, detour } = occurrence;
  const remark = failure.stopped ? " · stopped by a guard" : failure.hidden ? " · its exit code was hidden" : "";
  return [
    hanging("", dim(describeOrigin(occurrence) + remark)),
    hanging(red("  failed  "), describeCall(occurrence)),
    hanging("          ", dim(oneLine(failure.message) || "(no output)")),
    ...(recovery?.after
      ? [hanging(dim("  then    "), describeCall({ ...recovery.after, tool: recovery.after.kind }))]
      : []),
    recoveredBy
      ? hanging(
          green("  worked  "),
          `${describeCall({ ...recoveredBy, kind })}  ${dim(`(detour ${describeDetour(detour)})`)}`,
        )
      : dim("  no recovery seen"),
  ];
}

function renderOffer({ id, type, offer, nature, state }: ClusterDetail): string[] {
  const isFailure = type === "failure";
  if (state === "ignored")
    return nextSteps([`unignore ${id}`, isFailure ? "bring it back into the summary and the loop" : "take it back"]);
  if (!isFailure)
    return [
      "",
      "No fix is known.",
      ...nextSteps([`propose --cluster ${id} --text "…"`, "write a note in your own words"]),
    ];
  if (offer === "stock") return nextSteps([`propose --cluster ${id}`, "general advice for this error, unproven"]);
  if (offer === "derived") {
    return nextSteps(
      [`propose --cluster ${id}`, "a note that tells the agent what works"],
      [`propose --cluster ${id} --kind guard`, "a guard that stops the call and gives the advice"],
    );
  }
  if (nature === "work") return ["", "This is the ordinary feedback of development, not something to fix."];
  return ["", "No fix is known.", ...nextSteps([`ignore ${id}`, "keep it out of the summary"])];
}
