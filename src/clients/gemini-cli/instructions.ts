import { dirname, join } from "node:path";
import { parse } from "jsonc-parser";
import type { Scope } from "../../core/model/fix.js";
import { asObject } from "../../core/model/json.js";
import type { Machine } from "../../core/model/machine.js";
import {
  afterARead,
  always,
  foldersDownTo,
  type InstructionFormat,
  type InstructionSource,
  never,
  type SessionSite,
  skillsIn,
  withImports,
} from "../shared/instructions.js";
import { FOLDERS } from "./folders.js";

const IMPORT_DEPTH = 5;

function noteFile(scope: Scope, machine: Machine): string {
  return join(scope.kind === "machine" ? FOLDERS.config(machine) : scope.root, "GEMINI.md");
}

function skillsFolder(scope: Scope, machine: Machine): string {
  return scope.kind === "machine" ? join(FOLDERS.config(machine), "skills") : join(scope.root, ".gemini/skills");
}

function sources(site: SessionSite): InstructionSource[] {
  const config = FOLDERS.config(site.machine);
  const chosen = namesIn(site, join(site.directory, ".gemini")) ?? namesIn(site, config) ?? [];
  const names = [...chosen, "GEMINI.md"];
  const files = [
    ...always([config, ...foldersDownTo(site, site.root)].flatMap((folder) => names.map((name) => join(folder, name)))),
    ...afterARead(site.nested(names)),
    ...never([join(site.root, "AGENTS.md")], "not listed in the setting context.fileName"),
  ];
  const skills = [dirname(config), site.directory].flatMap((folder) => [
    join(folder, ".gemini/skills"),
    join(folder, ".agents/skills"),
  ]);
  return [...withImports(site, files, { depth: IMPORT_DEPTH }), ...skillsIn(skills)];
}

/** `context.fileName` is one name or several. */
function namesIn({ read }: SessionSite, folder: string): string[] | null {
  const settings = parse(new TextDecoder().decode(read(join(folder, "settings.json")) ?? undefined));
  const { fileName } = asObject(asObject(settings).context);
  return fileName ? [fileName].flat().map(String) : null;
}

export const INSTRUCTIONS: InstructionFormat = { noteFile, skillsFolder, sources };
