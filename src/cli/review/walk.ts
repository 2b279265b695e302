import { FlywheelError } from "../../core/model/errors.js";
import type { StoredFix } from "../../core/model/fix.js";
import type { Flywheel } from "../../workflows/api/flywheel.js";
import type { ReviewItem } from "../../workflows/api/review.js";
import { reportApplied } from "../commands/fix.js";
import { withStep } from "../progress.js";
import { describeEdit, describeRejection, renderReviewItem } from "../render/review.js";
import { ask, dim, notice, print } from "../terminal.js";
import { editInEditor } from "./editor.js";

type Choice = "approve" | "edit" | "measure" | "reject" | "skip" | "quit";

/** After a choice: a fix to show, the next in the queue, or the end. */
type Next = Pick<StoredFix, "id"> | "next" | "quit";

/** Takes a person through these fixes. Each decision is stored at once, so they can stop at any point. */
export async function walk(flywheel: Flywheel, fixes: readonly StoredFix[]): Promise<void> {
  for (const [index, { id, state }] of fixes.entries()) {
    // An earlier answer, or another process, may have settled it by now.
    if (flywheel.fixes().find((fix) => fix.id === id)?.state !== state) continue;
    let next: Next = { id };
    while (typeof next === "object") {
      print(["", dim(`Fix ${index + 1} of ${fixes.length}`)]);
      next = await consider(flywheel, next.id);
    }
    if (next === "quit") return;
  }
}

async function consider(flywheel: Flywheel, id: string): Promise<Next> {
  const item = await reportingErrors(async () => flywheel.review.show(id));
  if (item === null) return "next";
  print([...renderReviewItem(item), ""]);
  for (;;) {
    const choice = await choose(choicesFor(item));
    const next = await reportingErrors(() => act(flywheel, item, choice));
    if (next !== null) return next;
  }
}

function choicesFor({ gate }: ReviewItem): Choice[] {
  return gate.ruling === "block"
    ? ["edit", "reject", "skip", "quit"]
    : ["approve", "edit", "measure", "reject", "skip", "quit"];
}

async function act(flywheel: Flywheel, item: ReviewItem, choice: Choice): Promise<Next> {
  const { id } = item.fix;
  switch (choice) {
    case "approve":
      if (groundsOf(flywheel.review.show(id)) !== groundsOf(item)) {
        notice("The diff or the gate's reasons changed while you were reading. Nothing was written.");
        return { id };
      }
      await reportApplied(flywheel, await flywheel.review.approve(id), false);
      return "next";
    case "edit": {
      const edit = await editInEditor(flywheel, item);
      print([describeEdit(id, edit)]);
      return edit;
    }
    case "measure":
      await withStep(`Measuring ${id}`, () => flywheel.measure(id));
      return { id };
    case "reject": {
      const reason = await ask("Why? The next writer is told. (Enter to leave it out) ");
      if (reason === null) return "quit";
      print([describeRejection(flywheel.review.reject(id, { reason }))]);
      return "next";
    }
    case "skip":
      return "next";
    case "quit":
      return "quit";
  }
}

function groundsOf({ diff, gate }: ReviewItem): string {
  return JSON.stringify([diff, gate]);
}

/** Asks for one of the choices. There is no default, so a stray Enter decides nothing. */
async function choose(choices: readonly Choice[]): Promise<Choice> {
  const question = `${choices.map((choice) => `[${choice[0]}]${choice.slice(1)}`).join(", ")}? `;
  for (;;) {
    const answer = (await ask(question))?.trim().toLowerCase() ?? "quit";
    const choice = choices.find((each) => each === answer || each[0] === answer);
    if (choice) return choice;
  }
}

/** Prints an error in one fix, such as an unreadable file, and lets the review go on. */
async function reportingErrors<Result>(work: () => Promise<Result>): Promise<Result | null> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof FlywheelError)) throw error;
    notice(`${error.message}\n${error.remedy}`);
    return null;
  }
}
