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
  /** Both directories are relative to the project. */
  | { readonly kind: "directory"; readonly from: string; readonly to: string };

/** A rule over parsed commands: which are wrong, and how to put them right. It is data, and all that a guard runs. */
export interface Correction {
  /** The leading words of the commands that it speaks of. */
  readonly command: readonly string[];
  readonly change: Change;
}
