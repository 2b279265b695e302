// What redaction removes from a folder of transcripts, and whether hashes, ids and paths survive it.
// usage: node bench/redaction.mjs FOLDER [--list]
import { parseArgs } from "node:util";
import { listFilesUnder, recordsIn } from "./census/files.mjs";
import { importSource } from "./source.mjs";

const MUST_SURVIVE = {
  "git and SHA hashes": /\b(?:[\da-f]{40}|[\da-f]{64}|[\da-f]{128})\b|\bsha(?:1|256|384|512)-[A-Za-z\d+/]{27,}=*/g,
  "short git hashes": /(?<![\w-])(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7,12}(?![\w-])/g,
  UUIDs: /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi,
  "call ids": /\b(?:toolu|call|fc|msg|req|resp)_\w{16,}/g,
  "file paths": /(?<![\w.~@+/:-])(?:(?:~|\.{1,2})?(?:\/[\w.@-]+){2,}|(?:[\w.@-]+\/)+[\w.-]+\.[a-z]{1,5})(?![\w+=/])/g,
};
const COMMAND_FIELDS = new Set(["command", "cmd", "keystrokes"]);
const CONTEXT = 50;

const { values, positionals } = parseArgs({ options: { list: { type: "boolean" } }, allowPositionals: true });
if (positionals.length !== 1) {
  console.error("usage: node bench/redaction.mjs FOLDER [--list]");
  process.exit(2);
}

const { redactFreeText: redact, REDACTED } = await importSource("src/core/redact/redact.ts");
const { strings, commands } = collect(positionals[0]);
const kinds = Object.entries(MUST_SURVIVE).map(([name, shape]) => ({ name, shape, found: new Set(), lost: new Set() }));
const removed = new Map();
let bytes = 0;
let milliseconds = 0;
let unsettled = 0;

for (const text of strings) {
  bytes += Buffer.byteLength(text);
  const start = performance.now();
  const safe = redact(text);
  milliseconds += performance.now() - start;
  for (const kind of kinds) countSurvivors(kind, text, safe);
  if (safe === text) continue;
  if (redact(safe) !== safe) unsettled++;
  for (const [from, to] of removedRanges(text, safe)) {
    const span = text.slice(from, to);
    const [before, after] = [text.slice(Math.max(0, from - CONTEXT), from), text.slice(to, to + CONTEXT / 2)];
    if (span !== REDACTED && !removed.has(span)) removed.set(span, `${before}⟦${span.slice(0, 4 * CONTEXT)}⟧${after}`);
  }
}

const changed = [...commands].filter((command) => redact(command) !== command);
if (values.list) {
  for (const shown of removed.values()) console.log(`removed\t${JSON.stringify(shown).slice(1, -1)}`);
  for (const { name, lost } of kinds) for (const item of lost) console.log(`lost\t${name}\t${item}`);
}
console.log(`distinct strings: ${strings.size} (${(bytes / 1e6).toFixed(1)} MB in ${Math.round(milliseconds)} ms)`);
for (const { name, found, lost } of kinds) console.log(`distinct ${name}: ${found.size}, lost ${lost.size}`);
console.log(`distinct spans removed: ${removed.size}`);
console.log(`strings that a second redaction changes: ${unsettled}`);
const share = ((100 * changed.length) / Math.max(1, commands.size)).toFixed(2);
console.log(`distinct shell commands: ${commands.size}, changed ${changed.length} (${share}%)`);

function collect(folder) {
  const strings = new Set();
  const commands = new Set();
  const visit = (value, field) => {
    if (typeof value === "string") {
      strings.add(value);
      if (field === "arguments") for (const command of commandsInArguments(value)) commands.add(command);
    } else if (value !== null && typeof value === "object") {
      for (const command of commandsOf(value)) commands.add(command);
      for (const [name, inner] of Object.entries(value)) visit(inner, name);
    }
  };
  for (const path of listFilesUnder(folder, /\.jsonl?$/)) visit(recordsIn(path));
  return { strings, commands };
}

/** A command is a string, or a list of words such as `["bash", "-lc", script]`. */
function commandsOf(object) {
  return [...COMMAND_FIELDS]
    .map((field) => (Array.isArray(object[field]) ? object[field].join(" ") : object[field]))
    .filter((command) => typeof command === "string" && command.trim() !== "");
}

/** Some clients keep a call's arguments as JSON inside a string, and a model may write it wrongly. */
function commandsInArguments(json) {
  try {
    return commandsOf(JSON.parse(json) ?? {});
  } catch (error) {
    if (error instanceof SyntaxError) return [];
    throw error;
  }
}

/** An item is lost if even one of its occurrences is. */
function countSurvivors({ shape, found, lost }, text, safe) {
  for (const item of new Set(text.match(shape))) {
    found.add(item);
    if (safe !== text && safe.split(item).length < text.split(item).length) lost.add(item);
  }
}

/** Worked out from the result alone, so that the figures do not rest on the code that they measure. */
function* removedRanges(text, safe) {
  const [first, ...kept] = safe.split(REDACTED);
  let from = first.length;
  for (const [index, piece] of kept.entries()) {
    const to = index === kept.length - 1 ? text.length - piece.length : text.indexOf(piece, from + 1);
    yield [from, to];
    from = to + piece.length;
  }
}
