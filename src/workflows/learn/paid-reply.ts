import type { Tokens } from "../../core/model/episode.js";
import { costOf, listPriceOf } from "../../core/model/prices.js";
import { replyTo } from "../../fix/writers/ask.js";
import type { WriteRequest, WriterConfig } from "../../fix/writers/writer.js";
import type { Budget } from "../../measure/runs/budget.js";
import { ADDED_TOKENS, LONGEST_REPLY } from "../../measure/runs/gateway/bounds.js";
import { OutOfBudget } from "./rollouts.js";

/** A writer's reply, paid from the budget where the writer calls an endpoint and its model has a list price. */
export async function paidReply(
  budget: Budget,
  engagement: WriterConfig,
  request: Omit<WriteRequest, "folder" | "signal">,
): Promise<string> {
  const { model = "", replyLimit } = engagement.writer;
  const price = listPriceOf(model);
  if (!replyLimit || !price) return replyTo(engagement, request);
  const written = Buffer.byteLength(`${request.system}${request.brief}`) + ADDED_TOKENS;
  const most = costOf({ input: 0, cached: 0, written, output: replyLimit(request.maxTokens) ?? LONGEST_REPLY }, price);
  const reservation = await budget.reserve(most);
  if (!reservation) throw new OutOfBudget(budget.limitReached ?? "dollars");
  let cost: number | null = null;
  const onUsage = (tokens: Tokens): void => {
    cost = costOf(tokens, price);
    budget.add({ usd: cost });
  };
  return replyTo(engagement, { ...request, onUsage }).finally(() => reservation.settle(cost ?? most));
}
