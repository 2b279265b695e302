import { dirname } from "node:path";
import type { LocalClient } from "../../clients/client.js";
import { LOCAL_CLIENTS } from "../../clients/registry.js";
import type { InstructionChange } from "../../core/model/change.js";
import { distinct } from "../../core/model/collections.js";
import type { Scope } from "../../core/model/fix.js";
import { contentId } from "../../core/model/hash.js";
import type { Machine } from "../../core/model/machine.js";
import { isWithin } from "../../core/model/paths.js";
import { anchorAt } from "../../core/text-edit/fingerprints.js";
import type { Insertion } from "../../core/text-edit/insertion.js";
import { linesOf } from "../../core/text-edit/lines.js";
import { scanMarkdown } from "../../core/text-edit/markers.js";
import { readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { findActiveClients, findLoadedFiles, findLoadLimit, loads } from "../instructions/loading.js";

interface Note {
  readonly cluster: string;
  readonly scope: Scope;
  readonly advice: string;
}

/**
 * Of the clients' usual files that this one loads, the one that reaches most of those that `met` the failure. Where
 * its own file imports another client's, that one comes first: a later note for the other client would be read twice.
 */
export function chooseSharedFile(client: LocalClient, met: readonly string[], scope: Scope, machine: Machine): string {
  const loaded = findLoadedFiles(client, scope, machine);
  // The gate would block a note behind a link that leads elsewhere.
  const usual = LOCAL_CLIENTS.map((each) => each.instructions.noteFile(scope, machine)).filter((path) =>
    isWithin(resolveLinks(scope.kind === "project" ? scope.root : dirname(path)), resolveLinks(path)),
  );
  const theirs = (isImport: boolean): string[] =>
    usual.filter((path) => loaded.some((file) => file.isImport === isImport && file.path === resolveLinks(path)));
  const reachOf = (path: string): number =>
    LOCAL_CLIENTS.filter((each) => met.includes(each.name) && loads(each, path, scope, machine)).length;
  const files = distinct([...theirs(true), client.instructions.noteFile(scope, machine), ...theirs(false)]);
  return files.toSorted((a, b) => reachOf(b) - reachOf(a))[0] as string;
}

/** A note in the file at `path`, and the clients that it reaches there. `met` are those that met the failure. */
export function prepareNote(
  path: string,
  { cluster, scope, advice }: Note,
  client: LocalClient,
  machine: Machine,
  met: readonly string[] = [],
): Pick<InstructionChange, "agents" | "edit"> {
  const isPersonal = loads(client, path, { kind: "machine" }, machine);
  const where: Scope = isPersonal ? { kind: "machine" } : scope;
  const atWork = findActiveClients([client.name, ...met], machine);
  const reaches = (each: LocalClient): boolean =>
    atWork.includes(each)
      ? loads(each, path, where, machine)
      : resolveLinks(each.instructions.noteFile(where, machine)) === resolveLinks(path);
  const others = LOCAL_CLIENTS.filter((each) => each !== client && reaches(each));
  const readers = [client, ...others.filter((each) => atWork.includes(each))];
  // A personal file is read in every project, and may hold a note on the same failure for each.
  const lines =
    isPersonal && scope.kind === "project" && !isWithin(scope.root, path)
      ? noteLines(`${cluster}/${contentId("pr", scope.root)}`, `In the project \`${scope.root}\`: ${advice}`)
      : noteLines(cluster, advice);
  return {
    agents: [client.name, ...others.map(({ name }) => name)],
    edit: placeNote(path, readSmallFile(path), lines, findLoadLimit(path, readers, scope, machine)?.bytes ?? null),
  };
}

/** Claude Code strips a comment that has a line to itself, so the markers cost it nothing and the advice stays. */
export function noteLines(name: string, advice: string): string[] {
  return [`<!-- flywheel:begin ${name} -->`, `- ${advice}`, `<!-- flywheel:end ${name} -->`];
}

/** Puts the lines at the end of the file, or at its top where the client would never read as far as the end. */
export function placeNote(
  path: string,
  content: Uint8Array | null,
  lines: string[],
  loadLimit: number | null,
): Insertion {
  const bytes = content ?? new Uint8Array();
  const sizeAfter = bytes.length + new TextEncoder().encode(["", "", ...lines].join("\r\n")).length;
  // A comment or a code fence that is never closed would swallow the note.
  const isEndRead = (loadLimit === null || sizeAfter <= loadLimit) && scanMarkdown(linesOf(bytes)).openFrom === null;
  return { path, lines, side: isEndRead ? "after" : "before", anchor: anchorAt(bytes, isEndRead ? "bottom" : "top") };
}
