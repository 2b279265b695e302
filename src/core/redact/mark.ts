/** What stands in a text where a secret was. */
export const REDACTED = "[REDACTED]";

/** A plain word, since the mark's brackets would make a pattern in a shell, and no valid URL. As long, so that offsets hold. */
const STAND_IN = "x".repeat(REDACTED.length);

/** A redacted command as it can be run. The sandbox has no network, so the real secret would seldom open anything. */
export function withStandIns(command: string): string {
  return command.replaceAll(REDACTED, STAND_IN);
}
