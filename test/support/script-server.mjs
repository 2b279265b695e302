// A model server that follows a script, in the dialects of Claude Code, Codex and Gemini CLI.
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const FINISHED = "Finished.";
const newId = (prefix) => prefix + randomBytes(12).toString("hex");

function anthropic({ command, id }, { model }) {
  const [block, delta] = command
    ? [
        { type: "tool_use", id: `toolu_${id}`, name: "Bash", input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify({ command }) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text: FINISHED },
      ];
  const usage = { input_tokens: 500, output_tokens: 1 };
  return [
    {
      type: "message_start",
      message: { id: newId("msg_"), type: "message", role: "assistant", model, content: [], usage },
    },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: command ? "tool_use" : "end_turn" }, usage: { output_tokens: 40 } },
    { type: "message_stop" },
  ];
}

/** Codex's code mode: the script prints only the output, so the exit code has to come from the rollout's own item. */
function responses({ command, id }) {
  const code = `text((await tools.exec_command(${JSON.stringify({ cmd: command, login: false })})).output)`;
  const item = command
    ? { type: "custom_tool_call", id: newId("ctc_"), call_id: `call_${id}`, name: "exec", input: code }
    : { type: "message", id: newId("msg_"), role: "assistant", content: [{ type: "output_text", text: FINISHED }] };
  const response = { id: newId("resp_"), usage: { input_tokens: 500, output_tokens: 40, total_tokens: 540 } };
  return [
    { type: "response.created", response: { id: response.id } },
    { type: "response.output_item.done", output_index: 0, item },
    { type: "response.completed", response },
  ];
}

function gemini({ command, id }) {
  const part = command ? { functionCall: { id, name: "run_shell_command", args: { command } } } : { text: FINISHED };
  const usageMetadata = { promptTokenCount: 500, candidatesTokenCount: 40, totalTokenCount: 540 };
  return [{ candidates: [{ finishReason: "STOP", content: { role: "model", parts: [part] } }], usageMetadata }];
}

const DIALECTS = [
  ["/v1/messages", anthropic],
  ["/v1/responses", responses],
  [":streamGenerateContent", gemini],
];

/**
 * A script is a list of shell commands, which the model runs one a turn before it stops, or an object:
 *
 *     { seed, note, errs: { without: 0.8, with: 0.05 }, before: [...], mistake: [...], commands: [...] }
 *
 * On each new prompt the model looks for `note` in its request and errs at that rate: it runs `before`, then `mistake`
 * if it errs, then `commands`. The nth prompt with the note, like the nth without, always gets the same draw.
 * `sessions` lists `{noted, erred}` for each prompt, and `requests` the `{url, headers, text}` of each request.
 * Every reply uses 500 tokens in and 40 out.
 */
export async function serveScript(script, port = 0) {
  const {
    seed = "",
    note,
    errs,
    before = [],
    mistake = [],
    commands,
  } = Array.isArray(script) ? { commands: script } : script;
  const [sessions, requests] = [[], []];
  // A call's id says where in the script it was. Those of another server, in a resumed session, say nothing.
  const mark = newId("s").slice(0, 9);

  const begin = (text) => {
    const noted = note !== undefined && text.includes(JSON.stringify(note).slice(1, -1));
    const nth = sessions.filter((each) => each.noted === noted).length;
    const draw = createHash("sha256").update(`${seed} ${noted} ${nth}`).digest().readUInt32BE() / 2 ** 32;
    return [sessions.push({ noted, erred: draw < (errs?.[noted ? "with" : "without"] ?? 0) }) - 1, 0];
  };
  const nextMove = (text) => {
    const last = [...text.matchAll(new RegExp(`${mark}n(\\d+)n(\\d+)`, "g"))].at(-1);
    const goesOn = last && !text.includes(`"${FINISHED}"`, last.index);
    const [session, step] = goesOn ? [Number(last[1]), Number(last[2]) + 1] : begin(text);
    const command = [...before, ...(sessions[session].erred ? mistake : []), ...commands][step];
    return { command, id: `${mark}n${session}n${step}` };
  };

  const server = createServer(async (request, response) => {
    const dialect = DIALECTS.find(([path]) => request.url.split("?")[0].endsWith(path))?.[1];
    if (!dialect || request.method !== "POST") return response.writeHead(404).end();
    const body = await json(request);
    const text = JSON.stringify(body);
    requests.push({ url: request.url, headers: request.headers, text });
    const event = (each) => `${each.type ? `event: ${each.type}\n` : ""}data: ${JSON.stringify(each)}\n\n`;
    response.writeHead(200, { "content-type": "text/event-stream" });
    return response.end(dialect(nextMove(text), body).map(event).join(""));
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  return { address: `http://127.0.0.1:${server.address().port}`, sessions, requests, close };
}
