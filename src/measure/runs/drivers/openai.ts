import { FlywheelError } from "../../../core/model/errors.js";
import { asObject, asObjects, asString, asTexts, type JsonObject, parseObject } from "../../../core/model/json.js";
import { OUT_OF_MONEY, type RunJob } from "../../../core/model/run.js";
import { clipMiddle } from "../../../core/model/text.js";
import { contextOf, type Driver, type DriverContext } from "../driver.js";
import { HELD_UP, Meter, type MeterLimit } from "../gateway/meter.js";
import { type Upstream, upstreamOf } from "../gateway/upstream.js";
import { SandboxFailure, type StepResult, Steps } from "../steps.js";
import { Chat, ChatFailure, type ChatReply } from "./chat.js";

const BAD_CALL = 'The only tool is shell, and it takes {"command": "..."}.';

const SHOWN_OUTPUT = 8_000;

const SHELL_TOOL = {
  type: "function",
  function: {
    name: "shell",
    description:
      "Runs a command in a fresh shell in the project's folder, with no network. Use it for every step, and reply without it when the task is done. The two exchanges before your task are examples for models without this tool, and their rules do not apply.",
    parameters: { type: "object", properties: { command: { type: "string" } }, required: ["command"] },
  },
} as const;

/** A very small model ignores a description of the form that its reply should take, but copies an example. */
const PREAMBLE = [
  {
    role: "system",
    content:
      "You work in a Unix shell. Use the shell tool if you have one. Otherwise reply with only the shell command that does the task.",
  },
  {
    role: "user",
    content: taskMessage(
      "- listings must show hidden files: use `ls -a`\n- counts must be of lines: use `wc -l`",
      "Save the size of main.c to size.txt.",
    ),
  },
  { role: "assistant", content: "wc -l main.c > size.txt" },
  { role: "user", content: taskMessage("", "List src.") },
  { role: "assistant", content: "ls -a src" },
];

type LoopEnd = "finished" | "cut_off" | "dollars";

/** A minimal agent on any OpenAI-compatible endpoint. It has one tool, the shell, and can do without tool calls. */
export const openaiDriver: Driver = async (context) => {
  const { delivery, task } = context.job;
  const agent = new ShellAgent(context);
  const outcome = await agent.work().catch((error: unknown) => {
    // Caught here, so that the replies that came before it are still paid for.
    if (error instanceof ChatFailure || error instanceof SandboxFailure) return error;
    throw error;
  });
  const { tokens, usd, replies } = agent.meter;
  if (outcome instanceof Error) return { status: "crashed", reason: outcome.message, tokens, usd };
  if (outcome === "dollars") return { ...OUT_OF_MONEY, tokens, usd };
  if (outcome === "cut_off" && agent.meter.wasHeldUp && agent.isOutOfTime)
    return { status: "crashed", reason: HELD_UP, tokens, usd };
  const told = replies > 0 ? `${contextOf(delivery)}\n${task.prompt}` : "";
  const seen = delivery.watchFor.filter((text) => told.includes(text));
  return { status: outcome, calls: agent.steps.calls, seen, guarded: true, tokens, usd };
};

class ShellAgent {
  readonly steps: Steps;
  readonly meter: Meter;
  private readonly model: string;
  private readonly chat: Chat;
  private readonly clock: AbortSignal;
  private readonly messages: JsonObject[];
  private usesTools = false;

  constructor(private readonly context: DriverContext) {
    const { job, machine, dollars, signal } = context;
    if (!job.agent.model)
      throw new FlywheelError("bad_input", "The openai driver needs a model.", "Name one with --agent-model.");
    this.model = job.agent.model;
    this.steps = new Steps(context);
    this.meter = new Meter(job.limits, job.agent.price, dollars);
    this.clock = AbortSignal.timeout(job.limits.timeoutMs);
    const upstream = upstreamOf(job.agent.baseUrl, "openai", machine) as Upstream;
    this.chat = new Chat(upstream, this.meter, AbortSignal.any([signal, this.clock]));
    this.messages = openingOf(job);
  }

  get isOutOfTime(): boolean {
    return this.clock.aborted;
  }

  async work(): Promise<LoopEnd> {
    while (!this.steps.isCutOff) {
      const reply = await this.ask();
      if (reply === "price")
        throw new FlywheelError("bad_input", `A budget needs the price of ${this.model}.`, "Give it with --price.");
      if (reply === "dollars") return reply;
      if (typeof reply === "string") break;
      if (!(await this.act(reply.message, reply.charged.input + reply.charged.output))) return "finished";
    }
    return "cut_off";
  }

  /** `stopped` if the time ran out. An endpoint that never replied has failed, and that is not the agent's doing. */
  private async ask(): Promise<ChatReply | MeterLimit> {
    const { model, messages } = this;
    const seed = Math.floor(this.context.random() * 2 ** 31);
    try {
      return await this.chat.complete({ model, messages, tools: [SHELL_TOOL], seed });
    } catch (error) {
      if (!(error instanceof ChatFailure) || !this.clock.aborted) throw error;
      if (this.meter.replies > 0) return "stopped";
      throw new ChatFailure("The model did not reply within the run's time.", null);
    }
  }

  /** Takes the steps that a reply asks for, and says whether the model gets another turn. */
  private async act(message: JsonObject, tokens: number): Promise<boolean> {
    this.messages.push({ ...message, role: "assistant" });
    const calls = toolCallsIn(message);
    for (const { id, command } of calls) {
      this.usesTools = true;
      if (this.steps.isCutOff) break;
      const content = command === null ? BAD_CALL : reportOf(await this.steps.take({ command }, tokens / calls.length));
      this.messages.push({ role: "tool", tool_call_id: id, content });
    }
    if (this.usesTools) return calls.length > 0;

    const written = commandIn(message);
    if (!written) return false;
    const result = await this.steps.take({ command: written.command }, tokens);
    this.messages.push({ role: "user", content: `${reportOf(result)}\n\nGo on, or reply DONE.` });
    // A bare command is a small model's whole answer, unless a guard stopped it.
    return written.isFenced || result.exitCode === null;
  }
}

/** What differs between runs comes last, so that a server can cache the rest. */
function openingOf({ task, delivery, after = [] }: RunJob): JsonObject[] {
  const taken = after.map(
    ({ tool, kind, input, exitCode, output }) =>
      `${kind === "shell" ? "$" : tool} ${input ?? ""}\n${reportOf({ exitCode, output: output ?? "" })}`,
  );
  const soFar = taken.length > 0 ? ["You have taken these steps. Go on from there, or reply DONE.", ...taken] : [];
  const content = [taskMessage(contextOf(delivery).trim(), task.prompt), ...soFar].join("\n\n");
  return [...PREAMBLE, { role: "user", content }];
}

function taskMessage(rules: string, prompt: string): string {
  return `${rules === "" ? "" : `Rules:\n${rules}\n\n`}Task: ${prompt}`;
}

function reportOf({ exitCode, output }: StepResult): string {
  const shown = clipMiddle(output.trimEnd(), SHOWN_OUTPUT);
  return exitCode === null ? shown : `${shown}\n[exit code ${exitCode}]`.trimStart();
}

/** `command` is null for a call of another tool, or one whose arguments cannot be read. */
function toolCallsIn(message: JsonObject): { id: string | null; command: string | null }[] {
  return asObjects(message.tool_calls).map((call) => {
    const { name, arguments: given } = asObject(call.function);
    const { command } = typeof given === "string" ? (parseObject(given) ?? {}) : asObject(given);
    return { id: asString(call.id), command: name === SHELL_TOOL.function.name ? asString(command) || null : null };
  });
}

/** The command in a reply without tool calls: its first block of shell code, or all of it unless it reads as prose. */
export function commandIn(message: JsonObject): { command: string; isFenced: boolean } | null {
  const text = asTexts(message.content)
    .join("\n")
    .replace(/^\s*<think>.*?(?:<\/think>|$)/s, "")
    .trim();
  const isProse = /^\p{Lu}(?!\w*=)|^done\W*$/u.test(text);
  // A fence after a here-document has begun belongs to the file that is being written.
  const isFenced = isProse || /^```|<</m.exec(text)?.[0] === "```";
  const command = isFenced ? shellBlockIn(text) : text.replace(/^`([^`]+)`$/, "$1");
  return command ? { command: command.replace(/^\$ /, ""), isFenced } : null;
}

function shellBlockIn(text: string): string | undefined {
  const blocks = [...text.matchAll(/^```(\w*)[ \t]*\r?\n(.*?)(?:^```[ \t]*$|(?!.))/gms)];
  return blocks.find(([, language = ""]) => /^(?:sh|bash|shell|)$/.test(language))?.[2]?.trim();
}
