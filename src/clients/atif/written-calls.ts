import { asObjects, type JsonObject, parseObject } from "../../core/model/json.js";
import { commandsIn } from "../mini-swe-agent/templates.js";

export interface WrittenCall {
  readonly tool: string;
  readonly args: JsonObject;
}

/** The calls in the text of a reply, for agents that do not use the model's own tool calls. */
export function callsWrittenIn(reply: string): WrittenCall[] {
  return (
    [terminusCalls, openHandsCalls, fencedCalls].map((find) => find(reply)).find((calls) => calls.length > 0) ?? []
  );
}

function terminusCalls(reply: string): WrittenCall[] {
  const json = parseObject(reply.slice(reply.indexOf("{"), reply.lastIndexOf("}") + 1));
  const tagged = [...reply.matchAll(/<keystrokes\b[^>]*>(.*?)<\/keystrokes>/gs)].map(([, keystrokes]) => ({
    keystrokes,
  }));
  const commands = asObjects(json?.commands).filter((command) => "keystrokes" in command);
  return (commands.length > 0 ? commands : tagged).map((args) => ({ tool: "bash_command", args }));
}

function openHandsCalls(reply: string): WrittenCall[] {
  // The closing tag is the model's stop word, so it may be missing.
  return [...reply.matchAll(/<function=([\w-]+)>(.*?)(?:<\/function>|$)/gs)].map(([, tool = "", body = ""]) => {
    const parameters = [...body.matchAll(/<parameter=(\w+)>(.*?)<\/parameter>/gs)];
    return { tool, args: Object.fromEntries(parameters.map(([, name, value = ""]) => [name, value.trim()])) };
  });
}

/** mini-swe-agent runs nothing from a reply that has several blocks. */
function fencedCalls(reply: string): WrittenCall[] {
  const [command, ...others] = commandsIn(reply);
  return command === undefined || others.length > 0 ? [] : [{ tool: "bash", args: { command } }];
}
