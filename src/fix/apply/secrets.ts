import type { Fix } from "../../core/model/fix.js";
import { escapeRegExp } from "../../core/model/text.js";
import { REDACTED } from "../../core/redact/mark.js";

/** An upgrade may have taken a secret out of a fix that had landed. Its file still has it, and undoing goes by the text. */
export function withSecretsOf(content: Uint8Array, fix: Fix): Fix {
  if (fix.kind === "note")
    return { ...fix, edit: { ...fix.edit, lines: filled(fix.edit.lines.join("\n"), content).split("\n") } };
  if (fix.kind !== "environment" || !fix.edit) return fix;
  const { find, replace } = fix.edit;
  return { ...fix, edit: { ...fix.edit, find: filled(find, content, replace), replace: filled(replace, content) } };
}

/** `text` with each mark replaced by what the file has for the same mark of `landed`. */
function filled(text: string, content: Uint8Array, landed = text): string {
  if (!text.includes(REDACTED)) return text;
  const parts = landed.split(REDACTED).map((part) => escapeRegExp(part).replaceAll("\n", "\\r?\\n"));
  // A secret at either end is taken to be one word.
  const pattern = parts.reduce((start, part) => start + (start && part ? "(.+?)" : "(\\S+)") + part);
  const [, ...secrets] = new RegExp(pattern).exec(new TextDecoder().decode(content)) ?? [];
  return text.replaceAll(REDACTED, () => secrets.shift() ?? REDACTED);
}
