import { createHash } from "node:crypto";

const idOf = (...parts) => createHash("sha256").update(parts.join(" ")).digest("hex").slice(0, 20);

export const event = (type, data = {}, envelope = {}) => ({ event: { type, data, ...envelope } });

/** The totals of so many replies. */
export function shutdown(replies) {
  const usage = { inputTokens: 9300 * replies, cacheReadTokens: 9000 * replies, outputTokens: 100 * replies };
  return event("session.shutdown", { modelMetrics: { sample: { usage } } });
}

/**
 * A step is a prompt, a whole `event`, a command or a `tool`. A call may have events `meanwhile`, its own
 * `completion`, or null for none, and the `envelope` or the `data` that mark a subagent's events.
 */
export function eventsOf({ session = "s", cwd = "/work/app", start = "2026-03-01T10:00:00Z", steps }) {
  const expand = (step, index) => {
    if (step.event) return step.event;
    if (step.prompt !== undefined)
      return { type: "user.message", data: { content: step.prompt, transformedContent: `<now/> ${step.prompt}` } };
    const [toolCallId, toolName] = [step.id ?? `call_${index}`, step.tool ?? "bash"];
    const args = step.input ?? { command: step.command };
    const content = step.tool
      ? step.output
      : `${step.output}\n<shellId: ${index} completed with exit code ${step.exit}>`;
    const outcome = step.error
      ? { success: false, error: { code: step.code ?? "failure", message: step.output } }
      : { success: true, result: { content } };
    return [
      event("assistant.turn_start"),
      event("assistant.message", {
        outputTokens: 100,
        toolRequests: [{ toolCallId, name: toolName, arguments: args }],
      }),
      event("tool.execution_start", { toolCallId, toolName, arguments: args }),
      ...(step.meanwhile ?? []),
      ...(step.completion === null
        ? []
        : [event("tool.execution_complete", { toolCallId, ...outcome, ...step.completion })]),
    ]
      .flatMap((each, inner) => expand(each, `${index}_${inner}`))
      .map((each) => ({ ...each, ...step.envelope, data: { ...each.data, ...step.data } }));
  };
  const opening = { type: "session.start", data: { sessionId: session, context: { cwd, branch: "main" } } };
  return [opening, ...steps.flatMap(expand)].map((each, index) => ({
    ...each,
    id: idOf(session, index),
    timestamp: new Date(Date.parse(start) + index * 1000).toISOString(),
  }));
}
