import { count } from "../../core/model/text.js";
import type { CalibratedWitness, Calibration } from "../../measure/proofs/calibrate.js";
import { dim, green, hanging, oneLine, red, yellow } from "../terminal.js";
import { clipped } from "./figures.js";

const INDENT = " ".repeat(14);

export function renderCalibration({ witnesses, stable, flaky, leftOut, repeats }: Calibration): string[] {
  if (witnesses.length === 0) return ["No recorded command can be run again on this machine."];
  const unknown = witnesses.length - stable - flaky;
  // The rate at which all runs would still agree one time in twenty.
  const unseen = Math.ceil(100 * (1 - 0.05 ** (1 / repeats)));
  return [
    ...witnesses.flatMap(renderWitness),
    "",
    `Of ${count(witnesses.length, "witness", "witnesses")}: ${stable} stable, ${flaky} flaky, ${unknown} not known.`,
    ...(stable > 0 ? [dim(`${repeats} runs can miss a fault that shows in fewer than ${unseen}% of runs.`)] : []),
    ...(leftOut > 0 ? [dim(`${leftOut} more were left out. Raise --max-witnesses to run them.`)] : []),
  ];
}

function renderWitness({ command, stability, endings, detail }: CalibratedWitness): string[] {
  const paint = stability === "stable" ? green : stability === "flaky" ? red : yellow;
  const notes = endings.map(({ exitCode, signature, runs }) => `${runs} × exit ${exitCode}, ${signature ?? "green"}`);
  return [
    hanging(paint(stability.padEnd(INDENT.length)), clipped(command)),
    ...[...notes, ...(detail === null ? [] : [detail])].map((note) => hanging(INDENT, dim(oneLine(note)))),
  ];
}
