import { count, grouped } from "../../core/model/text.js";
import type { LongTail, LooseGroup } from "../../report/queries/longtail.js";
import { bold, dim, hanging, nextSteps, oneLine, table } from "../terminal.js";
import { andMore, ranked } from "./figures.js";

const LISTED_CLUSTERS = 4;
const LISTED_KINDS = 6;

export function renderLongTail({ totals, groups, loners }: LongTail): string[] {
  if (totals.calls === 0) return ["No rare failures."];
  const first = groups[0]?.clusters[0];
  const more = totals.groups - groups.length;
  const rare = `${count(totals.calls, "rare failure")} in ${count(totals.clusters, "cluster")}`;
  return [
    hanging("", `${rare}: ${count(totals.groups, "loose group")}. They look alike, but one fix need not cure them.`),
    ...groups.flatMap((group, index) => ["", ...renderGroup(group, index + 1)]),
    ...(more > 0 ? ["", dim(`And ${count(more, "smaller group")}.`)] : []),
    ...(loners.total > 0 ? ["", renderLoners(loners)] : []),
    ...nextSteps(first !== undefined && [`show ${first.id}`, "see one cluster's evidence"]),
  ];
}

function renderGroup({ tool, errorClass, nature, size, span, clusters }: LooseGroup, rank: number): string[] {
  const reach = [count(span.sessions, "session"), count(size, "call"), count(span.projects, "project")].join(" · ");
  const listed = clusters.slice(0, LISTED_CLUSTERS);
  return [
    ranked(rank, `${bold(`${errorClass} in ${oneLine(tool)}`)}  ${reach}${nature === "work" ? " · work" : ""}`),
    ...table(
      listed.map(({ id, title, calls }) => [`    ${dim(id)}`, `${calls}×`, oneLine(title)]),
      [1],
    ),
    ...andMore("    ", clusters.length - listed.length),
  ];
}

function renderLoners({ byToolClass, total }: LongTail["loners"]): string {
  const kinds = byToolClass
    .slice(0, LISTED_KINDS)
    .map((kind) => `${grouped(kind.count)} ${kind.errorClass} in ${oneLine(kind.tool)}`);
  return hanging(
    "",
    `${count(total, "failure")} like no other: ${kinds.join(", ")}${byToolClass.length > LISTED_KINDS ? ", …" : "."}`,
  );
}
