import { groupBy } from "../../core/model/collections.js";
import { dayInUtc } from "../../core/model/periods.js";
import { count } from "../../core/model/text.js";
import type { Decline, DeclinedGroup } from "../../report/queries/declined.js";
import { bold, dim, hanging, oneLine } from "../terminal.js";
import { clipped, ranked } from "./figures.js";

const EXAMPLES = 3;

export function renderDeclined(groups: readonly DeclinedGroup[]): string[] {
  if (groups.length === 0) return ["No kind of call keeps being declined."];
  return [
    hanging("", "Calls that keep being declined. They did not fail, so the loop makes no fix from them."),
    ...groups.flatMap((group, index) => ["", ...renderGroup(group, index + 1)]),
    "",
    dim("--json lists every call and reason."),
  ];
}

function renderGroup({ what, sessions, calls, lastSeen, declines }: DeclinedGroup, rank: number): string[] {
  const byPolicy = declines.filter(({ by }) => by === "policy").length;
  const reach = `${count(sessions, "session")} · ${count(calls, "call")}${byPolicy > 0 ? ` (${byPolicy} by a permission rule)` : ""}`;
  const reasons = [...groupBy(declines, ({ reason }) => reason).values()]
    .filter(([{ reason }]) => reason !== null)
    .sort((a, b) => b.length - a.length);
  const examples = reasons.length > 0 ? reasons.slice(0, EXAMPLES) : [declines.slice(0, 1)];
  return [
    ranked(rank, `${bold(oneLine(what))}  ${reach} · last seen ${dayInUtc(lastSeen)}`),
    ...examples.flatMap((same) => renderDecline(same[0] as Decline, same.length)),
  ];
}

function renderDecline({ input, reason, by }: Decline, times: number): string[] {
  const said = reason === null ? dim("no reason given") : clipped(reason, 200);
  return [
    ...(input ? [hanging(dim("    call      "), clipped(input, 120))] : []),
    hanging(
      dim(by === "user" ? "    you said  " : "    the rule  "),
      said + (times > 1 ? dim(` (${times} times)`) : ""),
    ),
  ];
}
