/** A command that a rule in prose speaks of. */
export interface NamedCommand {
  /** Up to its first placeholder. */
  readonly command: string;
  /** The rule tells the agent not to run it. */
  readonly isWarning: boolean;
}

const FENCE = /^\s*(?:`{3,}|~{3,})\s*([\w-]*)/;
const SHELLS = new Set(["", "sh", "bash", "zsh", "shell", "console"]);
const PLACEHOLDER = /…|\s\.{3}(?!\w)|<\w[\w -]{0,60}>|\s\[[\w.-]/;
/** Up to three words may lie between, as in "do not ever run plain". Punctuation ends its reach. */
const WARNING = /(?:\b(?:not|never|no|avoid|instead of|rather than|over)|n['’]t)[*_]* (?:[\w*'’-]+ ){0,3}[*_]*$/i;
const WARNING_REACH = 80;

/** Those in code spans, and on the lines of shell blocks. */
export function commandsNamedIn(markdown: string): NamedCommand[] {
  const named: NamedCommand[] = [];
  const prose: string[] = [];
  let language: string | null = null;
  for (const line of markdown.split("\n")) {
    const fence = FENCE.exec(line);
    if (fence) language = language === null ? (fence[1] as string).toLowerCase() : null;
    else if (language === null) prose.push(line.trim());
    else if (SHELLS.has(language)) named.push({ command: line, isWarning: false });
  }
  const text = prose.join(" ");
  const spans = [...text.matchAll(/`([^`]+)`/g)].map(({ 1: command = "", index }) => ({
    command,
    isWarning: isWarnedOfAt(text, index),
  }));
  return [...spans, ...named]
    .map(({ command, isWarning }) => ({ command: bare(command), isWarning }))
    .filter(({ command }) => command !== "");
}

/** Whether the words just before this place in a text warn of what stands there. */
export function isWarnedOfAt(text: string, index: number): boolean {
  return WARNING.test(text.slice(Math.max(index - WARNING_REACH, 0), index));
}

function bare(command: string): string {
  return (command.split(PLACEHOLDER, 1)[0] as string).trim().replace(/^\$ /, "");
}
