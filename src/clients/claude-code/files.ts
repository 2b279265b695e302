import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Scope } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import { isWithin } from "../../core/model/paths.js";
import { frontMatterOf } from "../../core/text-edit/front-matter.js";
import { linesOf } from "../../core/text-edit/lines.js";
import { isFile } from "../../platform/system/files.js";
import type { ClientFolders } from "../client.js";
import {
  afterARead,
  always,
  findSkills,
  foldersDownTo,
  type InstructionFormat,
  type InstructionSource,
  listFilesUnder,
  never,
  type SessionLocation,
  skillsFolders,
  withImports,
} from "../shared/instructions.js";

function configFolder({ env, userHome }: Machine): string {
  return resolve(env.CLAUDE_CONFIG_DIR || join(userHome, ".claude"));
}

export const FOLDERS: ClientFolders = {
  config: configFolder,
  transcripts: (machine) => [join(configFolder(machine), "projects")],
};

const OWN_FILES = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
/** `AGENTS.md` loads only where none of the others exists, so creating `CLAUDE.md` beside it would hide it. */
const PROJECT_FILES = [...OWN_FILES, "AGENTS.md"];
const IMPORTS = { depth: 4, dropsPunctuation: true };

function noteFile(scope: Scope, machine: Machine): string {
  if (scope.kind === "machine") return join(configFolder(machine), "CLAUDE.md");
  return PROJECT_FILES.map((name) => join(scope.root, name)).find(existsSync) ?? join(scope.root, "CLAUDE.md");
}

function hiddenByCreating(path: string): string | null {
  const name = OWN_FILES.findLast((each) => path.endsWith(`/${each}`));
  if (name === undefined) return null;
  const root = path.slice(0, -name.length);
  const loaded = PROJECT_FILES.find((each) => existsSync(join(root, each)));
  return loaded === "AGENTS.md" ? join(root, loaded) : null;
}

const skillsFolder = skillsFolders(configFolder, ".claude/skills");

function sources(session: SessionLocation): InstructionSource[] {
  const config = configFolder(session.machine);
  const personal = join(config, "CLAUDE.md");
  const folders = foldersDownTo(session);
  const own = folders
    .flatMap((folder) => OWN_FILES.map((name) => join(folder, name)))
    .filter((path) => path !== personal && isFile(path));
  const shared = folders.map((folder) => join(folder, "AGENTS.md"));
  const project = [
    ...always(own),
    ...folders.flatMap((folder) => findRules(session, join(folder, ".claude"))),
    ...(own.length === 0 ? always(shared) : never(shared, `hidden by ${own.at(-1)}; import it with @AGENTS.md`)),
    ...afterARead(session.nested(["CLAUDE.md", "CLAUDE.local.md"])),
  ];
  const skills = [config, ...foldersDownTo(session, session.root).map((folder) => join(folder, ".claude"))].flatMap(
    (folder) => [...findSkills([join(folder, "skills")]), ...always(findMarkdown(join(folder, "commands")), "skill")],
  );
  return [
    ...withImports(session, [...always([personal]), ...findRules(session, config)], IMPORTS),
    ...withImports(session, project, IMPORTS).map((source) => unlessExternal(session, source)),
    ...skills.map((skill) => unlessManual(session, skill)),
  ];
}

function findMarkdown(folder: string): string[] {
  return listFilesUnder(folder, { followsLinks: true }).filter((path) => path.endsWith(".md"));
}

function unlessExternal({ directory }: SessionLocation, source: InstructionSource): InstructionSource {
  if (source.kind !== "import" || source.loads !== "always" || isWithin(directory, source.path)) return source;
  return {
    ...source,
    loads: "on_demand",
    reason: `${source.reason} from outside the project, if you have approved that`,
  };
}

function findRules(session: SessionLocation, folder: string): InstructionSource[] {
  return always(findMarkdown(join(folder, "rules")), "rule").map((rule) => {
    const paths = readField(session, rule, "paths");
    return paths ? { ...rule, loads: "on_demand", reason: `after a read of ${paths}` } : rule;
  });
}

function unlessManual(session: SessionLocation, skill: InstructionSource): InstructionSource {
  const isManual = readField(session, skill, "disable-model-invocation") === "true";
  return isManual ? { ...skill, loads: "on_demand", reason: "only when you invoke it" } : skill;
}

function readField({ read }: SessionLocation, { path }: InstructionSource, name: string): string | undefined {
  return frontMatterOf(linesOf(read(path) ?? new Uint8Array())).fields.get(name)?.text;
}

export const INSTRUCTIONS: InstructionFormat = {
  noteFile,
  skillsFolder,
  hiddenByCreating,
  sources,
  stripsComments: true,
};
