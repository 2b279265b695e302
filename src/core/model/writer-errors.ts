import { safeExcerpt } from "../redact/excerpt.js";
import { FlywheelError } from "./errors.js";

const QUOTED_LENGTH = 400;
const RATE_LIMIT = /\b(?:429|529)\b|rate.?limit|usage limit|hit your \w* ?limit|quota|overloaded|resource.exhausted/i;
const REFUSAL = /\b(?:usage|content) polic(?:y|ies)\b|content_filter|\bwas flagged\b|\bblocked due to\b/i;

/** What a program or a server said, fit to stand in a message. */
export function quoted(said: string): string {
  return safeExcerpt(said, QUOTED_LENGTH).replace(/\s+/g, " ").trim() || "it gave no reason";
}

export function timedOut(writer: string, timeoutMs: number): FlywheelError {
  return new FlywheelError(
    "writer_timed_out",
    `The ${writer} writer gave no reply within ${timeoutMs / 1000} s.`,
    "A client may be waiting out a rate limit. Try again, or allow longer: --timeout for propose, --llm-timeout for loop.",
  );
}

export function rateLimited(writer: string, said: string): FlywheelError {
  const message = `The ${writer} writer is rate-limited or overloaded: ${quoted(said)}`;
  return new FlywheelError("writer_rate_limited", message, "Try again later, or choose another writer with --llm.");
}

export function refused(writer: string, said: string): FlywheelError {
  return new FlywheelError(
    "writer_refused",
    `The ${writer} writer's model refused to answer: ${quoted(said)}`,
    "Read what it was sent with `flywheel propose --cluster ID --brief`, or choose another model.",
  );
}

export function failed(writer: string, said: string, remedy: string): FlywheelError {
  return new FlywheelError("writer_failed", `The ${writer} writer failed: ${quoted(said)}`, remedy);
}

/** A client tells of a rate limit, and most of a refusal, only in words. */
export function clientFailed(writer: string, said: string): FlywheelError {
  if (RATE_LIMIT.test(said)) return rateLimited(writer, said);
  if (REFUSAL.test(said)) return refused(writer, said);
  return failed(writer, said, `Run \`${writer}\` yourself, and check that it is up to date and signed in.`);
}
