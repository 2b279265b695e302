const METRICS = { prompt_tokens: 9300, cached_tokens: 9000, completion_tokens: 100 };

export const user = (message, more = {}) => ({ source: "user", message, ...more });
export const agent = (more = {}) => ({ source: "agent", message: "", metrics: METRICS, ...more });
export const observed = (...results) => ({ observation: { results } });
export const toolCall = (function_name, args, tool_call_id = "call_0") => ({
  tool_call_id,
  function_name,
  arguments: args,
});

export function trajectory(steps, more = {}) {
  return {
    schema_version: "ATIF-v1.7",
    session_id: "s",
    agent: { name: "sample", version: "1" },
    steps: steps.map((step, index) => ({ step_id: index + 1, ...step })),
    ...more,
  };
}

function format(name, exchange) {
  const files = ({ session, cwd, start, steps }) => {
    const all = steps.flatMap((step, index) => {
      const timestamp = new Date(Date.parse(start) + index * 5000).toISOString();
      const calls = { tool_calls: [toolCall("bash", { command: step.command })] };
      return (step.prompt === undefined ? exchange(step, calls) : [user(step.prompt)]).map((each) => ({
        timestamp,
        ...each,
      }));
    });
    const about = { session_id: session, agent: { name: "sample", version: "1", extra: { cwd } } };
    return {
      "job/trial/agent/trajectory.json": JSON.stringify(trajectory(all, about), null, 2),
      "job/trial/result.json": "{}",
    };
  };
  return { name, layout: "document", files };
}

export const FORMATS = [
  format("results with their calls", ({ exit, output }, calls) => {
    const content = `${output}\n[Command finished with exit code ${exit}]`;
    return [agent({ ...calls, ...observed({ source_call_id: "call_0", content }) })];
  }),
  format("results in later steps", ({ exit, output }, calls) => {
    const extra = { tool_call_id: "call_0", isError: false, exec_exit_code: exit };
    return [agent(calls), { source: "system", message: "", ...observed({ content: output }), extra }];
  }),
];
