import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parse } from "jsonc-parser";
import type { Scope } from "../../core/model/fix.js";
import { asObject } from "../../core/model/json.js";
import type { Machine } from "../../core/model/machine.js";
import type { ClientFolders } from "../client.js";
import {
  afterARead,
  always,
  findSkills,
  foldersDownTo,
  type InstructionFormat,
  type InstructionSource,
  never,
  type SessionLocation,
  skillsFolders,
  withImports,
} from "../shared/instructions.js";

/** The variable replaces the home folder, and not `.gemini` itself. */
function homeOf({ env, userHome }: Machine): string {
  return resolve(env.GEMINI_CLI_HOME || userHome);
}

function configFolder(machine: Machine): string {
  return join(homeOf(machine), ".gemini");
}

function transcripts(machine: Machine): string[] {
  const underMacSandbox = join(homeOf(machine), ".cache/.gemini/tmp");
  return [join(configFolder(machine), "tmp"), ...(existsSync(underMacSandbox) ? [underMacSandbox] : [])];
}

export const FOLDERS: ClientFolders = { config: configFolder, transcripts };

const IMPORT_DEPTH = 5;

function noteFile(scope: Scope, machine: Machine): string {
  return join(scope.kind === "machine" ? configFolder(machine) : scope.root, "GEMINI.md");
}

const skillsFolder = skillsFolders(configFolder, ".gemini/skills");

function sources(session: SessionLocation): InstructionSource[] {
  const config = configFolder(session.machine);
  const chosen =
    readContextFileNames(session, join(session.directory, ".gemini")) ?? readContextFileNames(session, config) ?? [];
  const names = [...chosen, "GEMINI.md"];
  const files = [
    ...always(
      [config, ...foldersDownTo(session, session.root)].flatMap((folder) => names.map((name) => join(folder, name))),
    ),
    ...afterARead(session.nested(names)),
    ...never([join(session.root, "AGENTS.md")], "not listed in the setting context.fileName"),
  ];
  const skills = [dirname(config), session.directory].flatMap((folder) => [
    join(folder, ".gemini/skills"),
    join(folder, ".agents/skills"),
  ]);
  return [...withImports(session, files, { depth: IMPORT_DEPTH }), ...findSkills(skills)];
}

/** `context.fileName` is one name or several. */
function readContextFileNames({ read }: SessionLocation, folder: string): string[] | null {
  const settings = parse(new TextDecoder().decode(read(join(folder, "settings.json")) ?? undefined));
  const { fileName } = asObject(asObject(settings).context);
  return fileName ? [fileName].flat().map(String) : null;
}

export const INSTRUCTIONS: InstructionFormat = { noteFile, skillsFolder, sources };
