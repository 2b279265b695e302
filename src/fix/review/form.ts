import { FlywheelError } from "../../core/model/errors.js";
import type { EditableFields } from "./edit.js";

/** A fix's fields as plain text for an editor: each under a heading, with nothing to quote or escape. */

const PREAMBLE = `Change the text under the headings, then save and quit. An edited fix loses its evidence.
To give up, quit without saving.`;

export function formOf(fields: EditableFields): string {
  const rule = ruleFor(fields);
  return `${PREAMBLE}\n${Object.entries(fields)
    .map(([name, value]) => `\n${rule} ${name} ${rule}\n${value}`)
    .join("")}\n`;
}

/** Parses a saved form. `fields` are those that it was made from. */
export function readForm(saved: string, fields: EditableFields): EditableFields {
  const rule = ruleFor(fields);
  // A carriage return after a heading is an editor's doing. Any other may be the text's own.
  const text = saved.includes(` ${rule}\r\n`) && !saved.includes(` ${rule}\n`) ? saved.replaceAll("\r\n", "\n") : saved;
  const parts = `\n${text.replace(/\n$/, "")}`.split(new RegExp(`\\n${rule} (\\w+) ${rule}(?=\\n|$)`)).slice(1);
  const found = parts.flatMap((name, at) => (at % 2 === 0 ? [[name, parts[at + 1]?.slice(1) ?? ""] as const] : []));
  for (const name of Object.keys(fields)) {
    if (found.filter(([each]) => each === name).length !== 1) {
      const message = `The line "${rule} ${name} ${rule}" must be there exactly once.`;
      throw new FlywheelError("bad_input", message, "Change only the text under the headings.");
    }
  }
  return Object.fromEntries(found);
}

/** The `===` around a heading. It is longer than any run of its character in the text, so that no text can pass for a heading. */
function ruleFor(fields: EditableFields): string {
  const runs = Object.values(fields).flatMap((value) => value.match(/=+/g) ?? []);
  return "=".repeat(runs.reduce((longest, run) => Math.max(longest, run.length + 1), 3));
}
