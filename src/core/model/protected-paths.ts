/** The paths that configure a client, which the gate protects at any depth. Use lower case and forward slashes. */
export interface ProtectedPaths {
  /** Its own folders, such as `.claude`. No environment fix may touch anything in them. */
  readonly folders: readonly string[];
  /** Files and folders of settings outside those. */
  readonly settings?: readonly string[];
  /** Folders that are closed to advice too: their files are Markdown, but grant tools or run commands. */
  readonly definitions?: readonly string[];
  /** The names of its instruction files, which are for notes only. `.local.md` and `.override.md` forms count too. */
  readonly instructionFiles?: readonly string[];
}

/** Those of all clients together, and the programs that could change their settings. */
export interface AllProtectedPaths extends Required<ProtectedPaths> {
  readonly programs: readonly string[];
}

/** The usual folders of subagents, commands, hooks and plug-ins in each of these. */
export function definitionsIn(...folders: string[]): string[] {
  const names = ["agent", "agents", "command", "commands", "hooks", "plugins"];
  return folders.flatMap((folder) => names.map((name) => `${folder}/${name}`));
}
