import { createHash } from "node:crypto";

const idOf = (...parts) => createHash("sha256").update(parts.join(" ")).digest("hex").slice(0, 20);
const TOKENS = { input: 9300, cached: 9000, output: 60, thoughts: 40, tool: 0, total: 9400 };

const shellReport = ({ output, exit }) =>
  `Output: ${output || "(empty)"}\n${exit ? `Exit Code: ${exit}\n` : ""}Process Group PGID: 7`;

/** A step is a prompt, a command (perhaps with its whole `report`), a `tool` or a whole `message`. */
export function documentOf({ session = "s", start = "2026-03-01T10:00:00Z", steps, header = {} }) {
  const messages = steps.map((step, index) => {
    const after = (seconds) => new Date(Date.parse(start) + (index * 5 + seconds) * 1000).toISOString();
    const common = { id: idOf(session, index), timestamp: after(1) };
    if (step.prompt !== undefined) return { ...common, type: "user", content: [{ text: step.prompt }] };
    if (step.message) return { ...common, ...step.message };
    const [id, name] = [`call_${index}`, step.tool ?? "run_shell_command"];
    const response = {
      [step.error ? "error" : "output"]: step.report ?? (step.tool ? step.output : shellReport(step)),
    };
    const call = {
      id,
      name,
      args: step.input ?? { command: step.command },
      status: step.status ?? (step.error ? "error" : "success"),
      timestamp: after(2),
      result: [{ functionResponse: { id, name, response } }],
    };
    return { ...common, type: "gemini", content: "", model: "sample", tokens: TOKENS, toolCalls: [call] };
  });
  return { sessionId: session, projectHash: "0f".repeat(32), startTime: start, ...header, messages };
}

/** The same session as a change log: each reply is written bare, then with its call scheduled, then whole. */
export function logOf({ messages, ...header }) {
  const versionsOf = ({ toolCalls, ...message }) =>
    toolCalls
      ? [
          message,
          { ...message, toolCalls: toolCalls.map(({ id, name, args }) => ({ id, name, args, status: "scheduled" })) },
          { ...message, toolCalls },
          { id: `${message.id}-r`, timestamp: toolCalls[0].timestamp, type: "user", content: toolCalls[0].result },
        ]
      : [message];
  return [header, ...messages.flatMap((each) => [...versionsOf(each), { $set: { lastUpdated: each.timestamp } }])];
}
