import { type AnyNode, type CallExpression, parse } from "acorn";
import { ancestor as walk } from "acorn-walk";
import { quote } from "shell-quote";
import { wordSet } from "../../core/model/collections.js";
import type { RecordedRequest } from "../../core/model/events.js";
import { asObject, asString, type JsonObject, parseObject } from "../../core/model/json.js";
import { type ShellName, shellNamed } from "../../core/model/shells.js";
import { inlineScriptIndex } from "../../core/shell/parse.js";
import { patchedFile, workingDirectory } from "../shared/transcripts/tool-arguments.js";
import { handleOf } from "./output.js";

export interface ToolRequest extends RecordedRequest {
  /** The running process or script cell that this call polls. */
  readonly polls: string | null;
  /** It types Ctrl-C into that process. */
  readonly stops: boolean;
}

export interface DecodedRequest {
  readonly request: ToolRequest;
  /** The calls of a script that makes several, where its text alone shows what they are. */
  readonly steps: readonly ToolRequest[];
  /** It is a script that looks at an exit code, and so may print one. */
  readonly readsExitCode: boolean;
}

/** A longer script stays one call, which bounds the state that is saved. */
const MAX_STEPS = 50;

/** Decodes a `function_call`, a `custom_tool_call` or a `local_shell_call`. */
export function decodeRequest(tool: string, payload: JsonObject, directory: string | null): DecodedRequest {
  const text = asString(payload.input) ?? asString(payload.arguments) ?? "";
  if (tool !== "exec") {
    const request = describe(tool, asObject(payload.action ?? parseObject(text)), text, directory);
    return { request, steps: [], readsExitCode: false };
  }
  // Code mode: a script that calls the tools. Where it makes just one call, that call is what the agent asked for.
  const calls = toolCallsIn(text);
  const inner = calls.map((call) => describe(call.tool, call.args, call.text ?? text, directory));
  const only = inner.length === 1 ? inner[0] : undefined;
  const isSequence = !only && calls.length <= MAX_STEPS && calls.every(({ isCertain }) => isCertain);
  return {
    request: { ...(only ?? describe(tool, {}, text, directory)), tool },
    steps: isSequence ? inner : [],
    readsExitCode: text.includes(".exit_code"),
  };
}

function describe(tool: string, args: JsonObject, text: string, directory: string | null): ToolRequest {
  const other = { tool, kind: "other", input: null, directory, polls: null, stops: false } as const;
  switch (tool) {
    case "shell":
    case "local_shell":
    case "container.exec":
    case "shell_command":
    case "exec_command": {
      const command = args.cmd ?? args.command;
      // Before it was a tool, `apply_patch` was called as a command.
      if (Array.isArray(command) && command[0] === "apply_patch")
        return { ...other, kind: "edit", input: patchedFile(asString(command[1]) ?? "") };
      const input = commandLineOf(command);
      const place = workingDirectory(directory, args.workdir ?? args.working_directory);
      const shell = shellIn(command) ?? shellNamed(asString(args.shell));
      return input === null ? other : { ...other, kind: "shell", input, directory: place, shell };
    }
    case "apply_patch":
      return { ...other, kind: "edit", input: patchedFile(text) };
    case "view_image":
    case "read_file":
      return { ...other, kind: "read", input: asString(args.path ?? args.file_path) };
    case "grep_files":
    case "list_dir":
      return { ...other, kind: "search", input: asString(args.pattern ?? args.dir_path) };
    case "write_stdin":
      return { ...other, polls: handleOf("process", args.session_id), stops: args.chars === "\u0003" };
    case "wait":
      return { ...other, polls: args.cell_id === undefined ? null : handleOf("cell", args.cell_id) };
    case "request_user_input":
    case "request_permissions":
    case "ask_question":
      return { ...other, kind: "ask" };
    default:
      return other;
  }
}

/** The shell that a command given as words hands its script to. */
export function shellIn(command: unknown): ShellName | null {
  const isScript =
    Array.isArray(command) && command.some((word) => /^(?:-l?c|-Command|\/c)$/.test(asString(word) ?? ""));
  return isScript ? shellNamed(asString(command[0])) : null;
}

/** A command given as text, or as words such as `["bash", "-lc", "…"]`. */
export function commandLineOf(command: unknown): string | null {
  if (!Array.isArray(command)) return asString(command);
  const words = command.flatMap((word) => asString(word) ?? []);
  return words[inlineScriptIndex(words) ?? -1] ?? quote(words);
}

/** A `tools.NAME(…)` call in a code-mode script. */
interface ScriptCall {
  readonly tool: string;
  /** Those of its arguments that are literals, or constants with a literal value. */
  readonly args: JsonObject;
  /** Its argument, where that is a string, as a patch is. */
  readonly text: string | null;
  /** It is in no loop, branch or function, so the script makes it once unless it stops before. */
  readonly isCertain: boolean;
}

const UNCONDITIONAL = wordSet(`Program BlockStatement ExpressionStatement ReturnStatement VariableDeclaration
  VariableDeclarator AssignmentExpression AwaitExpression CallExpression MemberExpression ArrayExpression
  ObjectExpression Property TemplateLiteral BinaryExpression`);

/** The tool calls in a script, which is parsed and never run. */
function toolCallsIn(script: string): ScriptCall[] {
  const calls: ScriptCall[] = [];
  const constants = new Map<string, unknown>();
  const resolved = (node: AnyNode | null | undefined): unknown =>
    node?.type === "Identifier" ? constants.get(node.name) : literalOf(node);

  function onCall({ callee, arguments: [first] }: CallExpression, _state: unknown, ancestors: AnyNode[]): void {
    if (callee.type !== "MemberExpression" || nameOf(callee.object) !== "tools") return;
    const properties = first?.type === "ObjectExpression" ? first.properties : [];
    const entries = properties.flatMap((each) =>
      each.type === "Property" ? [[nameOf(each.key), resolved(each.value)]] : [],
    );
    const text = resolved(first);
    calls.push({
      tool: nameOf(callee.property),
      args: Object.fromEntries(entries),
      text: typeof text === "string" ? text : null,
      isCertain: ancestors.every(({ type }) => UNCONDITIONAL.has(type)),
    });
  }

  try {
    const program = parse(script, { ecmaVersion: "latest", sourceType: "module", allowReturnOutsideFunction: true });
    for (const statement of program.body) {
      if (statement.type !== "VariableDeclaration" || statement.kind !== "const") continue;
      for (const { id, init } of statement.declarations) constants.set(nameOf(id), literalOf(init));
    }
    walk(program, { CallExpression: onCall });
  } catch (error) {
    // A script that does not parse called no tool, and its result says so.
    if (!(error instanceof SyntaxError)) throw error;
  }
  return calls;
}

function nameOf(node: AnyNode): string {
  return String("name" in node ? node.name : literalOf(node));
}

function literalOf(node: AnyNode | null | undefined): unknown {
  if (node?.type === "Literal") return node.value;
  return node?.type === "TemplateLiteral" && node.expressions.length === 0 ? node.quasis[0]?.value.cooked : undefined;
}
