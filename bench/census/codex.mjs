import { listFilesUnder, recordsIn } from "./files.mjs";

const CALL_TYPES = ["function_call", "custom_tool_call", "local_shell_call"];

export function census(folder) {
  const calls = new Set();
  const sessions = new Set();
  const outputs = new Map();
  const parents = new Map();
  for (const path of listFilesUnder(folder, /\.jsonl$/)) {
    const records = recordsIn(path).map((record) => record.payload ?? record);
    const [meta] = records;
    if (!meta?.id || !meta.timestamp) continue;
    parents.set(meta.id, meta.source?.subagent?.thread_spawn?.parent_thread_id);
    let turn = meta.id;
    let toolsInScript = 0;
    let lastKey = null;
    for (const each of records) {
      if (each.type === "task_started") turn = each.turn_id;
      const isCall = CALL_TYPES.includes(each.type);
      const usage = each.type === "token_count" && each.info?.total_token_usage;
      if (isCall || usage || each.role === "assistant") sessions.add(meta.id);
      // A total that is repeated, or copied by a fork, keeps the turn in which it was first reached.
      const key = usage && `${usage.total_tokens} ${usage.output_tokens}`;
      if (usage && key !== lastKey) outputs.set(`${turn} ${key}`, each.info.last_token_usage.output_tokens);
      if (usage) lastKey = key;
      if (isCall) calls.add(each.call_id);
      if (isCall && each.name === "exec") {
        const steps = stepsIn(each.input);
        toolsInScript = steps.length;
        if (steps.length > 1 && meta.history_mode !== "paginated")
          for (const index of steps.keys()) calls.add(`${each.call_id} ${index}`);
      }
      if (each.item?.type === "CommandExecution" && each.item.id.startsWith("exec-") && toolsInScript !== 1)
        calls.add(each.item.id);
    }
  }
  const rootOf = (id) => (parents.get(id) ? rootOf(parents.get(id)) : id);
  const outputTokens = [...outputs.values()].reduce((sum, tokens) => sum + tokens, 0);
  return { calls: calls.size, sessions: new Set([...sessions].map(rootOf)).size, outputTokens };
}

/** The tool calls of a code-mode script, unless a loop, a branch or a function comes before the last of them. */
function stepsIn(script) {
  const code = script.replace(/(["'`])(?:\\.|(?!\1)[^\\])*\1/gs, '""');
  const isStraight = !/\b(?:for|while|if|try|function)\b|=>|\?/.test(code.slice(0, code.lastIndexOf("tools.")));
  return (isStraight && code.match(/\btools\.\w+\(/g)) || [];
}
