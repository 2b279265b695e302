import { clientNamed } from "../../clients/registry.js";
import { count } from "../../core/model/text.js";
import type { Checkup, DoctorCheck } from "../../workflows/doctor/check.js";
import type { Repair } from "../../workflows/doctor/repair.js";
import { COMMAND, cyan, dim, green, oneLine, red, table, yellow } from "../terminal.js";
import { minute } from "./figures.js";

const PAINTS = { ok: green, off: dim, warning: yellow, failed: red };

export function renderCheckup({ checks }: Checkup): string[] {
  const amount = (wanted: DoctorCheck["status"]): number => checks.filter(({ status }) => status === wanted).length;
  const warnings = amount("warning") > 0 ? ` ${count(amount("warning"), "warning")}.` : "";
  const headline = amount("failed") > 0 ? red(`${count(amount("failed"), "check")} failed.`) : "No check failed.";
  return [...table(checks.flatMap(rowsOf)), "", headline + warnings];
}

function rowsOf({ part, agent, status, detail, remedy }: DoctorCheck): string[][] {
  const client = agent === null ? null : clientNamed(agent).displayName;
  const name = client === null ? part : part === "clients" ? client : `${client} ${part}`;
  const cure = remedy && oneLine(remedy).replaceAll("`flywheel", `\`${COMMAND}`);
  return [
    [PAINTS[status](status), name, oneLine(detail)],
    ...(cure ? [["", "", (status === "off" ? dim : cyan)(cure)]] : []),
  ];
}

export function renderRepair(repair: Repair | null): string[] {
  if (repair === null) return ["The store needs no repair."];
  const { damage, copyTakenAt, salvagedRows, setAside, decisionsReplayed, transcriptsRead, sessions, calls } = repair;
  const steps = [
    copyTakenAt ? `Restored the copy of ${minute(copyTakenAt)} UTC.` : "There was no copy to restore.",
    ...(setAside ? [`Saved ${count(salvagedRows, "row")} from the old file.`] : []),
    ...(decisionsReplayed > 0 ? [`Took ${count(decisionsReplayed, "later decision")} from the ledger.`] : []),
    `Read ${count(transcriptsRead, "transcript")} again.`,
  ];
  return [
    oneLine(damage),
    ...steps.map((step) => `  ${step}`),
    `It now holds ${count(sessions, "session")} with ${count(calls, "call")}.`,
    ...repair.lost.map(({ id, part, remedy }) =>
      yellow(
        oneLine(
          part === "fix"
            ? `${id} is lost.${remedy ? ` It is still in force, and cannot be undone. ${remedy}` : ""}`
            : `Some evidence on ${id} is lost.`,
        ),
      ),
    ),
    ...(setAside
      ? [`The old file is in ${oneLine(setAside)}. It may hold secrets, so delete it once you miss nothing.`]
      : []),
  ];
}
