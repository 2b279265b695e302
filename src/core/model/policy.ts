/** What the user may set about the gate. Nothing here can open a protected path or lift the need for approval. */
export interface Policy {
  /** The most lines that one fix may add or replace. */
  readonly maxLines: number;
  /** The most tokens that all our notes in one file may take. */
  readonly noteTokens: number;
  /** A failure seen in fewer sessions needs approval: it could be one bad afternoon. */
  readonly minSessions: number;
  /** Globs of further paths that no fix may write. */
  readonly protect: readonly string[];
  /** No fix lands without a person. */
  readonly alwaysAsk: boolean;
}

export const DEFAULT_POLICY: Policy = { maxLines: 20, noteTokens: 1000, minSessions: 3, protect: [], alwaysAsk: false };
