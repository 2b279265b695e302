import { FlywheelError } from "../../core/model/errors.js";
import type { Draft, Fix, StoredFix } from "../../core/model/fix.js";
import { listed } from "../../core/model/text.js";
import type { Context } from "../../platform/context.js";
import { planFix } from "../apply/plan.js";
import { decisionOn, flushLedger, recordDecision } from "../attest/ledger.js";
import { formFitting, kindOf } from "../kinds/list.js";
import { draftOf, editedFix } from "../propose/from-draft.js";
import { isWaiting, refuseIfApplied, rereadFix } from "./queue.js";

/** A fix's texts by name, such as `advice`. Its kind, scope and criterion are not among them. */
export type EditableFields = Readonly<Record<string, string>>;

export function editableFields(fix: Fix): EditableFields {
  const { kind: _kind, ...fields } = draftOf(fix);
  // A command is judged against the recorded one, so it can be added only where there is one.
  const addable = optionalFieldsOf(fix).filter((name) => name !== "command" || fix.criterion.witnesses.length > 0);
  return { ...fields, ...Object.fromEntries(addable.flatMap((name) => (name in fields ? [] : [[name, ""]]))) };
}

function optionalFieldsOf(fix: Fix): readonly string[] {
  return formFitting(kindOf(fix), draftOf(fix)).optional ?? [];
}

/** Queues a person's version in place of the fix. It is a new fix, so no evidence is its own yet. */
export function editFix(context: Context, id: string, changes: EditableFields): StoredFix {
  const { store, machine, now } = context;
  const editId = store.transaction(() => {
    const original = rereadFix(store, id);
    refuseIfApplied(original);
    const draft = changedDraft(original, changes);
    if (draft === null) return id;

    const edit = store.fixes.add(editedFix(original, draft, machine), now());
    refuseIfApplied(edit);
    const { plan } = planFix(context, edit);
    if (plan.gate.ruling === "block") {
      const reasons = plan.gate.objections.map(({ message }) => message).join(" ");
      throw new FlywheelError("blocked", `The gate would block that edit. ${reasons}`, "Nothing was stored.");
    }
    if (isWaiting(original)) store.fixes.setReviewed(id, "superseded", now());
    if (edit.state === "queued") return edit.id;
    store.fixes.setReviewed(edit.id, "queued", now());
    recordDecision(store, decisionOn("edited", plan, "person"), now());
    return edit.id;
  });
  flushLedger(store);
  return rereadFix(store, editId);
}

/** The draft with the changes made. Null if nothing would change, so that closing the editor costs no evidence. */
function changedDraft(fix: Fix, changes: EditableFields): Draft | null {
  const fields = editableFields(fix);
  for (const [name, value] of Object.entries(changes)) {
    const remedy = `You can change ${listed(Object.keys(fields))}.`;
    if (!Object.hasOwn(fields, name)) throw new FlywheelError("bad_input", `${fix.id} has no field "${name}".`, remedy);
    if (typeof value !== "string") throw new FlywheelError("bad_input", `"${name}" must be text.`, remedy);
  }
  if (Object.entries(changes).every(([name, value]) => fields[name] === value)) return null;
  const isLeftOut = ([name, value]: [string, string]): boolean => value === "" && optionalFieldsOf(fix).includes(name);
  return Object.fromEntries(
    Object.entries({ ...draftOf(fix), ...changes }).filter((field) => !isLeftOut(field)),
  ) as Draft;
}

const PREAMBLE = `Change the text under the headings, then save and quit. An edited fix loses its evidence.
To give up, quit without saving.`;

/** A fix's fields as plain text for an editor: each under a heading, with nothing to quote or escape. */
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
