import { dirname, join } from "node:path";
import { parse } from "jsonc-parser";
import { asObject } from "../../core/model/json.js";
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
} from "../instruction-files.js";
import { geminiCli } from "./index.js";

const IMPORT_DEPTH = 5;

function sources(site: SessionSite): InstructionSource[] {
  const config = geminiCli.configFolder(site.machine);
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

export const INSTRUCTIONS: InstructionFormat = { sources };
