export type Label = "pass" | "fail" | "unknown";

/** How far a label can be trusted. `gold` comes from outside the transcript, and relabelling never replaces it. */
export type Tier = "gold" | "strong" | "weak" | "unknown";

export interface Outcome {
  readonly label: Label;
  readonly tier: Tier;
  readonly method: string;
  readonly evidence: readonly { readonly call: string | null; readonly why: string }[];
}

/** Where gold comes from. If they disagree, the earliest in this list wins. */
export const GOLD_SOURCES = ["person", "verifier", "pull_request", "import"] as const;
export type GoldSource = (typeof GOLD_SOURCES)[number];

/** A gold label's method starts with its source. Flywheel 0.1's have names of their own. */
export function goldSourceOf(method: string): GoldSource {
  return GOLD_SOURCES.find((source) => `${method}.`.startsWith(`${source}.`)) ?? "import";
}

export function goldOutcome(passed: boolean, method: GoldSource | `${GoldSource}.${string}`, why: string): Outcome {
  return { label: passed ? "pass" : "fail", tier: "gold", method, evidence: [{ call: null, why }] };
}

/** Where a git checkout stood. A detached head has no branch, and a new repository no commit. */
export interface Checkout {
  readonly commit: string | null;
  readonly branch: string | null;
}

export interface StartingCheckout extends Checkout {
  /** Whether tracked files differed from the commit. Null if git took too long to say. */
  readonly dirty: boolean | null;
  /** As `host/owner/name`. */
  readonly remotes: readonly string[];
}

/** What our hook recorded while an episode ran. */
export interface Capture {
  /** When the prompt was given. Null outside a repository. */
  readonly start: StartingCheckout | null;
  /** When the agent stopped. Also null if it never did. */
  readonly end: Checkout | null;
  /** The commands that the client reported as failed, by its own ids. */
  readonly failures: readonly { readonly call: string; readonly exitCode: number | null }[];
}

/** One prompt and the calls that answered it. */
export interface Episode {
  readonly id: string;
  readonly agent: string;
  /** A subagent's episodes carry its parent's session. */
  readonly session: string;
  /** The subagent, or null for the main conversation. */
  readonly subagent: string | null;
  /** The episode before it in the same thread. */
  readonly previous: string | null;
  /** The repository that the thread started in, else its starting directory. */
  readonly project: string | null;
  readonly branch: string | null;
  readonly prompt: string;
  readonly startedAt: number;
  readonly interrupted: boolean;
  /** The `heldSince` of its thread, while it is on its way into the store. */
  readonly heldSince?: number | null;
}

export type LabelledEpisode = Episode & Outcome;

export interface Tokens {
  /** Input that was not read from the cache. */
  readonly input: number;
  readonly cached: number;
  readonly output: number;
}

/** One reply from the model, which may hold several calls. */
export interface Reply {
  readonly id: string;
  readonly agent: string;
  readonly episode: string;
  readonly model: string | null;
  /** Input that was not read from the cache. */
  readonly inputTokens: number;
  readonly cachedTokens: number;
  /** With those spent on reasoning. */
  readonly outputTokens: number;
}
