import { agentNamed } from "../../agents/registry.js";
import type { Checkup, DoctorCheck } from "../../doctor/check.js";
import { count } from "../../model/text.js";
import { COMMAND, cyan, dim, green, oneLine, red, table, yellow } from "../terminal.js";

const PAINTS = { ok: green, off: dim, warning: yellow, failed: red };

export function renderCheckup({ checks }: Checkup): string[] {
  const amount = (wanted: DoctorCheck["status"]): number => checks.filter(({ status }) => status === wanted).length;
  const warnings = amount("warning") > 0 ? ` ${count(amount("warning"), "warning")}.` : "";
  const headline = amount("failed") > 0 ? red(`${count(amount("failed"), "check")} failed.`) : "No check failed.";
  return [...table(checks.flatMap(rowsOf)), "", headline + warnings];
}

function rowsOf({ part, agent, status, detail, remedy }: DoctorCheck): string[][] {
  const client = agent === null ? null : agentNamed(agent).displayName;
  const name = client === null ? part : part === "clients" ? client : `${client} ${part}`;
  const cure = remedy && oneLine(remedy).replaceAll("`flywheel", `\`${COMMAND}`);
  return [
    [PAINTS[status](status), name, oneLine(detail)],
    ...(cure ? [["", "", (status === "off" ? dim : cyan)(cure)]] : []),
  ];
}
