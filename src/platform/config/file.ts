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
import { FlywheelError } from "../../core/model/errors.js";
import { CONFIG, type Config } from "./schema.js";

/** JSON, in which comments and trailing commas are allowed. Null if the text holds no value. */
export function parseConfig(text: string, path: string): Config | null {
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
