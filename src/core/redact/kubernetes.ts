/** The data of a Kubernetes Secret, whose keys may have any name. */

import type { Finder } from "./finder.js";
import { isStandIn } from "./placeholders.js";
import { atWordStart, BREAK, QUOTE } from "./syntax.js";
import { matchFrom, type Value } from "./values.js";

/** How far from its data a manifest may say what it is. `kubectl get` says so afterwards. */
const REACH = 4_000;
const IS_SECRET = /kind\W{1,12}Secret\b|type\W{1,12}(?:Opaque|kubernetes\.io\/)|(?:patch|get) secrets? /;
const OTHER_DOCUMENT = /\n---|\\n---/;

/** A tool may number the lines, and a diff marks them. */
const MARGIN = String.raw`(?: {0,8}\d{1,6}(?:\t|\\t|→|[:-])|[+>-](?= ))?`;
const REST_OF_LINE = String.raw`(?:[^\r\n\\]|\\[^n\r\n])*`;
const YAML_ENTRIES = new RegExp(
  String.raw`${BREAK}${MARGIN}(?<indent> {1,40})(?<entries>[\w."'-]{1,100}:${REST_OF_LINE}(?:${BREAK}${MARGIN}\k<indent>${REST_OF_LINE}){0,200})`,
  "dy",
);
const INLINE_ENTRIES = / ?\{(?<entries>[^{}]{1,20000})\}/dy;

export const KUBERNETES: Finder = {
  pattern: new RegExp(`${atWordStart("data|stringData")}(?:${QUOTE})?:(?=${BREAK}| ?\\{)`, "g"),
  findSecret(text: string, match: RegExpExecArray): Value | null {
    const at = match.index + match[0].length;
    const block = matchFrom(YAML_ENTRIES, text, at) ?? matchFrom(INLINE_ENTRIES, text, at);
    const [start, end] = block?.indices?.groups?.entries ?? [];
    if (start === undefined || end === undefined) return null;
    const before = text
      .slice(Math.max(0, at - REACH), at)
      .split(OTHER_DOCUMENT)
      .at(-1);
    const [after] = text.slice(end, end + REACH).split(OTHER_DOCUMENT);
    const value = { start, text: text.slice(start, end), quote: "" };
    return IS_SECRET.test(`${before}\n${after}`) && !isStandIn(value) ? value : null;
  },
};
