import type { ClientWith } from "../../clients/client.js";
import { clientsWith } from "../../clients/registry.js";
import type { ClientWriteRequest } from "../../clients/shared/writer.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import { readConfig } from "../../platform/config/config.js";
import { DEFAULT_KIND, kindNamed } from "../kinds/list.js";
import { endpointWriter } from "./endpoint.js";
import { clientPath, commandWriter, runProgram } from "./program.js";
import { SYSTEM_PROMPT, WRITER_NAMES, type Writer, type WriterConfig, type WriterOptions } from "./writer.js";

const DEFAULT_TIMEOUT_SECONDS = 180;
/** These names say who stands behind a fix, so no other writer may take them. */
const RESERVED = ["person", "flywheel"];

interface Choice {
  readonly llm?: string;
  readonly command?: string;
  readonly model?: string;
  readonly baseUrl?: string;
}

/** The writer that the options name, else the one in the home's settings, else none. It starts and sends nothing. */
export function chooseWriter(options: WriterOptions, home: string, machine: Machine): WriterConfig | null {
  const { llm, llmCommand: command, writer: own } = options;
  const named = [llm, command, own].filter((each) => each !== undefined).length;
  if (named > 1) throw badChoice("More than one writer is named.", "Give only one of --llm and --llm-command.");
  const configured = readConfig(home).writer;
  // The configured model and address belong to the configured writer, and no other is sent there.
  const base: Choice = named === 0 || (llm && llm === configured?.llm) ? { ...configured } : { llm, command };
  const choice = { ...base, model: options.model ?? base.model, baseUrl: options.baseUrl ?? base.baseUrl };
  const writer = own ? checked(own) : builtIn(choice, machine);
  const timeoutMs = options.writerTimeoutMs ?? 1000 * (configured?.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS);
  return writer && { writer, timeoutMs };
}

function builtIn({ llm, command, model, baseUrl }: Choice, machine: Machine): Writer | null {
  if (llm === "none") return null;
  if (llm !== undefined && command !== undefined)
    throw badChoice("The settings name both `writer.llm` and `writer.command`.", "Keep one of them.");
  if (llm === "anthropic" || llm === "openai") return endpointWriter(llm, { model, baseUrl }, machine);
  if (baseUrl !== undefined)
    throw badChoice("Only an endpoint has an address.", "Use --llm anthropic or --llm openai.");
  if (command?.trim() === "") throw badChoice("The writer's command is empty.", "Give --llm-command a program to run.");
  if (command !== undefined) return commandWriter(command, model, machine);
  const client = clientsWith("writer").find(({ program }) => program === llm);
  if (client) return clientWriter(client, model, machine);
  if (llm === "echo") return ECHO;
  if (llm !== undefined) throw badChoice(`There is no writer "${llm}".`, `Choose from ${WRITER_NAMES.join(", ")}.`);
  if (model !== undefined) throw badChoice("A model is named, but no writer.", "Add --llm.");
  return null;
}

function clientWriter({ program, writer }: ClientWith<"writer">, model: string | undefined, machine: Machine): Writer {
  return {
    name: program,
    model,
    async write({ brief, system = SYSTEM_PROMPT, folder, signal }) {
      const path = clientPath(program, machine);
      const defaults = { writer: program, folder, env: machine.env, signal };
      const run: ClientWriteRequest["run"] = (args, options) =>
        runProgram({ ...defaults, words: [path, ...args], ...options });
      return writer({ brief, systemPrompt: system, model, folder, machine, run });
    },
  };
}

function checked(writer: Writer): Writer {
  const { name, write } = writer;
  if (typeof write === "function" && /^[\w.-]{1,64}$/.test(name ?? "") && !RESERVED.includes(name)) return writer;
  const remedy = `Give it a \`write\` function and a \`name\` of one word, other than ${RESERVED.join(" or ")}.`;
  throw badChoice("That writer cannot be used.", remedy);
}

function badChoice(message: string, remedy: string): FlywheelError {
  return new FlywheelError("bad_input", message, remedy);
}

export const PLACEHOLDER = "Placeholder: no model wrote this, and it fixes nothing.";

/** A writer that answers with a placeholder, to show the path of a written fix without a model. */
export const ECHO: Writer = {
  name: "echo",
  async write({ kinds: [kind = DEFAULT_KIND] }) {
    const { noun, drafting } = kindNamed(kind);
    const none = { kind: "none", reason: `${noun} acts on real calls, so there is no placeholder for one` };
    return JSON.stringify(drafting.placeholder ? { kind, ...drafting.placeholder(PLACEHOLDER) } : none);
  },
};
