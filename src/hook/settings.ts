import { type JSONPath, type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { quote } from "shell-quote";
import type { HookedAgent } from "../agents/agent.js";
import { eventsOf, type HookDialect, type HookEvent } from "../agents/hook-dialect.js";
import { distinct } from "../model/collections.js";
import { FlywheelError } from "../model/errors.js";
import { asObject, asString, isObject } from "../model/json.js";
import { DIALECTS } from "./event.js";
import { appendJson, removeJson } from "./json-splice.js";

/** Our entries in a client's hook settings. Edits are made in the text, so that the rest keeps its layout. */

export const HOOK_SCRIPT = "flywheel-hook.cjs";
/** What it loads, from the same folder. */
export const HOOK_PARTS = ["hook.bundle", "hook.bundle.compiled"];
const TOOL_EVENTS: readonly HookEvent[] = ["PreToolUse", "PostToolUse", "PostToolUseFailure"];
/** Wherever an entry of ours may be, in any client's words. */
const EVENT_NAMES = distinct(DIALECTS.flatMap(({ events }) => Object.values(events)));

interface Entry {
  /** As the client names it. */
  readonly event: string;
  readonly command: string;
  /** What to remove to be rid of it: its whole group, if that holds nothing else. */
  readonly place: JSONPath;
}

/** As the client names them. */
export function hookEvents({ hooks }: HookedAgent): string[] {
  return Object.values(hooks.events);
}

export function hookCommand(script: string, home: string, agent: HookedAgent): string {
  return quote([process.execPath, script, home, agent.hooks.argument]);
}

export function installedEntries(text: string, path: string): Entry[] {
  const groupsOf = hooksIn(text, path);
  return EVENT_NAMES.flatMap((event) =>
    groupsOf(event).flatMap((each, group) => {
      const { hooks } = asObject(each);
      return (Array.isArray(hooks) ? hooks : []).flatMap((hook, index, all) => {
        const command = asString(asObject(hook).command);
        const place = ["hooks", event, group, ...(all.length === 1 ? [] : ["hooks", index])];
        return command?.includes(HOOK_SCRIPT) ? { event, command, place } : [];
      });
    }),
  );
}

/** An entry that is already right stays where it is, because Codex ties its trust in a hook to the hook's position. */
export function withHooks(text: string, path: string, command: string, dialect: HookDialect): string {
  const wanted = Object.values(dialect.events);
  const rest = without(text, path, (entry) => entry.command !== command || !wanted.includes(entry.event));
  const present = new Set(installedEntries(rest, path).map(({ event }) => event));
  const groupFor = (event: HookEvent): unknown => ({
    matcher: TOOL_EVENTS.includes(event) ? dialect.shellTool : undefined,
    hooks: [{ type: "command", command, timeout: dialect.timeoutFor(event) }],
  });
  return eventsOf(dialect)
    .filter(([, name]) => !present.has(name))
    .reduce(
      (settings, [event, name]) => appendJson(settings, ["hooks", name], groupFor(event)),
      rest.trim() === "" ? `${rest}{}\n` : rest,
    );
}

export function withoutHooks(text: string, path: string): string {
  return without(text, path, () => true);
}

function without(text: string, path: string, isUnwanted: (entry: Entry) => boolean): string {
  const entry = installedEntries(text, path).find(isUnwanted);
  return entry ? without(removeJson(text, entry.place), path, isUnwanted) : text;
}

function hooksIn(text: string, path: string): (event: string) => unknown[] {
  const errors: ParseError[] = [];
  const options = { allowEmptyContent: true, allowTrailingComma: true };
  // A space keeps every offset where it is, and the parser does not take a byte-order mark.
  const parsed: unknown = parse(text.replace(/^\uFEFF/, " "), errors, options);
  const settings = parsed === undefined ? {} : parsed;
  const refuse = (why: string): FlywheelError =>
    new FlywheelError("bad_input", `${path} ${why}.`, "Mend the file and run this again. It has not been changed.");
  if (errors[0]) {
    const line = text.slice(0, errors[0].offset).split("\n").length;
    throw refuse(`is not valid JSON (${printParseErrorCode(errors[0].error)} at line ${line})`);
  }
  const { hooks = {} } = asObject(settings);
  return (event) => {
    const { [event]: groups = [] } = asObject(hooks);
    if (isObject(settings) && isObject(hooks) && Array.isArray(groups)) return groups;
    throw refuse(`does not hold its hooks as \`{hooks: {${event}: [...]}}\``);
  };
}
