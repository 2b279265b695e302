import { parse } from "jsonc-parser";
import { basename } from "pathe";

/** A named command in a `package.json`, a makefile or a justfile. */
interface ProjectTask {
  readonly commands: string[];
  /** The tasks that run before it. */
  readonly needs: string[];
}

export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
export const JUSTFILES = ["justfile", "Justfile", ".justfile"];

/** A script or a rule as it is written. The indented lines under any other line, such as `ifeq`, are one with no names. */
interface Definition extends ProjectTask {
  readonly names: string[];
}

/** By name. Several rules for one target add up. */
export function tasksIn(path: string, text: string): Map<string, ProjectTask> {
  const tasks = new Map<string, ProjectTask>();
  for (const { names, commands, needs } of definitionsIn(path, text)) {
    for (const name of names) {
      const task = tasks.get(name) ?? { commands: [], needs: [] };
      tasks.set(name, { commands: task.commands.concat(commands), needs: task.needs.concat(needs) });
    }
  }
  return tasks;
}

export function definitionsIn(path: string, text: string): Definition[] {
  if (basename(path).toLowerCase() !== "package.json") return rulesIn(text);
  const scripts = Object.entries(manifestIn(text).scripts ?? {});
  return scripts.map(([name, command]) => ({ names: [name], commands: [String(command)], needs: [] }));
}

/** Empty if the text is no JSON object. A trailing comma, which may be the very fault, does not hide the rest. */
export function manifestIn(text: string): Record<string, unknown> {
  const manifest: unknown = parse(text.replace(/^\uFEFF/, ""), [], { allowTrailingComma: true });
  return typeof manifest === "object" && manifest !== null ? { ...manifest } : {};
}

function rulesIn(text: string): Definition[] {
  const rules: Definition[] = [{ names: [], commands: [], needs: [] }];
  for (const line of text.replace(/\\\r?\n/g, " ").split(/\r?\n/)) {
    if (/^\s*(?:#|$)/.test(line)) continue;
    const isIndented = /^\s/.test(line);
    const [, names = "", needs = "", inline] = /^([^\s:=][^:=]*)::?(?![:=])([^;]*)(?:;(.*))?$/.exec(line) ?? [];
    if (!isIndented) rules.push({ names: names.match(/\S+/g) ?? [], commands: [], needs: needs.match(/\S+/g) ?? [] });
    const command = isIndented ? line : inline;
    if (command) rules.at(-1)?.commands.push(command.trim());
  }
  return rules;
}
