const HEADING = /^(?:New Terminal Output|Current Terminal Screen):\n/m;
const CONFIRMATION = /\n+Are you sure you want to mark the task as complete\?.*$/s;
const SHELL_PROMPT = /^(?:\([^)\n]+\) )?[\w.-]+@[\w.-]+:[^\n#$]*[#$](?: |$)/m;
/** A longer command may be wrapped on the screen. */
const ECHO_LENGTH = 30;

/**
 * Terminus types a batch of commands and records one screen for them all. This gives each its share, or null if it
 * is not on the screen. There are no exit codes.
 */
export function splitScreen(observation: string, commands: readonly string[]): (string | null)[] {
  const screen = observation.split(HEADING).at(-1)?.replace(CONFIRMATION, "") ?? "";
  const [top = "", ...exchanges] = screen.split(SHELL_PROMPT);
  const outputs = commands.map((command): string | null => {
    const lines = command.split("\n");
    const echo = lines[0]?.slice(0, ECHO_LENGTH) ?? "";
    const index = exchanges.findIndex((exchange) => exchange.startsWith(echo));
    const exchange = exchanges.splice(0, index + 1).at(-1);
    return exchange?.split("\n").slice(lines.length).join("\n") ?? null;
  });
  // Text above the first prompt is the end of the command that has just scrolled away.
  const firstShown = outputs.findIndex((output) => output !== null);
  const scrolled = (firstShown < 0 ? outputs.length : firstShown) - 1;
  return scrolled < 0 ? outputs : outputs.with(scrolled, top);
}

export function isScreen(observation: string): boolean {
  return HEADING.test(observation);
}
