import type { StoredFix } from "../../core/model/fix.js";
import { count } from "../../core/model/text.js";
import type { ReviewItem } from "../../workflows/api/review.js";
import { COMMAND, nextSteps } from "../terminal.js";
import { renderPlan } from "./fix.js";
import { renderCause } from "./why.js";

export function renderReviewItem(item: ReviewItem): string[] {
  return [...renderCause(item.problem, 1), "", ...renderPlan(item)];
}

/** The whole queue, printed when there is no terminal to ask on. */
export function renderQueue(items: readonly ReviewItem[]): string[] {
  const id = items.length === 1 ? items[0]?.fix.id : "FIX";
  const canApprove = items.some(({ gate }) => gate.ruling !== "block");
  return [
    ...items.flatMap((item, index) => [...(index > 0 ? [""] : []), ...renderReviewItem(item)]),
    ...nextSteps(
      canApprove && [`review ${id} --approve`, "land it"],
      [`review ${id} --set FIELD=TEXT`, "edit it"],
      [`review ${id} --reject --reason TEXT`, "turn it down"],
    ),
  ];
}

export function renderRemaining(queued: number, others: number): string[] {
  return [
    queued === 0 ? "The queue is empty." : `${count(queued, "fix is", "fixes are")} still in the queue.`,
    ...nextSteps(others > 0 && ["review --all", `see ${count(others, "fix", "fixes")} only proposed, or blocked`]),
  ];
}

export function describeEdit(original: string, edit: StoredFix): string {
  if (edit.id === original) return `${original} is unchanged.`;
  return `Your edit is queued as ${edit.id}. The evidence for ${original} does not count for it.`;
}

export function describeRejection({ id }: StoredFix): string {
  return `Rejected ${id}. It will not be proposed again, unless you run \`${COMMAND} review ${id} --reopen\`.`;
}
