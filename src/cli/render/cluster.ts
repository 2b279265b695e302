import type { Occurrence } from "../../model/cluster.js";
import { groupBy } from "../../model/collections.js";
import { clipEnd, count } from "../../model/text.js";
import type { ClusterDetail } from "../../report/detail.js";
import { bold, dim, facts, green, hanging, nextSteps, oneLine, red } from "../terminal.js";
import { day, describeDetour } from "./figures.js";
import { describeReach, describeWorkaround } from "./summary.js";

const EXAMPLES = 5;
const LISTED_PROJECTS = 3;

export function renderCluster(cluster: ClusterDetail): string[] {
  const { id, projects, workaround, occurrences, fixes } = cluster;
  const otherProjects = projects.length > LISTED_PROJECTS ? `, and ${projects.length - LISTED_PROJECTS} more` : "";
  const overview: [string, string | null][] = [
    ["signature", oneLine(cluster.signature)],
    ["kind", `${cluster.nature}, ${cluster.class}, ${cluster.state}`],
    ["reach", `${describeReach(cluster)} · ${cluster.agents.join(", ")}`],
    ["projects", oneLine(projects.slice(0, LISTED_PROJECTS).join(", ")) + otherProjects],
    ["seen", `${day(cluster.firstSeen)} to ${day(cluster.lastSeen)}`],
    ["detour", describeDetour(cluster.detour)],
    ["recovered", `${cluster.recovered} of ${count(cluster.calls, "call")}`],
    ["worked", workaround && describeWorkaround(workaround)],
    ...fixes.map((fix): [string, string] => ["fix", `${fix.id} (${fix.kind}, ${fix.state})`]),
  ];
  const examples = [...groupBy(occurrences, ({ input }) => input).values()].slice(0, EXAMPLES);
  return [
    hanging("", `${bold(oneLine(cluster.title))}  ${dim(id)}`),
    ...facts(overview),
    ...examples.flatMap(([newest]) => ["", ...renderOccurrence(newest)]),
    ...(occurrences.length > examples.length ? ["", dim(`--json lists all ${occurrences.length}.`)] : []),
    ...renderOffer(cluster),
  ];
}

function renderOccurrence({
  startedAt,
  agent,
  session,
  tool,
  kind,
  input,
  failure,
  recovery,
  recoveredBy,
  detour,
}: Occurrence): string[] {
  const describe = (name: string, text: string | null, toolKind = kind): string =>
    clipEnd(oneLine(toolKind === "shell" ? (text ?? "") : `${name} ${text ?? ""}`), 240);
  const remark = failure.stopped ? " · stopped by a guard" : failure.hidden ? " · its exit code was hidden" : "";
  return [
    hanging("", dim(`${day(startedAt)} · ${agent} · session ${oneLine(session)}${remark}`)),
    hanging(red("  failed  "), describe(tool, input)),
    hanging("          ", dim(oneLine(failure.message) || "(no output)")),
    ...(recovery?.after
      ? [hanging(dim("  then    "), describe(recovery.after.kind, recovery.after.input, recovery.after.kind))]
      : []),
    recoveredBy
      ? hanging(
          green("  worked  "),
          `${describe(recoveredBy.tool, recoveredBy.input)}  ${dim(`(detour ${describeDetour(detour)})`)}`,
        )
      : dim("  no recovery seen"),
  ];
}

function renderOffer({ id, offer, nature }: ClusterDetail): string[] {
  if (offer === "stock") return nextSteps([[`propose --cluster ${id}`, "stock advice for this error, unproven"]]);
  if (offer === "derived") {
    return nextSteps([
      [`propose --cluster ${id}`, "a note that tells the agent what works"],
      [`propose --cluster ${id} --kind guard`, "a guard that stops the call and gives the advice"],
    ]);
  }
  return [
    "",
    nature === "work" ? "This is the ordinary feedback of development, not something to fix." : "No fix is known.",
  ];
}
