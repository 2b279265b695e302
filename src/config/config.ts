import { join } from "node:path";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import * as v from "valibot";
import { FlywheelError } from "../model/errors.js";
import { readSmallText } from "../system/files.js";
import { POLICY } from "./policy.js";
import { RULE } from "./rules.js";
import { SCHEDULE } from "./schedule.js";
import { WRITER } from "./writer.js";

export const CONFIG_FILE = "config.json";

const CONFIG = v.strictObject({
  rules: v.optional(v.pipe(v.array(RULE), v.maxLength(500, "there can be at most 500")), []),
  gate: v.optional(POLICY, {}),
  writer: v.optional(WRITER),
  schedule: v.optional(SCHEDULE, {}),
});

export type Config = v.InferOutput<typeof CONFIG>;

/** The home's one optional settings file: JSON, in which comments and trailing commas are allowed. */
export function readConfig(home: string): Config {
  const path = join(home, CONFIG_FILE);
  const text = readSmallText(path) ?? "";
  const errors: ParseError[] = [];
  const settings: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error) {
    const line = text.slice(0, error.offset).split(/\r\n?|\n/).length;
    const problem = printParseErrorCode(error.error)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    const remedy = "Correct it, and save it as UTF-8. In a pattern, write each backslash twice.";
    throw new FlywheelError("bad_input", `${path} is not JSON: ${problem} on line ${line}.`, remedy);
  }
  const result = v.safeParse(CONFIG, settings ?? {}, { message: describe });
  if (result.success) return result.output;
  const problems = result.issues.map((issue) => `\n  ${v.getDotPath(issue) ?? "the whole file"}: ${issue.message}`);
  throw new FlywheelError(
    "bad_input",
    `${path} cannot be used:${problems.join("")}`,
    "Correct it, or move it away. docs/configuration.md lists the settings; items are counted from 0.",
  );
}

function describe({ expected, received }: v.BaseIssue<unknown>): string {
  if (expected === "never") return "there is no such setting";
  return received === "undefined" ? "it is missing" : `it must be ${expected}, and is ${received}`;
}
