import { LOCAL_CLIENTS } from "../../clients/registry.js";
import type { InstructionSource } from "../../clients/shared/instructions.js";
import type { InstructionChange } from "../../core/model/change.js";
import type { Machine } from "../../core/model/machine.js";
import { findBlock } from "../../core/text-edit/edit.js";
import { isBlock } from "../../core/text-edit/editor.js";
import { linesOf } from "../../core/text-edit/lines.js";
import { readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { checkoutOf } from "../../platform/system/project.js";

/** What a client loads in a session that starts in `directory`, links resolved. Files in sub-folders are not looked for. */
export function sourcesAt(agent: string, directory: string, machine: Machine): InstructionSource[] {
  const root = checkoutOf(directory, machine.userHome) ?? directory;
  const sources = LOCAL_CLIENTS.find(({ name }) => name === agent)?.instructions.sources({
    directory,
    root,
    machine,
    read: readSmallFile,
    nested: () => [],
  });
  return (sources ?? []).map((source) => ({ ...source, path: resolveLinks(source.path) }));
}

/** Why these sources do not hold the fix, as the rest of a sentence about the client. Null if they do. */
export function whyNotLoaded({ edit }: InstructionChange, sources: readonly InstructionSource[]): string | null {
  const path = resolveLinks(edit.path);
  const own = sources.filter((source) => source.path === path);
  const loaded = own.find(({ loads }) => loads === "always");
  if (!loaded) return `does not load ${edit.path}${own[0]?.reason ? ` (${own[0].reason})` : ""}`;
  if (!isBlock(edit) || loaded.limit === undefined) return null;
  const lines = linesOf(readSmallFile(path) ?? new Uint8Array());
  const advice = lines[findBlock(lines, edit) + 1];
  return advice && advice.end > loaded.limit ? `stops reading ${edit.path} before the note` : null;
}
