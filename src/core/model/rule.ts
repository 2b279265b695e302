import type { FailureClass, Nature } from "./signature.js";

/** One way in which calls fail. Rules that share a `cause` feed the same clusters. */
export interface Rule {
  readonly cause: string;
  readonly class: FailureClass;
  readonly nature: Nature;
  /**
   * Any one of these in the output is a match. Named groups say what the message is about:
   * `program` is who complained or was not found, `subject` goes into the signature, and `word` is an argument that
   * points at the failed command without splitting the cluster. `message` is the line to quote, if not the first.
   */
  readonly patterns: readonly RegExp[];
  /** In plain words. `{program}` and `{subject}` are filled in from the signature. */
  readonly title: string;
  /** One cluster for each program (`git`), or for each job (`git push`). Without it, programs share a cluster. */
  readonly per?: "program" | "job";
  /** Gives `subject` one spelling, where programs quote it in several. */
  readonly spell?: (subject: string) => string;
  /** The rule holds only for a command whose words, joined by spaces, match this. */
  readonly command?: RegExp;
  /** The message is so distinctive that it counts even behind a pipe and without naming the command. */
  readonly unmistakable?: boolean;
  /** Stock advice, for a well-known error. */
  readonly advice?: string;
}

/** A rule without its wording, which each client or program has its own of. */
export type Cause = Omit<Rule, "patterns">;

/** The rules that hold for every client, by the weight that a match carries. */
export interface Rulebook {
  readonly mistakes: readonly Rule[];
  readonly reports: readonly Rule[];
  readonly lastResorts: readonly Rule[];
}
