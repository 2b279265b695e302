import type { Scope } from "../../core/model/fix.js";
import type { Edit } from "../../core/text-edit/editor.js";
import { homePath } from "./layout.js";

/** Format 1 also held advice that was waiting for a person, so the hook gives none from it. */
export const ADVICE_FORMAT = 2;

/** What the hook may tell one client, so that it never has to open the store. It exists only if the user opted in. */
export interface AdviceFile {
  readonly format: number;
  /** The first that fits is given. */
  readonly answers: readonly Answer[];
}

export interface Answer {
  readonly scope: Scope;
  readonly advice: string;
  /** Where the advice stands as a note, which a person may reword at any time. */
  readonly note?: Pick<Edit, "path" | "lines">;
  /** The id of the signature that it answers. */
  readonly signature: string;
  /** An output without all of these words is not worth labelling. */
  readonly clues: readonly string[];
  /** The running field trials of its cluster. */
  readonly trials: readonly string[];
}

export function advicePath(home: string, client: string): string {
  return homePath(home, "advice", `${client}.json`);
}

/** A text's words, to compare with `clues`. The pattern is ASCII, since one for all of Unicode is slow to compile. */
export function wordsIn(text: string): Set<string> {
  return new Set(text.toLowerCase().match(/[a-z]\w+/g));
}
