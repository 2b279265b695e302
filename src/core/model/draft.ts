/** What a writer or a person supplies. It has no place for a test or a criterion. */
export type Draft =
  /** `command` is the newest witness in its advised form, if there is one. */
  | { readonly kind: "note"; readonly advice: string; readonly command?: string }
  /** The rule is derived from how `command` differs from the witness, as data. */
  | { readonly kind: "guard"; readonly advice: string; readonly command: string }
  | { readonly kind: "skill"; readonly name: string; readonly description: string; readonly body: string }
  /** `path` is relative to the project. An empty `find` creates the file. */
  | {
      readonly kind: "environment";
      readonly advice: string;
      readonly path: string;
      readonly find: string;
      readonly replace: string;
    }
  | { readonly kind: "environment"; readonly advice: string; readonly setup: string };

export interface Author {
  /** `claude`, `codex`, `gemini`, `command`, `echo`, `anthropic`, `openai` or `person`. */
  readonly writer: string;
  readonly model: string | null;
  /** The hash of the brief that it answered. */
  readonly brief: string | null;
}
