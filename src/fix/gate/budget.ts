import type { InstructionChange } from "../../core/model/change.js";
import { type Correction, instructionFor, wordsChangedBy } from "../../core/model/correction.js";
import { approval, block, type Objection } from "../../core/model/decision.js";
import type { FixContent } from "../../core/model/fix.js";
import type { Policy } from "../../core/model/policy.js";
import { type Line, linesOf } from "../../core/text-edit/lines.js";
import { blocksIn, linesOfNotes, scanMarkdown } from "../../core/text-edit/markers.js";
import type { Companion } from "./target.js";

/** Each model counts tokens in its own way, so this is the usual estimate. */
export const BYTES_PER_TOKEN = 4;
const CONTRASTS = ["instead of", "rather than", "not", "never", "over"];

/** Limits the tokens of all our notes in a file, since every session pays for them. `lines` include the new note. */
export function* checkBudget(path: string, lines: readonly Line[], { noteTokens }: Policy): Iterable<Objection> {
  const sizes = blocksIn(lines).map(
    ({ begin, end }) => (lines[end ?? begin] as Line).end - (lines[begin] as Line).start,
  );
  const tokens = Math.ceil(sizes.reduce((sum, size) => sum + size, 0) / BYTES_PER_TOKEN);
  if (tokens > noteTokens)
    yield block(
      "over_budget",
      `Our notes in ${path} would take about ${tokens} tokens, and the budget is ${noteTokens}. Undo one, or raise gate.noteTokens.`,
    );
}

/** Objects to a note that its file's `lines`, or a file loaded with it, already say. */
export function* checkRepetition(
  note: FixContent & InstructionChange,
  lines: readonly Line[],
  companions: readonly Companion[],
): Iterable<Objection> {
  const files = [
    { path: note.edit.path, lines, reachesAll: true },
    ...companions.map((file) => ({ ...file, lines: linesOf(new TextEncoder().encode(file.text)) })),
  ];
  const found = files.flatMap(({ path, lines, reachesAll }) => {
    const repeat = repeatIn(note, lines);
    return repeat ? { where: `Line ${repeat.at + 1} of ${path}`, isSure: repeat.isSure, reachesAll } : [];
  });
  const said = found.find(({ isSure, reachesAll }) => isSure && reachesAll);
  const [first] = found;
  if (said) yield block("already_said", `${said.where} already says this, and the agent erred all the same.`);
  else if (first?.isSure)
    yield approval("may_repeat", `${first.where} says this too, so a client would read it twice.`);
  else if (first) yield approval("may_repeat", `${first.where} may already say this.`);
}

/** The line that says what the note does, or else one that has all its words. */
function repeatIn(
  { advice, author, correction, edit }: FixContent & InstructionChange,
  lines: readonly Line[],
): { at: number; isSure: boolean } | null {
  const { quoted } = scanMarkdown(lines);
  const said = lines.map(({ text }, at) => (quoted[at] ? "" : inWords(text)));
  const ours = linesOfNotes(lines);
  const theirs = said.map((line, at) => (ours.has(at) ? "" : line));
  const words = correction ? [...correction.command, ...wordsChangedBy(correction.change)].map(inWords) : null;
  // A note of ours may speak of another project, so it counts only if it is the same to the letter, or if it has the
  // same marker and correction: an earlier release may have worded it otherwise.
  const isOurs = ({ text }: Line, at: number): boolean =>
    text === edit.lines[1] ||
    (!author && lines[at - 1]?.text === edit.lines[0] && (words ?? []).every((word) => said[at]?.includes(word)));
  const gist = inWords(correction && !author ? instructionFor(correction) : advice);
  const statements = [gist, ...(correction ? contrastsOf(correction) : [])].filter((each) => each.trim() !== "");
  const same = [
    lines.findIndex((line, at) => ours.has(at) && isOurs(line, at)),
    ...statements.map((statement) => lineThatSays(statement, theirs)),
  ].find((at) => at >= 0);
  if (same !== undefined) return { at: same, isSure: true };
  const similar = words ? theirs.findIndex((line) => words.every((word) => line.includes(word))) : -1;
  return similar >= 0 ? { at: similar, isSure: false } : null;
}

/** The ways to say "`python3`, not `python`". */
function contrastsOf({ change }: Correction): string[] {
  if (change.kind !== "prefix") return [];
  return CONTRASTS.map((contrast) => inWords([...change.to, contrast, ...change.from].join(" ")));
}

/** The index of the line where a statement starts, however it is wrapped, or -1. */
function lineThatSays(statement: string, lines: readonly string[]): number {
  const parts = lines.map((line) => line.trimEnd());
  let offset = `${parts.join("")} `.indexOf(statement);
  if (offset < 0) return -1;
  return parts.findIndex((part) => {
    offset -= part.length;
    return offset < 0;
  });
}

/** Without case, markup or punctuation, and with a space at each end, so that a search finds whole words. */
export function inWords(text: string): string {
  return ` ${(text.toLowerCase().match(/-{0,2}[\p{L}\p{N}]+(?:[-_.:/=][\p{L}\p{N}]+)*/gu) ?? []).join(" ")} `;
}
