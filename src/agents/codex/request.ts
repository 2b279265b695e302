import { type CallExpression, type Expression, type Node, parse } from "acorn";
import { simple as walk } from "acorn-walk";
import { isAbsolute, join } from "pathe";
import { quote } from "shell-quote";
import type { CallRequest } from "../../model/call.js";
import { asObject, asString, type JsonObject, parseObject } from "../../model/json.js";
import { inlineScriptIndex } from "../../shell/wrappers.js";
import { handleOf } from "./output.js";

export interface ToolRequest extends CallRequest {
  /** The running process or script cell that this call asks after. */
  readonly polls: string | null;
}

/** Decodes a `function_call` or a `custom_tool_call`. */
export function decodeRequest(tool: string, payload: JsonObject, directory: string | null): ToolRequest {
  const text = asString(payload.input) ?? asString(payload.arguments) ?? "";
  if (tool !== "exec") return describe(tool, asObject(parseObject(text)), text, directory);
  // Code mode: a script that calls the tools. Where it makes just one call, that call is what the agent asked for.
  const [only, ...others] = toolCallsIn(text);
  const inner = only && others.length === 0 ? describe(only.tool, only.args, text, directory) : null;
  return { kind: "other", input: null, directory, polls: null, ...inner, tool };
}

function describe(tool: string, args: JsonObject, text: string, directory: string | null): ToolRequest {
  const other = { tool, kind: "other", input: null, directory, polls: null } as const;
  switch (tool) {
    case "shell":
    case "shell_command":
    case "exec_command": {
      const input = commandLineOf(args.cmd ?? args.command);
      const workdir = asString(args.workdir) ?? ".";
      const place = isAbsolute(workdir) ? workdir : directory && join(directory, workdir);
      return input === null ? other : { ...other, kind: "shell", input, directory: place };
    }
    case "apply_patch":
      return {
        ...other,
        kind: "edit",
        input: /\*\*\* (?:Update|Add|Delete) File: (.+?)(?:\\n|$)/m.exec(text)?.[1] ?? null,
      };
    case "write_stdin":
      return { ...other, polls: handleOf("process", args.session_id) };
    case "wait":
      return { ...other, polls: handleOf("cell", args.cell_id) };
    case "request_user_input":
    case "ask_question":
      return { ...other, kind: "ask" };
    default:
      return other;
  }
}

/** A command given as text, or as words such as `["bash", "-lc", "…"]`. */
export function commandLineOf(command: unknown): string | null {
  if (!Array.isArray(command)) return asString(command);
  const words = command.map(String);
  return words[inlineScriptIndex(words) ?? -1] ?? quote(words);
}

/** The `tools.NAME({…})` calls in a script, with those of their arguments that are plain literals. It is never run. */
function toolCallsIn(script: string): { tool: string; args: JsonObject }[] {
  const calls: { tool: string; args: JsonObject }[] = [];
  const onCall = ({ callee, arguments: [first] }: CallExpression): void => {
    if (callee.type !== "MemberExpression" || nameOf(callee.object) !== "tools") return;
    const properties = first?.type === "ObjectExpression" ? first.properties : [];
    const entries = properties.flatMap((each) =>
      each.type === "Property" ? [[nameOf(each.key), literalOf(each.value)]] : [],
    );
    calls.push({ tool: nameOf(callee.property), args: Object.fromEntries(entries) });
  };
  try {
    walk(parse(script, { ecmaVersion: "latest", sourceType: "module", allowReturnOutsideFunction: true }), {
      CallExpression: onCall,
    });
  } catch (error) {
    // A script that does not parse called no tool, and its result says so.
    if (!(error instanceof SyntaxError)) throw error;
  }
  return calls;
}

function nameOf(node: Node): string {
  return String("name" in node ? node.name : literalOf(node as Expression));
}

function literalOf(node: Expression): unknown {
  if (node.type === "Literal") return node.value;
  return node.type === "TemplateLiteral" && node.expressions.length === 0 ? node.quasis[0]?.value.cooked : undefined;
}
