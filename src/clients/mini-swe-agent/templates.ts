/** Takes the commands and the task out of the templates that a run's configuration wraps them in. */

/**
 * The commands in a version 1 reply. Only the name of the fence or tag is taken from the run's `action_regex`,
 * because a pattern from a transcript could take for ever to match.
 */
export function commandsIn(reply: string, actionRegex: string | null = null): string[] {
  const [, tag, fence = "bash"] = /^(?:<(\w{1,50})>|```(\w{1,50}))/.exec(actionRegex ?? "") ?? [];
  const block = tag ? `<${tag}>(.*?)</${tag}>` : `\`\`\`${fence}[^\\S\\n]*\\n(.*?)\\n\`\`\``;
  return [...reply.matchAll(new RegExp(block, "gs"))].map(([, command = ""]) => command.trim());
}

/** The task without the standing instructions that `template` put around it. */
export function taskIn(message: string, template: string | null): string {
  const [before = "", after] = (template ?? "").split(/\{\{ *task *\}\}/);
  if (after === undefined || !message.startsWith(before)) return message;
  const fixedText = after.split(/\{[{%#]/)[0]?.trimEnd() ?? "";
  const end = message.lastIndexOf(fixedText);
  return message.slice(before.length, end < before.length ? undefined : end);
}
