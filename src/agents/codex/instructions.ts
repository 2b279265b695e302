import { statSync } from "node:fs";
import { join } from "node:path";
import { grouped } from "../../model/text.js";
import {
  firstOf,
  foldersDownTo,
  type InstructionFormat,
  type InstructionSource,
  isFile,
  never,
  type SessionSite,
  skillsIn,
  withoutImports,
} from "../instruction-files.js";
import { readCodexConfig } from "./config.js";
import { codex } from "./index.js";

const NAMES = ["AGENTS.override.md", "AGENTS.md"];

function sources(site: SessionSite): InstructionSource[] {
  const { machine } = site;
  const config = codex.configFolder(machine);
  const { project_doc_max_bytes: limit, project_doc_fallback_filenames: fallbacks } = readCodexConfig(machine);
  const names = [...NAMES, ...(Array.isArray(fallbacks) ? fallbacks.map(String) : [])];
  const folders = foldersDownTo(site, site.root);
  const personal = NAMES.map((name) => join(config, name)).filter((path) => isFile(path) && statSync(path).size > 0);
  const project = folders.flatMap((folder) => firstOf(names.map((name) => join(folder, name))));
  const files = [...firstOf(personal), ...sharing(project, typeof limit === "number" ? limit : codex.instructionLimit)];
  return [
    ...withoutImports(site, files),
    ...never(site.nested(NAMES), "only in a session that starts in its folder"),
    ...skillsIn([
      ...folders.map((folder) => join(folder, ".agents/skills")),
      codex.skillsFolder({ kind: "machine" }, machine),
      join(config, "skills"),
    ]),
  ];
}

/** A project's files share one limit, from the root down, so the nearest is the first to be cut. */
function sharing(files: readonly InstructionSource[], limit: number | null): InstructionSource[] {
  let left = limit ?? Number.POSITIVE_INFINITY;
  return files.map((file) => {
    if (file.loads === "never") return file;
    const [room, { size }] = [left, statSync(file.path)];
    left = Math.max(left - size, 0);
    if (size <= room) return file;
    const reason = `a project's files may have ${grouped(limit ?? 0)} bytes together (project_doc_max_bytes)`;
    return room === 0 ? { ...file, loads: "never", reason } : { ...file, limit: room, reason };
  });
}

export const INSTRUCTIONS: InstructionFormat = { sources, listsSkillsByName: true };
