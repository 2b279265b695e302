import type { Tokens } from "../../core/model/episode.js";
import { type ErrorCode, FlywheelError } from "../../core/model/errors.js";
import { contentId, hashValue } from "../../core/model/hash.js";
import { costOf, listPriceOf } from "../../core/model/prices.js";
import { clipEnd } from "../../core/model/text.js";
import { REDACTED } from "../../core/redact/mark.js";
import { redact } from "../../core/redact/redact.js";
import { checkMarkup, checkText } from "../../fix/gate/text.js";
import { requestReply } from "../../fix/writers/ask.js";
import { chooseWriter, PLACEHOLDER } from "../../fix/writers/choose.js";
import type { WriteRequest, WriterConfig } from "../../fix/writers/writer.js";
import type { Budget } from "../../measure/runs/budget.js";
import { ADDED_TOKENS, LONGEST_REPLY } from "../../measure/runs/gateway/bounds.js";
import { readConfig } from "../../platform/config/config.js";
import type { Context } from "../../platform/context.js";
import { flattened, LESSON_LENGTH, LESSON_SYSTEM_PROMPT, lessonIn } from "./brief.js";
import { commonestMessage, type FailureMode } from "./failures.js";
import { DEFAULTS, LESSON_WRITERS, type LearnOptions } from "./options.js";
import { OutOfBudget } from "./rollouts.js";

/** A writer, as the learning loop uses it. */
export interface LessonWriter {
  readonly name: string;
  readonly model: string | null;
  /** Differs between any two writers that might answer differently. */
  readonly identity: string;
  /** Gives an empty text if the reply cannot be a note. `salt` tells apart briefs that happen to be alike. */
  write(mode: FailureMode, brief: string, salt: string, budget: Budget): Promise<string>;
}

const WITHOUT_A_MODEL = { echo: () => PLACEHOLDER, quote: commonestMessage, fake: keepSharedWords };

const REMEDIES: Partial<Record<ErrorCode, string>> = {
  writer_timed_out: "Allow longer with --writer-timeout.",
  writer_rate_limited: "Try again later.",
  writer_refused: "Choose another --writer or --model.",
};

export function chooseLessonWriter({ store, machine }: Context, options: LearnOptions): LessonWriter {
  const { llm, llmCommand, baseUrl, writerTokens: maxTokens = DEFAULTS.writerTokens } = options;
  if (llm === "echo" || llm === "quote" || llm === "fake") return withoutAModel(llm, options);
  const config = chooseWriter({ ...options, llm }, store.home, machine);
  if (!config) {
    const remedy = `Name one with --writer: ${LESSON_WRITERS.join(", ")}. \`quote\` needs no model.`;
    throw new FlywheelError("bad_input", "Learning needs a writer.", remedy);
  }
  const { name, model = null } = config.writer;
  const configured = readConfig(store.home).writer;
  const place = llmCommand ?? baseUrl ?? configured?.command ?? configured?.baseUrl;
  const identity = hashValue({ name, model, place, maxTokens });
  return {
    name,
    model,
    identity,
    async write(_mode, brief, salt, budget) {
      const id = contentId("rp", { identity, brief, occasion: salt }, 24);
      const request = { brief, system: LESSON_SYSTEM_PROMPT, kinds: ["note"], maxTokens } as const;
      const reply =
        store.learning.reply(id) ?? redact(await askWithinBudget(budget, config, request).catch(rethrowForLearning));
      store.learning.keepReply(id, reply);
      return emptyIfBlocked(lessonIn(reply));
    },
  };
}

function withoutAModel(name: keyof typeof WITHOUT_A_MODEL, options: LearnOptions): LessonWriter {
  if (options.model ?? options.baseUrl ?? options.llmCommand ?? options.writer) {
    const remedy = "Name another writer. For the agent's model, use --agent-model and --agent-url.";
    throw new FlywheelError("bad_input", `The ${name} writer takes no model, address or command.`, remedy);
  }
  return { name, model: null, identity: name, write: async (mode) => emptyIfBlocked(WITHOUT_A_MODEL[name](mode)) };
}

/** A writer's reply, paid from the budget where the writer calls an endpoint and its model has a list price. */
async function askWithinBudget(
  budget: Budget,
  config: WriterConfig,
  request: Omit<WriteRequest, "folder" | "signal">,
): Promise<string> {
  const { model = "", replyLimit } = config.writer;
  const price = listPriceOf(model);
  if (!replyLimit || !price) return requestReply(config, request);
  const written = Buffer.byteLength(`${request.system}${request.brief}`) + ADDED_TOKENS;
  const most = costOf({ input: 0, cached: 0, written, output: replyLimit(request.maxTokens) ?? LONGEST_REPLY }, price);
  const reservation = await budget.reserve(most);
  if (!reservation) throw new OutOfBudget(budget.limitReached ?? "dollars");
  let cost: number | null = null;
  const onUsage = (tokens: Tokens): void => {
    cost = costOf(tokens, price);
    budget.add({ usd: cost });
  };
  return requestReply(config, { ...request, onUsage }).finally(() => reservation.settle(cost ?? most));
}

/** Replaces a writer's remedy, which speaks of `propose`. */
function rethrowForLearning(error: unknown): never {
  if (!(error instanceof FlywheelError)) throw error;
  const remedy = `${REMEDIES[error.code] ?? error.remedy} The runs so far are kept, and are not paid for again.`;
  throw new FlywheelError(error.code, error.message, remedy, { cause: error });
}

/** The simulated writer keeps the words that all the failures printed, and leaves out what differs between tasks. */
function keepSharedWords(mode: FailureMode): string {
  const printed = mode.failures.map(({ message }) => new Set(message.split(" ")));
  const words = commonestMessage(mode).split(" ");
  const rule = words.map((word) => (printed.every((each) => each.has(word)) ? word : "…")).join(" ");
  return /\p{L}/u.test(rule) ? `In this project, ${rule}` : "";
}

/** A lesson of the user's own, as the agent is to be given it. */
export function checkOwnLesson(given: string): string {
  const text = flattened(given);
  if (text !== "" && text.length <= LESSON_LENGTH && emptyIfBlocked(redact(text)) === text) return text;
  const remedy = `Give up to ${LESSON_LENGTH} characters of plain advice, with no secret and nothing that the gate blocks.`;
  throw new FlywheelError("bad_input", `"${clipEnd(redact(text), 60)}" cannot be a lesson.`, remedy);
}

/** Empties a text that the gate would block, so that no runs are spent on it and no agent is shown it. */
function emptyIfBlocked(text: string): string {
  const isBlocked = [...checkText([text]), ...checkMarkup(text)].some(({ ruling }) => ruling === "block");
  return isBlocked || text.includes(REDACTED) ? "" : text;
}
