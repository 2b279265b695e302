import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { parse } from "smol-toml";
import { sum } from "../../core/model/collections.js";
import { FlywheelError, messageOf } from "../../core/model/errors.js";
import type { Scope } from "../../core/model/fix.js";
import type { JsonObject } from "../../core/model/json.js";
import type { Machine } from "../../core/model/machine.js";
import { grouped } from "../../core/model/text.js";
import { isFile, readSmallText, resolveLinks } from "../../platform/system/files.js";
import { findCheckout } from "../../platform/system/project.js";
import type { ClientFolders } from "../client.js";
import {
  findSkills,
  firstOf,
  foldersDownTo,
  type InstructionFormat,
  type InstructionSource,
  type LoadLimit,
  listFilesUnder,
  never,
  type SessionLocation,
  withoutImports,
} from "../shared/instructions.js";

function configFolder({ env, userHome }: Machine): string {
  return resolve(env.CODEX_HOME || join(userHome, ".codex"));
}

export const FOLDERS: ClientFolders = {
  config: configFolder,
  transcripts: (machine) => ["sessions", "archived_sessions"].map((name) => join(configFolder(machine), name)),
};

/** The user's own `config.toml`. It is only ever read. */
export function readCodexConfig(machine: Machine): JsonObject {
  const path = join(configFolder(machine), "config.toml");
  const text = readSmallText(path) ?? "";
  try {
    return parse(text) as JsonObject;
  } catch (cause) {
    // The rest of the message quotes the file, which may hold a key.
    const message = `${path} is not valid TOML (${messageOf(cause).split("\n")[0]}).`;
    throw new FlywheelError("bad_input", message, "Mend it: Codex cannot start with it either.", { cause });
  }
}

const NAMES = ["AGENTS.override.md", "AGENTS.md"];
const DEFAULT_LIMIT = 32 * 1024;

/** An override replaces the `AGENTS.md` beside it. An empty one may not, so filling it could hide that file. */
function noteFile(scope: Scope, machine: Machine): string {
  const folder = scope.kind === "machine" ? configFolder(machine) : scope.root;
  const override = join(folder, "AGENTS.override.md");
  return statSync(override, { throwIfNoEntry: false })?.size ? override : join(folder, "AGENTS.md");
}

function hiddenByCreating(path: string): string | null {
  const ordinary = join(dirname(path), "AGENTS.md");
  return basename(path) === "AGENTS.override.md" && existsSync(ordinary) ? ordinary : null;
}

function skillsFolder(scope: Scope, machine: Machine): string {
  return scope.kind === "machine" ? join(machine.userHome, ".agents/skills") : join(scope.root, ".agents/skills");
}

function loadConfig(machine: Machine): { names: string[]; limit: number } {
  const { project_doc_max_bytes: limit, project_doc_fallback_filenames: fallbacks } = readCodexConfig(machine);
  return {
    names: [...NAMES, ...(Array.isArray(fallbacks) ? fallbacks.map(String) : [])],
    limit: typeof limit === "number" ? limit : DEFAULT_LIMIT,
  };
}

function sources(session: SessionLocation): InstructionSource[] {
  const { machine } = session;
  const config = configFolder(machine);
  const { names, limit } = loadConfig(machine);
  const folders = foldersDownTo(session, session.root);
  const personal = NAMES.map((name) => join(config, name)).filter((path) => isFile(path) && statSync(path).size > 0);
  const project = folders.flatMap((folder) => firstOf(names.map((name) => join(folder, name))));
  const files = [...firstOf(personal), ...withinSharedLimit(project, limit)];
  return [
    ...withoutImports(session, files),
    ...never(session.nested(NAMES), "only in a session that starts in its folder"),
    ...findSkills([
      ...folders.map((folder) => join(folder, ".agents/skills")),
      skillsFolder({ kind: "machine" }, machine),
      join(config, "skills"),
    ]),
  ];
}

/** A project's files share one limit, from the root down, so the nearest is the first to be cut. */
function withinSharedLimit(files: readonly InstructionSource[], limit: number): InstructionSource[] {
  let left = limit;
  return files.map((file) => {
    if (file.loads === "never") return file;
    const [room, { size }] = [left, statSync(file.path)];
    left = Math.max(left - size, 0);
    if (size <= room) return file;
    const reason = `a project's files may have ${grouped(limit)} bytes together (project_doc_max_bytes)`;
    return room === 0 ? { ...file, loads: "never", reason } : { ...file, limit: room, reason };
  });
}

function findLoadLimit(session: SessionLocation, path: string): LoadLimit | null {
  const { machine } = session;
  const { names, limit } = loadConfig(machine);
  const real = resolveLinks(path);
  const isSameFile = (file: string): boolean => resolveLinks(file) === real;
  const bytesOf = (files: readonly string[]): number => sum(files, (file) => (isFile(file) ? statSync(file).size : 0));
  const chainTo = (directory: string): string[] =>
    foldersDownTo({ ...session, directory }, findCheckout(directory, machine.userHome) ?? directory).flatMap(
      (folder) => names.map((name) => join(folder, name)).find((file) => isFile(file) || isSameFile(file)) ?? [],
    );

  if (NAMES.some((name) => isSameFile(join(configFolder(machine), name)))) return null;
  const chain = [session.directory, dirname(path)].map(chainTo).find((files) => files.some(isSameFile));
  if (!chain) return null;
  const at = chain.findIndex(isSameFile);
  const behind: LoadLimit["behind"] = () => {
    const below = listFilesUnder(dirname(chain[at] as string)).filter((file) => names.includes(basename(file)));
    const tails = below
      .map((file) => chainTo(dirname(file)))
      .flatMap((files) => {
        const last = files.at(-1);
        return last && !isSameFile(last) && isSameFile(files[at] ?? last)
          ? { path: last, bytes: bytesOf(files.slice(at + 1)) }
          : [];
      });
    return tails.toSorted((a, b) => b.bytes - a.bytes)[0] ?? null;
  };
  return { bytes: Math.max(limit - bytesOf(chain.slice(0, at)), 0), behind };
}

export const INSTRUCTIONS: InstructionFormat = {
  noteFile,
  skillsFolder,
  hiddenByCreating,
  defaultLimit: DEFAULT_LIMIT,
  sources,
  findLoadLimit,
  listsSkillsByName: true,
};
