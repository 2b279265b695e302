import { join } from "node:path";
import {
  firstOf,
  foldersDownTo,
  type InstructionFormat,
  type InstructionSource,
  type SessionSite,
  skillsIn,
  withoutImports,
} from "../instruction-files.js";
import { pi } from "./index.js";

function sources(site: SessionSite): InstructionSource[] {
  const { machine, directory } = site;
  const files = [pi.configFolder(machine), ...foldersDownTo(site)].flatMap((root) =>
    firstOf([
      pi.instructionFile({ kind: "project", root }, machine),
      ...["AGENTS.md", "CLAUDE.md"].map((name) => join(root, name)),
    ]),
  );
  const skills = [
    pi.skillsFolder({ kind: "machine" }, machine),
    pi.skillsFolder({ kind: "project", root: directory }, machine),
    ...[machine.userHome, ...foldersDownTo(site, site.root)].map((folder) => join(folder, ".agents/skills")),
  ];
  return [...withoutImports(site, files), ...skillsIn(skills)];
}

export const INSTRUCTIONS: InstructionFormat = { sources };
