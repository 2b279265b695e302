export const WARNING_NAME = "FlywheelWarning";

const given = new Set<string>();

/** Tells the user, once per process, of a problem that does not stop the work. It is one of Node's `warning` events. */
export function warn(message: string): void {
  if (!given.has(message)) process.emitWarning(message, WARNING_NAME);
  given.add(message);
}
