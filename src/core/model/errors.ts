/** Stable names for what went wrong, for programs that react to an error. */
export type ErrorCode =
  | "bad_input"
  | "not_found"
  | "no_fix_known"
  | "blocked"
  | "needs_approval"
  | "conflict"
  | "store_unusable"
  | "unavailable"
  | "writer_failed"
  | "writer_timed_out"
  | "writer_rate_limited"
  | "writer_refused"
  | "bad_reply";

/** A problem that the user can do something about: `message` names the cause and `remedy` the way out. */
export class FlywheelError extends Error {
  override readonly name = "FlywheelError";

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly remedy: string,
    options?: { cause?: unknown },
  ) {
    super(message, options);
  }
}

export function conflict(message: string, remedy: string): FlywheelError {
  return new FlywheelError("conflict", message, remedy);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The code of an error from the operating system or SQLite, such as `ENOENT`. */
export function systemCodeOf(error: unknown): string | undefined {
  if (error instanceof FlywheelError || !(error instanceof Error)) return undefined;
  return "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** The codes for a path that is not there, or that this user may not read. */
export const UNREADABLE = ["ENOENT", "ENOTDIR", "EACCES", "EPERM"];

export function isMissingFile(error: unknown): boolean {
  const code = systemCodeOf(error);
  return code === "ENOENT" || code === "ENOTDIR";
}

/** Gives the fallback if `attempt` fails with one of these system codes. Any other error is thrown on. */
export function fallBackOn<Result>(codes: readonly string[], fallback: Result, attempt: () => Result): Result {
  try {
    return attempt();
  } catch (error) {
    if (codes.includes(systemCodeOf(error) ?? "")) return fallback;
    throw error;
  }
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function requirePositive(options: Readonly<Record<string, number | undefined>>): void {
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined || (value > 0 && value <= LONGEST_TIMER_MS)) continue;
    throw new FlywheelError(
      "bad_input",
      `${name} is ${value}.`,
      `Give a number above 0 and up to ${LONGEST_TIMER_MS}.`,
    );
  }
}
