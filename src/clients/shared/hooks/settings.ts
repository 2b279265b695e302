import {
  findNodeAtLocation,
  type JSONPath,
  type Node,
  type ParseError,
  type ParseOptions,
  parse,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { distinct } from "../../../core/model/collections.js";
import { FlywheelError } from "../../../core/model/errors.js";
import { asObject, asString, isObject } from "../../../core/model/json.js";
import { HOOKED_CLIENTS } from "../../registry.js";
import { HOOK_SCRIPT } from "./command.js";
import { eventsOf, type HookEntry, type HookEvent, type HookProtocol, withAdvice } from "./protocol.js";

/**
 * Finds, adds and removes our entries in a client's hook settings. Each edit is one splice of the text, so
 * that the rest keeps its layout: jsonc-parser's own `modify` reformats the neighbouring values.
 */

const TOOL_EVENTS: readonly HookEvent[] = ["PreToolUse", "PostToolUse", "PostToolUseFailure"];
/** The events under which an entry of ours may be, by every client's names. */
const EVENT_NAMES = distinct(HOOKED_CLIENTS.flatMap(({ hooks }) => Object.values(withAdvice(hooks).events)));

export function installedEntries(text: string, path: string): HookEntry[] {
  const groupsOf = hookGroupsIn(text, path);
  return EVENT_NAMES.flatMap((event) =>
    groupsOf(event).flatMap((each, group) => {
      const { matcher, hooks } = asObject(each);
      return (Array.isArray(hooks) ? hooks : []).flatMap((hook, index, all) => {
        const [command, { timeout }] = [asString(asObject(hook).command), asObject(hook)];
        const place = ["hooks", event, group, ...(all.length === 1 ? [] : ["hooks", index])];
        return command?.includes(HOOK_SCRIPT)
          ? { event, position: [group, index] as const, matcher, command, timeout, place }
          : [];
      });
    }),
  );
}

/** An entry that is already right stays where it is, because Codex ties its trust in a hook to the hook's position. */
export function withHooks(text: string, path: string, command: string, protocol: HookProtocol): string {
  requireReadable(text, path, protocol);
  const wanted = Object.values(protocol.events);
  const rest = without(text, path, (entry) => entry.command !== command || !wanted.includes(entry.event));
  const present = new Set(installedEntries(rest, path).map(({ event }) => event));
  const groupFor = (event: HookEvent): unknown => ({
    matcher: TOOL_EVENTS.includes(event) ? protocol.shellTool : undefined,
    hooks: [{ type: "command", command, timeout: protocol.timeoutFor(event) }],
  });
  return eventsOf(protocol)
    .filter(([, name]) => !present.has(name))
    .reduce(
      (settings, [event, name]) => appendJson(settings, ["hooks", name], groupFor(event)),
      rest.trim() === "" ? `${rest}{}\n` : rest,
    );
}

export function withoutHooks(text: string, path: string): string {
  return without(text, path, () => true);
}

/** A client runs no hook from a file that it cannot parse. Removal parses more leniently, so that it still works. */
export function requireReadable(
  text: string,
  path: string,
  { allowsComments, refusesByteOrderMark }: HookProtocol,
): void {
  if (refusesByteOrderMark && text.startsWith("\uFEFF"))
    throw unreadable(path, "starts with a byte-order mark, so its client cannot read it");
  parseSettings(text, path, { disallowComments: !allowsComments });
}

function without(text: string, path: string, isUnwanted: (entry: HookEntry) => boolean): string {
  const entry = installedEntries(text, path).find(isUnwanted);
  return entry ? without(removeJson(text, entry.place), path, isUnwanted) : text;
}

function parseSettings(text: string, path: string, options: ParseOptions): unknown {
  const errors: ParseError[] = [];
  // A space keeps every offset where it is, and the parser does not take a byte-order mark.
  const value: unknown = parse(text.replace(/^\uFEFF/, " "), errors, { allowEmptyContent: true, ...options });
  if (!errors[0]) return value === undefined ? {} : value;
  const { error, offset } = errors[0];
  const [before, name] = [text.slice(0, offset), printParseErrorCode(error)];
  const isComma = /^[\]}]/.test(text.slice(offset)) && before.trimEnd().endsWith(",");
  const fault = name === "InvalidCommentToken" ? "a comment" : isComma ? "a trailing comma" : name;
  const line = (isComma ? before.trimEnd() : before).split("\n").length;
  throw unreadable(path, `is not valid JSON (${fault} at line ${line})`);
}

function unreadable(path: string, why: string): FlywheelError {
  return new FlywheelError(
    "bad_input",
    `${path} ${why}.`,
    "Mend the file and run this again. It has not been changed.",
  );
}

function hookGroupsIn(text: string, path: string): (event: string) => unknown[] {
  const settings = parseSettings(text, path, { allowTrailingComma: true });
  const { hooks = {} } = asObject(settings);
  return (event) => {
    const { [event]: groups = [] } = asObject(hooks);
    if (isObject(settings) && isObject(hooks) && Array.isArray(groups)) return groups;
    throw unreadable(path, `does not hold its hooks as \`{hooks: {${event}: [...]}}\``);
  };
}

/** Adds `item` to the list at `path`, creating the list and the objects above it where they are missing. */
function appendJson(text: string, path: readonly string[], item: unknown): string {
  const root = treeOf(text);
  const missingAt = path.findIndex((_key, index) => !findNodeAtLocation(root, path.slice(0, index + 1)));
  const depth = missingAt < 0 ? path.length : missingAt;
  const container = findNodeAtLocation(root, path.slice(0, depth)) as Node;
  const [key, ...inner] = path.slice(depth);
  const value = key === undefined ? item : inner.reduceRight((nested: unknown, name) => ({ [name]: nested }), [item]);

  const last = container.children?.at(-1);
  const isOneLine = (root.children?.length ?? 0) > 0 && !text.trim().includes("\n");
  const unit = isOneLine ? "" : (/^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ");
  const lineAt = (level: number): string =>
    isOneLine ? "" : (text.includes("\r\n") ? "\r\n" : "\n") + unit.repeat(level);
  const json = JSON.stringify(value, null, unit).replaceAll("\n", lineAt(depth + 1));
  const member = lineAt(depth + 1) + (key === undefined ? json : `${JSON.stringify(key)}: ${json}`);
  const at = last ? endOf(last) : container.offset + 1;
  return text.slice(0, at) + (last ? `,${member}` : member + lineAt(depth)) + text.slice(at);
}

/** Takes out the value at `path`, and with it any list or object that would be left empty, short of the root. */
function removeJson(text: string, path: JSONPath): string {
  const value = findNodeAtLocation(treeOf(text), path) as Node;
  const member = value.parent?.type === "property" ? value.parent : value;
  const container = member.parent as Node;
  const siblings = container.children ?? [];
  if (siblings.length === 1 && path.length > 1) return removeJson(text, path.slice(0, -1));

  const [previous, next] = [siblings[siblings.indexOf(member) - 1], siblings[siblings.indexOf(member) + 1]];
  if (previous) return text.slice(0, endOf(previous)) + text.slice(endOf(member));
  if (next) return text.slice(0, member.offset) + text.slice(next.offset);
  return text.slice(0, container.offset + 1) + text.slice(endOf(container) - 1);
}

function treeOf(text: string): Node {
  return parseTree(text.replace(/^\uFEFF/, " "), [], { allowTrailingComma: true }) as Node;
}

function endOf(node: Node): number {
  return node.offset + node.length;
}
