import { findNodeAtLocation, type JSONPath, type Node, parseTree } from "jsonc-parser";

/** Edits to valid JSON that are one splice each. The library's own `modify` reformats the neighbouring values. */

/** Adds `item` to the list at `path`, creating the list and the objects above it where they are missing. */
export function appendJson(text: string, path: readonly string[], item: unknown): string {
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
export function removeJson(text: string, path: JSONPath): string {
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
