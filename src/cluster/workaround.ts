import type { Occurrence, Workaround } from "../model/cluster.js";
import { commonPrefix, distinct, groupBy } from "../model/collections.js";
import type { Change, Correction } from "../model/correction.js";
import { clipEnd, isPlainWord } from "../model/text.js";
import { parseCommandLine } from "../shell/parse.js";
import { isSubcommand } from "../shell/programs.js";

/** One session's habit is not agreement, and neither is a narrow majority. */
const MIN_AGREEING_SESSIONS = 2;
const MIN_AGREEING_SHARE = 2 / 3;
const MAX_PATTERN_WORDS = 4;

/** What worked instead, and the correction that follows from it if the recoveries agree. */
export function findWorkaround(occurrences: readonly Occurrence[]): Workaround | null {
  // A recovery that a guard dictated says nothing new.
  const recovered = occurrences.filter(({ recovery, failure }) => recovery !== null && !failure.stopped);
  const recoveredSessions = sessionsIn(recovered);
  const byChange = groupBy(recovered.filter(changeOf), (occurrence) => JSON.stringify(changeOf(occurrence)));
  const [commonest] = [...byChange.values()].sort((a, b) => sessionsIn(b) - sessionsIn(a));

  if (commonest && sessionsIn(commonest) * 3 >= recoveredSessions) {
    const correction = generalise(changeOf(commonest[0]) as Change, commonest);
    const sessions = sessionsIn(commonest);
    const agrees = sessions >= MIN_AGREEING_SESSIONS && sessions >= recoveredSessions * MIN_AGREEING_SHARE;
    if (correction) {
      return {
        summary: describeCorrection(correction),
        correction: agrees ? correction : null,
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

export function sessionsIn(occurrences: readonly Occurrence[]): number {
  return distinct(occurrences.map(({ agent, session }) => `${agent} ${session}`)).length;
}

function changeOf({ recovery }: Occurrence): Change | null {
  return recovery?.change ?? null;
}

/**
 * Decides which commands the change speaks of. Where the error blames a word, that is every command up to and with the
 * word. Otherwise it is no more than the failed commands have in common.
 */
function generalise(change: Change, agreeing: readonly [Occurrence, ...Occurrence[]]): Correction | null {
  const shared = agreeing.map(culpritWords).reduce(commonPrefix);
  const firstOdd = shared.findIndex((word) => !isPlainWord(word));
  const words = shared.slice(0, Math.min(firstOdd < 0 ? shared.length : firstOdd, MAX_PATTERN_WORDS));
  if (words.length === 0) return null;

  const { cause, subject } = agreeing[0].failure.diagnosis.signature;
  const blamed = cause === "command-not-found" ? 1 : words.indexOf(subject ?? "") + 1;
  if (change.kind === "unwrap") return { command: [change.wrapper], change };
  if (change.kind === "prefix") {
    // `pnpm lint` → `npm run lint` holds for `lint`, and says nothing of `pnpm install`.
    const length = (change.to.length > 1 && change.to.at(-1) === "run" ? 0 : blamed) || words.length;
    return { command: length > change.from.length ? words.slice(0, length) : change.from, change };
  }
  if (change.kind === "flags" && change.drop.length > 0) {
    const firstOperand = words.findIndex((word, index) => index > 0 && !isSubcommand(word));
    return { command: firstOperand < 0 ? words : words.slice(0, firstOperand), change };
  }
  return { command: change.kind === "source" && blamed === 1 ? words.slice(0, 1) : words, change };
}

function culpritWords({ input, failure }: Occurrence): string[] {
  return [...(parseCommandLine(input ?? "").invocations.find(({ offset }) => offset === failure.culprit)?.words ?? [])];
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
  }
}

function describeRecovery({ kind, input, recovery, recoveredBy }: Occurrence): string {
  if (recovery?.reread) return "reading the file, then editing it again";
  const isSame = recoveredBy?.input === input;
  if (kind === "edit" || kind === "read")
    return isSame ? `another ${kind} of the same file` : "the same file name in another folder";
  if (isSame || !recoveredBy?.input) return "the same call, tried again";
  return `\`${clipEnd(recoveredBy.input.replace(/\s+/g, " "), 80)}\``;
}
