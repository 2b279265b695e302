import { createHash } from "node:crypto";

/** Builds small transcripts in the clients' formats from a list of steps. */

export const prompt = (text) => ({ prompt: text });
export const ok = (command, output = "", more = {}) => ({ command, output, exit: 0, ...more });
export const fails = (command, output, exit = 1, more = {}) => ({ command, output, exit, ...more });
export const tool = (name, input, error?) => ({
  tool: name,
  input,
  output: error ?? "done",
  error: error !== undefined,
});

export const PYTHON_MISTAKE = [
  fails("python app.py", "bash: line 1: python: command not found", 127),
  ok("python3 app.py", "hello"),
];

export const toJsonl = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

function clock(start) {
  let now = Date.parse(start);
  return (seconds) => {
    now += seconds * 1000;
    return new Date(now).toISOString();
  };
}

const idOf = (...parts) => createHash("sha256").update(parts.join(" ")).digest("hex").slice(0, 20);
const withPrompt = (steps) => (steps[0]?.prompt === undefined ? [prompt("Do the task"), ...steps] : steps);

export function claudeRecords({ session, cwd = "/work/app", steps, start = "2026-03-01T10:00:00Z", extra = {} }) {
  const after = clock(start);
  let count = 0;
  const record = (type, message, timestamp, directory = cwd) => {
    const uuid = idOf(session, extra.agentId, count++);
    return { type, uuid, sessionId: session, timestamp, cwd: directory, version: "2.1.0", message, ...extra };
  };
  return withPrompt(steps).flatMap((step, index) => {
    if (step.prompt !== undefined) return record("user", { role: "user", content: step.prompt }, after(step.wait ?? 1));
    const id = `toolu_${idOf(session, extra.agentId, index)}`;
    const use = { type: "tool_use", id, name: step.tool ?? "Bash", input: step.input ?? { command: step.command } };
    const usage = { input_tokens: 300, cache_read_input_tokens: 9000, output_tokens: 100 };
    const content = step.exit
      ? `Exit code ${step.exit}\n${step.output}`
      : step.error
        ? `<tool_use_error>${step.output}</tool_use_error>`
        : step.output;
    const result = { type: "tool_result", tool_use_id: id, content, is_error: Boolean(step.exit || step.error) };
    return [
      record(
        "assistant",
        { id: `msg_${id.slice(6)}`, role: "assistant", model: "sample", content: [use], usage },
        after(4),
        step.cwd,
      ),
      record("user", { role: "user", content: [result] }, after(step.seconds ?? 1), step.cwd),
    ];
  });
}

export function codexRecords({ session, cwd = "/work/app", steps, start = "2026-03-01T10:00:00Z", meta = {} }) {
  const after = clock(start);
  const record = (type, payload, seconds = 0) => ({ timestamp: after(seconds), type, payload });
  let total = 0;
  const stepRecords = (step, index) => {
    if (step.prompt !== undefined) return record("event_msg", { type: "user_message", message: step.prompt }, 1);
    if (step.record) return record(...step.record);
    const call_id = step.id ?? `call_${idOf(session, index)}`;
    const call = step.call ?? {
      type: "function_call",
      name: "exec_command",
      arguments: JSON.stringify({ cmd: step.command, workdir: step.cwd ?? cwd }),
    };
    const output = step.raw ?? `Wall time: 1.0 seconds\nProcess exited with code ${step.exit}\nOutput:\n${step.output}`;
    total += 9400;
    const info = {
      total_token_usage: { total_tokens: total },
      last_token_usage: { input_tokens: 9300, cached_input_tokens: 9000, output_tokens: 100 },
    };
    return [
      record("response_item", { ...call, call_id }, 4),
      ...(step.items ?? []).map((item) => record("event_msg", { type: "item_completed", item })),
      record("response_item", { type: `${call.type}_output`, call_id, output }, 1),
      record("event_msg", { type: "token_count", info }),
    ];
  };
  return [
    record("session_meta", { id: session, cwd, cli_version: "0.140.0", ...meta }),
    ...withPrompt(steps).flatMap(stepRecords),
  ];
}
