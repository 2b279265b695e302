import { createHash } from "node:crypto";

const idOf = (...parts) => createHash("sha256").update(parts.join(" ")).digest("hex").slice(0, 20);
const USAGE = { input: 200, cacheWrite: 100, cacheRead: 9000, output: 100 };
const text = (words) => [{ type: "text", text: words }];

/** A step is a prompt, a command, a `tool`, a whole `message` or a whole `entry`. */
export function sessionOf({ session = "s", cwd = "/work/app", start = "2026-03-01T10:00:00Z", steps, version = 3 }) {
  const messagesOf = (step, index) => {
    if (step.prompt !== undefined) return [{ role: "user", content: text(step.prompt) }];
    if (step.message) return [step.message];
    const [id, name] = [step.id ?? `toolu_${idOf(session, index)}`, step.tool ?? "bash"];
    const call = { type: "toolCall", id, name, arguments: step.input ?? { command: step.command } };
    const reply = {
      role: "assistant",
      content: [call],
      model: "sample",
      usage: USAGE,
      stopReason: step.stop ?? "toolUse",
    };
    const output = step.exit ? `${step.output || "(no output)"}\n\nCommand exited with code ${step.exit}` : step.output;
    const isError = Boolean(step.exit || step.error);
    const result = {
      role: "toolResult",
      toolCallId: id,
      toolName: name,
      content: text(output),
      isError,
      ...step.result,
    };
    return step.stop ? [reply] : [reply, result];
  };
  const entries = steps
    .flatMap((step, index) => step.entry ?? messagesOf(step, index).map((message) => ({ type: "message", message })))
    .map((entry, index) => {
      const now = Date.parse(start) + (index + 1) * 1000;
      const message = entry.message && { ...entry.message, timestamp: now };
      return { ...entry, timestamp: new Date(now).toISOString(), message };
    });
  const header = { type: "session", id: session, timestamp: start, cwd };
  if (version === 1) return [{ ...header, provider: "sample", thinkingLevel: "off" }, ...entries];
  return withEntryIds([header, ...entries], version);
}

/** As pi writes a session from version 2 on, and as it migrates an earlier one. */
export function withEntryIds([header, ...entries], version = 3) {
  const id = (index) => (index < 0 ? null : idOf(header.id, "entry", index).slice(0, 8));
  return [
    { ...header, version },
    ...entries.map((entry, index) => ({ ...entry, id: id(index), parentId: id(index - 1) })),
  ];
}
