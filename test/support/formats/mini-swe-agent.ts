const USAGE = { prompt_tokens: 9300, completion_tokens: 100, prompt_tokens_details: { cached_tokens: 9000 } };

export const fenced = (command) => `THOUGHT: Next step.\n\n\`\`\`bash\n${command}\n\`\`\``;
export const tagged = (exit, output) => `<returncode>${exit}</returncode>\n<output>\n${output}</output>`;
export const user = (content, extra?) => ({ role: "user", content, extra });

export function trajectory(messages, { cwd = "/work/app", format = "1", agent = {}, ...info } = {}) {
  return {
    info: { config: { agent, environment: { cwd, timeout: 60 } }, ...info },
    messages: [{ role: "system", content: "You can run commands." }, ...messages],
    trajectory_format: `mini-swe-agent-${format}`,
  };
}

export function textReply(content, id = "reply", created = 1_772_359_200) {
  return { role: "assistant", content, extra: { response: { id, created, model: "sample", usage: USAGE } } };
}

export function toolReply(commands, id = "reply", timestamp = 1_772_359_200.5) {
  const actions = commands.map((command, index) => ({ command, tool_call_id: `call_${index}` }));
  return { role: "assistant", content: null, extra: { actions, response: { id, usage: USAGE }, timestamp } };
}

export function toolResult(index, returncode, output, exception_info = "") {
  const extra = { raw_output: output, returncode, exception_info };
  return { role: "tool", tool_call_id: `call_${index}`, content: "As the template has it", extra };
}

function format(name, version, exchange) {
  const files = ({ session, cwd, start, steps }) => {
    const messages = steps.flatMap((step, index) => {
      if (step.prompt === undefined) return exchange(step, `${session}-${index}`, Date.parse(start) / 1000 + index * 5);
      return user(index === 0 ? step.prompt : `The user added a new task: ${step.prompt}`);
    });
    return { "task/task.traj.json": JSON.stringify(trajectory(messages, { cwd, format: version }), null, 2) };
  };
  return { name, layout: "document", files };
}

export const FORMATS = [
  format("version 1", "1", ({ command, exit, output }, id, time) => [
    textReply(fenced(command), id, time),
    user(tagged(exit, output)),
  ]),
  format("version 2", "1.1", ({ command, exit, output }, id, time) => [
    toolReply([command], id, time),
    toolResult(0, exit, output),
  ]),
  format("version 2 with the Responses API", "1.1", ({ command, exit, output }, id, time) => [
    {
      id,
      object: "response",
      created_at: time,
      usage: { input_tokens: 9300, output_tokens: 100, input_tokens_details: { cached_tokens: 9000 } },
      extra: { actions: [{ command, tool_call_id: "call_0" }] },
    },
    { type: "function_call_output", call_id: "call_0", output: JSON.stringify({ returncode: exit, output }) },
  ]),
];
