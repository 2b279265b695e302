import { type AnyNode, type CallExpression, parse } from "acorn";
import { ancestor as walk } from "acorn-walk";
import { wordSet } from "../../core/model/collections.js";
import type { JsonObject } from "../../core/model/json.js";

/** A `tools.NAME(…)` call in a code-mode script. */
export interface ScriptCall {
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
export function toolCallsIn(script: string): ScriptCall[] {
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
