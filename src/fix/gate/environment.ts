import { approval, block, type Objection } from "../../core/model/decision.js";
import { relativeWithin } from "../../core/model/paths.js";
import { REDACTED } from "../../core/redact/mark.js";
import { editorFor } from "../../core/text-edit/editor.js";
import { decode, linesOf } from "../../core/text-edit/lines.js";
import { type ByteRange, findText, type Replacement } from "../../core/text-edit/replacement.js";
import type { ProtectedChecks } from "./protected-checks.js";
import type { Target } from "./target.js";
import { judgingPartChanged, roleOf, taskDefined } from "./tests.js";
import { holdsSecret } from "./text.js";

/** Judges an edit of a project's file, which may change neither the checks of the fix nor a line with a secret. */
export function* checkReplacement(
  edit: Replacement,
  root: string,
  { path, content, allowedFolders }: Target,
  checks: ProtectedChecks,
): Iterable<Objection> {
  const names = [relativeWithin(root, edit.path), relativeWithin(allowedFolders[0] as string, path)];
  const role = names.map((name) => name && roleOf(name, path, checks)).find(Boolean);
  if (role) {
    yield block("edits_judge", `${edit.path} is ${role}. A fix may not change what judges it.`);
    return;
  }
  if (edit.replace.includes(REDACTED)) {
    yield block("secret_in_text", "A secret was taken out of its text, so it would write the mark. Propose it again.");
    return;
  }
  const after = editorFor(edit).apply(content);
  if (after === null) {
    yield anchorFault(edit, content);
    return;
  }
  if (content && edit.replace.includes(edit.find) && findText(content, edit.replace).length > 0)
    yield block("already_present", `${edit.path} already has this change.`);
  const [old, fresh] = [decode(content), decode(after)];
  const part = judgingPartChanged(path, old, fresh, checks);
  if (part) yield block("edits_judge", `In ${edit.path} it changes ${part}. A fix may not change what judges it.`);
  const task = taskDefined(path, old, fresh, checks);
  if (task)
    yield approval("defines_task", `It defines \`${task}\`, which judges it. Check that the task does its whole job.`);
  if (content && touchesSecret(content, after, edit))
    yield block("secret_in_text", `It changes a line of ${edit.path} that holds something like a secret.`);
}

function anchorFault({ path, find }: Replacement, content: Uint8Array | null): Objection {
  if (find === "") return block("already_present", `The fix creates ${path}, which exists.`);
  return content !== null && findText(content, find).length > 1
    ? block("anchor_repeated", `The text to replace occurs more than once in ${path}. Propose it again.`)
    : block("anchor_absent", `The text to replace is not in ${path}. Propose it again.`);
}

/** A piece of a secret looks like none, so the whole lines are judged, as they were and as they would be. */
function touchesSecret(before: Uint8Array, after: Uint8Array, { find }: Replacement): boolean {
  const { start, end } = findText(before, find)[0] as ByteRange;
  const linesIn = (bytes: Uint8Array, last: number): string =>
    linesOf(bytes)
      .flatMap((line) => (line.end >= start && line.start < Math.max(last, start + 1) ? line.text : []))
      .join("\n");
  return holdsSecret(linesIn(before, end)) || holdsSecret(linesIn(after, end + after.length - before.length));
}
