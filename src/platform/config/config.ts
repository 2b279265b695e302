import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import {
  getNodePath,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
  stripComments,
} from "jsonc-parser";
import * as v from "valibot";
import writeFileAtomic from "write-file-atomic";
import { FlywheelError, messageOf, systemCodeOf } from "../../core/model/errors.js";
import { hashValue } from "../../core/model/hash.js";
import { homePath } from "../home/layout.js";
import { isLink, readSmallText } from "../system/files.js";
import { CONFIG, type Config, DEFAULT_CONFIG } from "./schema.js";

export interface LoadedConfig {
  readonly config: Config;
  /** Set if the file is gone or empty, and stricter settings than the defaults are used in its place. */
  readonly loss: { readonly message: string; readonly remedy: string } | null;
}

/** The settings in force. The file is optional, but losing it never makes them less strict. */
export function readConfig(home: string): Config {
  return loadConfig(home).config;
}

export function loadConfig(home: string): LoadedConfig {
  const [path, copy] = [homePath(home, "config"), homePath(home, "configCopy")];
  const text = readSmallText(path);
  const own = text === null ? null : parseConfig(text, path);
  if (own) return { config: own, loss: null };

  const last = parseConfig(readSmallText(copy) ?? "", copy);
  // A deleted file may be meant, and so may one of comments alone. These two are what a failed save or sync leaves.
  const accident = text === null ? (isLink(path) ? "is a link to nothing" : null) : text.trim() ? null : "is empty";
  const config = limitsOf(last ?? DEFAULT_CONFIG, accident !== null);
  if (hashValue(config) === hashValue(DEFAULT_CONFIG)) return { config, loss: null };
  const state = accident ?? (text === null ? "is gone" : "holds no settings");
  const effects = [
    ...(last ? ["the limits that it last set still hold"] : []),
    ...(accident ? ["every fix needs your approval"] : []),
  ];
  const remedy = `${last ? `Copy ${copy} back` : "Write your settings again"}, or write {} in it for the defaults.`;
  return { config, loss: { message: `${path} ${state}, so ${effects.join(" and ")}.`, remedy } };
}

/** Keeps a copy of valid settings, to fall back on. Gives what the user should be told, if anything. */
export function backUpSettings(home: string, isWritable: boolean): LoadedConfig["loss"] {
  const [path, copy] = [homePath(home, "config"), homePath(home, "configCopy")];
  try {
    const text = readSmallText(path);
    if (text !== null && text === readSmallText(copy)) return null;
    if (text === null || parseConfig(text, path) === null) return loadConfig(home).loss;
    if (!isWritable) return null;
    mkdirSync(dirname(copy), { recursive: true, mode: 0o700 });
    writeFileAtomic.sync(copy, text, { mode: 0o600 });
    return null;
  } catch (error) {
    // Settings that cannot be used stop each command that needs them, and no other.
    if (error instanceof FlywheelError) return null;
    if (systemCodeOf(error) === undefined) throw error;
    return {
      message: `Cannot keep a copy of ${path}: ${messageOf(error)}.`,
      remedy: "Check that the disk is not full.",
    };
  }
}

/** The restrictions among the last valid settings, without any of their permissions. */
function limitsOf({ gate, rules, schedule, writer }: Config, isAccident: boolean): Config {
  const usual = DEFAULT_CONFIG.gate;
  return {
    rules: isAccident ? rules : [],
    gate: {
      maxLines: Math.min(gate.maxLines, usual.maxLines),
      noteTokens: Math.min(gate.noteTokens, usual.noteTokens),
      minSessions: Math.max(gate.minSessions, usual.minSessions),
      protect: gate.protect,
      alwaysAsk: gate.alwaysAsk || isAccident,
    },
    schedule: { ...DEFAULT_CONFIG.schedule, ...(schedule.atlas === false ? { atlas: false } : {}) },
    // Without its address, `--llm openai` would send to the vendor what was meant for the user's own server.
    ...(writer?.baseUrl === undefined ? {} : { writer }),
  };
}

/** JSON, in which comments and trailing commas are allowed. Null if the text holds no value. */
function parseConfig(text: string, path: string): Config | null {
  // A byte that is not UTF-8 does no harm in a comment. In a setting it could unprotect a path.
  if (stripComments(text).includes("\uFFFD"))
    throw new FlywheelError("bad_input", `${path} is not JSON: it is not UTF-8 text.`, "Save it as UTF-8.");
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error) {
    const line = text.slice(0, error.offset).split(/\r\n?|\n/).length;
    const problem = printParseErrorCode(error.error)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    const remedy = "Correct it, and save it as UTF-8. In a pattern, write each backslash twice.";
    throw new FlywheelError("bad_input", `${path} is not JSON: ${problem} on line ${line}.`, remedy);
  }
  if (tree === undefined) return null;
  const result = v.safeParse(CONFIG, getNodeValue(tree), { message: describe });
  const problems = [
    ...(tree.type === "array" ? ["the whole file: it must be an object, and is a list"] : []),
    ...[...repeatedKeys(tree)].map((key) => `${key}: it is given twice`),
    ...(result.issues ?? []).map((issue) => `${v.getDotPath(issue) ?? "the whole file"}: ${issue.message}`),
  ];
  if (result.success && problems.length === 0) return result.output;
  throw new FlywheelError(
    "bad_input",
    `${path} cannot be used:${problems.map((problem) => `\n  ${problem}`).join("")}`,
    "Correct it. docs/reference.md lists the settings; items are counted from 0.",
  );
}

/** A parser keeps only the last of them, so a second `gate` would drop all that the first one says. */
function* repeatedKeys({ type, children = [] }: Node): Iterable<string> {
  const seen = new Set<string>();
  for (const child of children) {
    const [key, value] = child.children ?? [];
    if (type === "object" && key && value) {
      if (seen.has(key.value)) yield getNodePath(value).join(".");
      seen.add(key.value);
    }
    yield* repeatedKeys(child);
  }
}

function describe({ expected, received }: v.BaseIssue<unknown>): string {
  if (expected === "never") return "there is no such setting";
  return received === "undefined" ? "it is missing" : `it must be ${expected}, and is ${received}`;
}
