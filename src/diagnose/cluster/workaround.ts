import { basename } from "pathe";
import { isOccurrence, type Occurrence, type PlacedCall, type Workaround } from "../../core/model/cluster.js";
import { commonPrefix, distinct, groupBy } from "../../core/model/collections.js";
import type { Change, Correction } from "../../core/model/correction.js";
import type { Observation } from "../../core/model/observation.js";
import { isMissingProgram } from "../../core/model/signature.js";
import { clipEnd, isPlainWord } from "../../core/model/text.js";
import { correctCommandLine, flagsOf, placeInProject } from "../../core/shell/correct.js";
import type { Invocation } from "../../core/shell/invocation.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { jobOf } from "../../core/shell/programs.js";

/** One session's habit is not agreement, and neither is a narrow majority. */
const MIN_AGREEING_SESSIONS = 2;
const MIN_AGREEING_SHARE = 2 / 3;

/** What worked instead, and the correction that follows from it if the recoveries agree. */
export function findWorkaround(members: readonly Observation[]): Workaround | null {
  // A recovery that a guard dictated says nothing new.
  const recovered = members.filter(isOccurrence).filter(({ recovery, stopped }) => recovery !== null && !stopped);
  const recoveredSessions = sessionsIn(recovered);
  const byChange = groupBy(recovered.filter(changeOf), (occurrence) => JSON.stringify(changeOf(occurrence)));
  const [commonest] = [...byChange.values()].sort((a, b) => sessionsIn(b) - sessionsIn(a));

  if (commonest && sessionsIn(commonest) * 3 >= recoveredSessions) {
    const correction = generalise(changeOf(commonest[0]) as Change, commonest);
    const sessions = sessionsIn(commonest);
    // In a repository of several packages, each directory is right for its own.
    const destinations = distinct(
      recovered.map(changeOf).flatMap((change) => (change?.kind === "directory" ? change.to : [])),
    );
    const agrees =
      destinations.length <= 1 &&
      sessions >= MIN_AGREEING_SESSIONS &&
      sessions >= recoveredSessions * MIN_AGREEING_SHARE;
    if (correction) {
      return {
        summary: describeCorrection(correction),
        correction: agrees ? markedIfPartial(correction, commonest) : null,
        sessions,
        recoveredSessions,
      };
    }
  }
  const [similar] = [...groupBy(recovered, describeRecovery)].sort(([, a], [, b]) => sessionsIn(b) - sessionsIn(a));
  return similar
    ? { summary: similar[0], correction: null, sessions: sessionsIn(similar[1]), recoveredSessions }
    : null;
}

export function sessionsIn(members: readonly Pick<PlacedCall, "agent" | "session">[]): number {
  return distinct(members.map(sessionKeyOf)).length;
}

export function sessionKeyOf({ agent, session }: Pick<PlacedCall, "agent" | "session">): string {
  return `${agent} ${session}`;
}

function changeOf({ recovery }: Occurrence): Change | null {
  return recovery?.change ?? null;
}

/**
 * Decides which commands the change speaks of. Where the error blames a word, that is every command up to and with the
 * word. Otherwise it is the job, as far as the failed commands share it.
 */
function generalise(change: Change, agreeing: readonly [Occurrence, ...Occurrence[]]): Correction | null {
  const culprits = agreeing.flatMap((occurrence) => culpritOf(occurrence) ?? []);
  if (!culprits[0]) return null;
  const shared = culprits.reduce(
    (words, { invocation }) => commonPrefix(words, invocation.words),
    [...culprits[0].invocation.words],
  );
  const firstOdd = shared.findIndex((word) => !isPlainWord(word));
  const plain = firstOdd < 0 ? shared : shared.slice(0, firstOdd);
  if (plain.length === 0) return null;

  const { signature } = agreeing[0].failure.diagnosis;
  const lengthThrough = (word: string | null | undefined): number =>
    plain.findIndex((each) => each === word || basename(each) === word) + 1;
  const job = plain.slice(0, lengthThrough(jobOf(culprits[0].invocation).split(" ").at(-1)) || 1);
  const blamed = isMissingProgram(signature, plain[0])
    ? plain.slice(0, 1)
    : plain.slice(0, lengthThrough(signature.subject));
  const command = blamed.length > 0 ? blamed : job;
  const [place, ...otherPlaces] = distinct(culprits.map((culprit) => culprit.place));
  const where = place && otherPlaces.length === 0 ? { place } : {};
  const despite = distinct(culprits.flatMap(({ invocation }) => flagsOf(invocation)))
    .filter(isPlainWord)
    .sort();

  switch (change.kind) {
    case "unwrap":
      return { command: [change.wrapper], change };
    case "prefix": {
      // `pnpm lint` → `npm run lint` holds for `lint`, and says nothing of `pnpm install`.
      const words = change.to.at(-1) === "run" ? job : command;
      return { command: words.length > change.from.length ? words : change.from, change };
    }
    case "flags":
      return change.drop.length > 0 ? { command: job, change } : { command, change, despite, ...where };
    case "directory":
      return { command, change, despite };
    case "quote":
      return { command: plain.slice(0, 1), change };
    default:
      return { command, change, ...where };
  }
}

function markedIfPartial(correction: Correction, agreeing: readonly Occurrence[]): Correction {
  // Agents spell one line in several ways, and reach a folder in several more.
  const spelling = (line: string, { directory }: Occurrence): string =>
    (correction.change.kind === "directory" ? line.replace(/\bcd \S+ *(?:&&|;)|^\(|\)$/g, "") : line)
      .replace(`cd ${directory} && `, "")
      .replace(/["'\\]|(?<![\w.])\.\/|2>&1/g, "")
      .replace(/\s+/g, " ")
      .trim();
  const isWhole = (each: Occurrence): boolean =>
    spelling(correctCommandLine(correction, parseCommandLine(each.input ?? ""), each), each) ===
    spelling(each.recoveredBy?.input ?? "", each);
  return agreeing.some(isWhole) ? correction : { ...correction, partial: true };
}

function culpritOf(occurrence: Occurrence): { invocation: Invocation; place: string | null } | null {
  const invocation = parseCommandLine(occurrence.input ?? "").invocations.find(
    ({ offset }) => offset === occurrence.failure.culprit,
  );
  return invocation ? { invocation, place: placeInProject(invocation, occurrence) } : null;
}

/** Completes the sentence "Run …". */
export function describeCorrection({ command, change }: Correction): string {
  const form = (words: readonly string[]): string => `\`${words.join(" ")} …\``;
  const code = (words: readonly string[]): string => `\`${words.join(" ")}\``;
  const place = (folder: string): string => (folder === "." ? "the project's root" : `\`${folder}/\``);
  switch (change.kind) {
    case "prefix":
      return `${form([...change.to, ...command.slice(change.from.length)])} instead of ${form(command)}`;
    case "unwrap":
      return `the command without \`${change.wrapper}\``;
    case "flags":
      if (change.add.length === 0) return `${form(command)} without ${code(change.drop)}`;
      return `${form(command)} with ${code(change.add)}${change.drop.length > 0 ? ` instead of ${code(change.drop)}` : ""}`;
    case "variables":
      return `${form(command)} with ${code(change.assignments)} set`;
    case "source":
      return `${form(command)} after ${code(["source", change.script])}, in the same command`;
    case "directory":
      return `${form(command)} from ${place(change.to)}, not from ${place(change.from)}`;
    case "quote":
      return `${form(command)} with its file patterns in quotes`;
  }
}

function describeRecovery({ kind, input, recovery, recoveredBy }: Occurrence): string {
  const quoted = (command: string): string => `\`${clipEnd(command.replace(/(?:\\\n|\s)+/g, " ").trim(), 80)}\``;
  const isSame = recoveredBy?.input === input;
  const step = recovery?.after;
  if (step?.kind === "read") return "reading the file, then editing it again";
  if (kind === "edit" || kind === "read")
    return isSame ? `another ${kind} of the same file` : "the same file name in another folder";
  if (kind !== "shell") return isSame ? "the same call, tried again" : "the same tool, with other input";
  const command = isSame ? "the same command" : quoted(recoveredBy?.input ?? "");
  if (!step) return isSame ? `${command}, tried again` : command;
  return `${step.kind === "shell" ? quoted(step.input ?? "") : "an edit"}, then ${command}`;
}
