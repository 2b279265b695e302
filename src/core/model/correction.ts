import { basename } from "pathe";
import { type FailureClass, isMissingProgram, type Signature } from "./signature.js";

/** How a command that worked differs from the one that failed. */
export type Change =
  /** Other leading words: `python` → `python3`, `pytest` → `uv run pytest`, a wrapper dropped. */
  | { readonly kind: "prefix"; readonly from: readonly string[]; readonly to: readonly string[] }
  /** A wrapper dropped together with its own arguments: `timeout 30 make` → `make`. */
  | { readonly kind: "unwrap"; readonly wrapper: string }
  /** `add` takes the place of `drop`. With nothing to drop, it goes in after `after` words, or at the end. */
  | {
      readonly kind: "flags";
      readonly drop: readonly string[];
      readonly add: readonly string[];
      readonly after: number | "end";
    }
  | { readonly kind: "variables"; readonly assignments: readonly string[] }
  /** A script sourced first, such as `.venv/bin/activate`. */
  | { readonly kind: "source"; readonly script: string }
  /** Both directories are relative to the project. */
  | { readonly kind: "directory"; readonly from: string; readonly to: string }
  /** The patterns that the program matches itself are put in quotes: `find . -name '*.ts'`. */
  | { readonly kind: "quote" };

/** A rule over parsed commands: which are wrong, and how to put them right. It is data, never code. */
export interface Correction {
  /** The leading words of the commands that it speaks of. */
  readonly command: readonly string[];
  readonly change: Change;
  /** Where in the project it was seen, for a change that may not hold elsewhere, such as `make -C build`. */
  readonly place?: string;
  /** For a change that only adds something: the flags that the failed commands had, which are no substitute for it. */
  readonly despite?: readonly string[];
  /** Every recovery changed something else too, so none shows that this change alone is what was wanted. */
  readonly partial?: true;
}

/** A correction as a guard enforces it: narrowed to the commands that are known to fail. */
export interface GuardRule extends Correction {
  /** Where the error blames none of the rule's words: the jobs that were seen to fail. */
  readonly jobs?: readonly string[];
  /** Where the failure depends on the folder: those in which it was seen. */
  readonly places?: readonly string[];
  /** What was missing: the program, its permission to run, or the file that is the last word. The hook looks again before it stops a call. */
  readonly lacks?: "program" | "permission" | "file";
}

/** Whether the error itself points at what the change changes. If not, the change may have been a coincidence. */
export function errorExplains(change: Change, signature: Signature, failureClass: FailureClass): boolean {
  const { cause, subject } = signature;
  const isBlamed = (word: string): boolean =>
    word === subject || basename(word) === subject || nameOf(word) === subject;
  switch (change.kind) {
    case "prefix":
      return isMissingProgram(signature, change.from[0]) || change.from.some(isBlamed);
    case "unwrap":
      return isMissingProgram(signature, change.wrapper);
    case "flags":
      return change.drop.some(isBlamed);
    case "source":
      return failureClass === "command_not_found" || failureClass === "module_not_found";
    case "directory":
      return failureClass === "file_not_found" || cause === "unknown-script";
    case "variables":
      return failureClass === "module_not_found" && change.assignments.every((each) => /^\w+PATH=/.test(each));
    case "quote":
      return cause === "zsh-unmatched-glob";
  }
}

/** A flag or an assignment without its value. */
export function nameOf(word: string): string {
  return word.split("=", 1)[0] as string;
}

/** The words that a change brings in, or for one that only takes away, those that it drops. */
export function wordsChangedBy(change: Change): readonly string[] {
  switch (change.kind) {
    case "prefix":
      return change.to;
    case "unwrap":
      return [change.wrapper];
    case "flags":
      return change.add.length > 0 ? change.add : change.drop;
    case "variables":
      return change.assignments;
    case "source":
      return [change.script];
    case "directory":
      return change.to === "." ? [] : [change.to];
    case "quote":
      return [];
  }
}

/** What a note or a guard tells the agent to do, as a sentence without its full stop. */
export function instructionFor({ command, change }: Correction): string {
  const code = (words: readonly string[]): string => `\`${words.join(" ")}\``;
  const place = (folder: string): string => (folder === "." ? "the project's root" : `\`${folder}/\``);
  switch (change.kind) {
    case "prefix":
      return `Use ${code([...change.to, ...command.slice(change.from.length)])}, not ${code(command)}`;
    case "unwrap":
      return `Do not use ${code([change.wrapper])} to run a command`;
    case "flags":
      if (change.add.length === 0) return `Run ${code(command)} without ${code(change.drop)}`;
      return `Run ${code(command)} with ${code(change.add)}${change.drop.length > 0 ? `, not ${code(change.drop)}` : ""}`;
    case "variables":
      return `Set ${code(change.assignments)} when you run ${code(command)}`;
    case "source":
      return `Run ${code(["source", change.script])} before ${code(command)}, in the same command`;
    case "directory":
      return `Run ${code(command)} from ${place(change.to)}, not from ${place(change.from)}`;
    case "quote":
      return `Quote the file patterns that you give to ${code(command)}`;
  }
}
