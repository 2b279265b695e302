/** What passes between the atlas, its HTTP server and the live page. */

export const ACTIONS = ["approve", "reject", "measure", "undo"] as const;

export type Action = (typeof ACTIONS)[number];

/** What came of an action, in words for the person who asked. */
export interface ActionResult {
  readonly ok: boolean;
  readonly message: string;
}

export interface LiveAtlas {
  /** Holds nothing from the store. */
  readonly page: { readonly html: string; readonly policy: string };
  /** Changes when the store does. */
  revision(): string;
  /** `AtlasData`, as JSON. */
  data(): string;
  act(action: Action, fix: string, reason: string): Promise<ActionResult>;
}

export interface AtlasServer {
  /** Holds this run's token. Whoever has it can read the atlas and decide on fixes. */
  readonly url: string;
  readonly port: number;
  /** Lets what is under way finish. */
  close(): Promise<void>;
}
