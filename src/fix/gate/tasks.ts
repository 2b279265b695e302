import { parse } from "jsonc-parser";
import { basename } from "pathe";

/** A named command in a `package.json`, a makefile or a justfile. */
export interface Task {
  readonly commands: string[];
  /** The tasks that run before it. */
  readonly needs: string[];
}

export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
export const JUSTFILES = ["justfile", "Justfile", ".justfile"];

export function tasksIn(path: string, text: string): Map<string, Task> {
  return basename(path).toLowerCase() === "package.json" ? scriptsIn(text) : rulesIn(text);
}

/** Empty if the text is no JSON object. A trailing comma, which may be the very fault, does not hide the rest. */
export function manifestIn(text: string): Record<string, unknown> {
  const manifest: unknown = parse(text.replace(/^\uFEFF/, ""), [], { allowTrailingComma: true });
  return typeof manifest === "object" && manifest !== null ? { ...manifest } : {};
}

function scriptsIn(text: string): Map<string, Task> {
  const scripts = Object.entries(manifestIn(text).scripts ?? {});
  return new Map(scripts.map(([name, command]) => [name, { commands: [String(command)], needs: [] }]));
}

function rulesIn(text: string): Map<string, Task> {
  const tasks = new Map<string, Task>();
  let current: Task[] = [];
  for (const line of text.replace(/\\\r?\n/g, " ").split(/\r?\n/)) {
    if (/^\s*(?:#|$)/.test(line)) continue;
    const [, names, needs = "", inline] = /^([^\s:=][^:=]*)::?(?![:=])([^;]*)(?:;(.*))?$/.exec(line) ?? [];
    if (!/^\s/.test(line)) {
      current = (names?.match(/\S+/g) ?? []).map((name) => {
        const task = tasks.get(name) ?? { commands: [], needs: [] };
        tasks.set(name, task);
        task.needs.push(...(needs.match(/\S+/g) ?? []));
        return task;
      });
    }
    const command = /^\s/.test(line) ? line : inline;
    if (command) for (const task of current) task.commands.push(command.trim());
  }
  return tasks;
}
