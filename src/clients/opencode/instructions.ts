import { basename, join } from "node:path";
import {
  always,
  foldersDownTo,
  type InstructionFormat,
  type InstructionSource,
  isFile,
  never,
  type SessionSite,
  skillsIn,
  withoutImports,
} from "../instruction-files.js";
import { opencode } from "./index.js";

function sources(site: SessionSite): InstructionSource[] {
  const { machine } = site;
  const folders = foldersDownTo(site, site.root);
  const inEach = (name: string): string[] => folders.map((folder) => join(folder, name));
  const found = folders.map((root) => opencode.instructionFile({ kind: "project", root }, machine)).filter(isFile);
  // The first name that is found in any folder is the only one that is loaded.
  const [name, ...hidden] = ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"].filter(
    (each, rank, all) => found.some((path) => all.indexOf(basename(path)) <= rank) && inEach(each).some(isFile),
  );
  const files = [
    ...always([opencode.instructionFile({ kind: "machine" }, machine), ...(name ? inEach(name) : [])]),
    ...never(hidden.flatMap(inEach), `hidden by ${name}`),
  ];
  const shared = [".claude/skills", ".agents/skills"];
  const skills = [
    opencode.skillsFolder({ kind: "machine" }, machine),
    ...shared.map((folder) => join(machine.userHome, folder)),
    ...[".opencode/skills", ...shared].flatMap(inEach),
  ];
  return [...withoutImports(site, files), ...skillsIn(skills)];
}

export const INSTRUCTIONS: InstructionFormat = { sources };
