import stringWidth from "fast-string-width";
import { wrapAnsi } from "fast-wrap-ansi";
import picocolors from "picocolors";

/** A named value. Null leaves its line out. */
export type Fact = readonly [name: string, value: string | null];

/** A command to type next, with what it does. */
export type NextStep = readonly [command: string, purpose: string];

const MIN_TEXT_COLUMNS = 32;
const NARROW_INDENT = "    ";

const isColourful = process.stdout.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== "dumb";
export const { bold, dim, red, green, yellow, cyan } = picocolors.createColors(isColourful);

/** Makes text from a transcript or a file harmless to a terminal: no escape sequences and no reordering marks. */
export function plain(text: string): string {
  return text.replace(/\r\n/g, "\n").replace(/(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\uFFFD");
}

export function oneLine(text: string): string {
  return plain(text.replace(/\s+/g, " ").trim());
}

/** Indents `text`, with `label` hanging in front of it. On a terminal it wraps; in a pipe, lines stay whole. */
export function hanging(label: string, text: string): string {
  const indent = stringWidth(label);
  const columns = process.stdout.isTTY && process.stdout.columns ? process.stdout.columns : null;
  // With too little room beside a wide label, the text goes under it.
  if (
    columns !== null &&
    indent > NARROW_INDENT.length &&
    columns - indent < Math.min(stringWidth(text), MIN_TEXT_COLUMNS)
  ) {
    return `${wrapAnsi(label.trimEnd(), columns, { trim: false })}\n${hanging(NARROW_INDENT, text)}`;
  }
  const wrapped = columns === null ? text : wrapAnsi(text, Math.max(columns - indent, 20), { hard: true });
  return label + wrapped.replaceAll("\n", `\n${" ".repeat(indent)}`);
}

/** Lines up cells in columns. The last cell of a row may be long, and wraps. */
export function table(rows: readonly (readonly string[])[], rightAligned: readonly number[] = []): string[] {
  const widths = (rows[0] ?? []).map((_cell, column) =>
    rows.reduce((most, row) => Math.max(most, stringWidth(row[column] ?? "")), 0),
  );
  return rows.map((row) => {
    const cells = row.slice(0, -1).map((cell, column) => {
      const padding = " ".repeat((widths[column] ?? 0) - stringWidth(cell));
      return `${rightAligned.includes(column) ? padding + cell : cell + padding}  `;
    });
    return hanging(cells.join(""), row.at(-1) ?? "").trimEnd();
  });
}

export function facts(entries: readonly Fact[]): string[] {
  return table(entries.flatMap(([name, value]) => (value === null ? [] : [[dim(`  ${name}`), value]])));
}

/** How this copy of Flywheel is started: the launcher in a checkout is not on the PATH. */
export const COMMAND = process.env.FLYWHEEL_COMMAND || "flywheel";

/** `false` stands for a step that does not apply. */
export function nextSteps(...steps: readonly (NextStep | false)[]): string[] {
  const shown = steps.filter((step) => step !== false);
  const rows = shown.map(([command, purpose]) => [`  ${cyan(`${COMMAND} ${command}`.trim())}`, dim(purpose)]);
  return rows.length === 0 ? [] : ["", bold("Next"), ...table(rows)];
}

export function print(lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${line}\n`).join(""));
}

/** Prints a result as JSON or for people. */
export function show<Result>(
  json: boolean | undefined,
  result: Result,
  render: (result: Result) => readonly string[],
): void {
  print(json ? [JSON.stringify(result, null, 2)] : render(result));
}

export function notice(text: string): void {
  process.stderr.write(`${plain(text).replaceAll("`flywheel ", `\`${COMMAND} `)}\n`);
}

export function canAsk(): boolean {
  return process.stdin.isTTY === true && process.stdout.isTTY === true;
}

/** Reads one line of input. Null for Ctrl-C and Ctrl-D. */
export async function ask(question: string): Promise<string | null> {
  if (process.stdin.readableEnded) return null;
  const { createInterface } = await import("node:readline");
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string | null>((resolve) =>
    prompt.on("close", () => resolve(null)).question(question, resolve),
  );
  prompt.close();
  if (answer === null) notice("");
  return answer;
}

export async function confirm(question: string): Promise<boolean> {
  return /^y(?:es)?$/i.test((await ask(`${question} [y/N] `))?.trim() ?? "");
}
