import { type Command, InvalidArgumentError, Option } from "commander";
import { FlywheelError } from "../../core/model/errors.js";
import type { StoredFix } from "../../core/model/fix.js";
import type { EditableFields } from "../../fix/review/edit.js";
import type { Flywheel } from "../../workflows/api/flywheel.js";
import type { ReviewItem } from "../../workflows/api/review.js";
import { type CommonFlags, FIX_ID, withCommonFlags, withFlywheel } from "../options.js";
import { describeEdit, describeRejection, renderQueue, renderRemaining } from "../render/review.js";
import { editInEditor } from "../review/editor.js";
import { walk } from "../review/walk.js";
import { canAsk, nextSteps, notice, print, show } from "../terminal.js";
import { reportApplied } from "./fix.js";

interface ReviewFlags extends CommonFlags {
  readonly all?: boolean;
  readonly list?: boolean;
  readonly approve?: boolean;
  readonly edit?: boolean;
  readonly set?: EditableFields;
  readonly reject?: boolean;
  readonly reason?: string;
  readonly reopen?: boolean;
}

const ANSWERS = ["approve", "edit", "set", "reject", "reopen"] as const;

export function addReviewCommand(program: Command): void {
  withCommonFlags(program.command("review"))
    .description("walk the fixes that wait for you: approve, edit, reject or skip each")
    .argument("[fix]", `only this one: ${FIX_ID}`)
    .option("--all", "also the fixes that were only proposed, or blocked")
    .option("--list", "print them and ask nothing, as happens without a terminal")
    .addOption(answerOption("--approve", "land the fix; it never overrides a block"))
    .addOption(answerOption("--edit", "change the fix in $VISUAL or $EDITOR; it loses its evidence"))
    .addOption(answerOption("--set <field=text>", "the same without an editor; may be repeated").argParser(addField))
    .addOption(answerOption("--reject", "turn the fix down, so that it is not proposed again"))
    .option("--reason <text>", "with --reject: what the next writer is told")
    .addOption(answerOption("--reopen", "put a rejected or superseded fix back in the queue"))
    .action((id: string | undefined, flags: ReviewFlags, command: Command) => {
      const given = ANSWERS.find((name) => flags[name]);
      if (given && id === undefined) command.error(`error: '--${given}' needs a fix's id`);
      if (flags.reason !== undefined && !flags.reject) command.error("error: '--reason' goes with '--reject'");
      return withFlywheel(flags, (flywheel) =>
        given && id !== undefined ? answer(flywheel, id, flags) : browse(flywheel, id, flags),
      );
    });
}

function answerOption(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.conflicts([...ANSWERS, "all", "list"].filter((name) => name !== option.name()));
}

function addField(text: string, fields: EditableFields | undefined): EditableFields {
  const at = text.indexOf("=");
  if (at < 1) throw new InvalidArgumentError('Give a field and its text, such as advice="Use pnpm."');
  return { ...fields, [text.slice(0, at)]: text.slice(at + 1) };
}

async function answer(flywheel: Flywheel, id: string, flags: ReviewFlags): Promise<void> {
  const { review } = flywheel;
  const { json, reason, set } = flags;
  if (flags.approve) return reportApplied(flywheel, await review.approve(id), json);
  if (flags.reject) return show(json, review.reject(id, { reason }), (fix) => [describeRejection(fix)]);
  if (flags.reopen) return show(json, review.reopen(id), (fix) => [`${fix.id} is back in the queue.`]);
  const item = review.show(id);
  const edit = set ? review.edit(id, set) : await editInEditor(flywheel, item);
  show(json, edit, () => [
    describeEdit(item.fix.id, edit),
    ...nextSteps([`measure ${edit.id}`, "test it"], [`review ${edit.id}`, "read it and decide"]),
  ]);
}

async function browse(flywheel: Flywheel, id: string | undefined, { all, list, json }: ReviewFlags): Promise<void> {
  const { review } = flywheel;
  const fixes = id === undefined ? review.queue({ all }) : [review.show(id).fix];
  const remaining = (): string[] => {
    const queued = review.queue().length;
    return renderRemaining(queued, all ? 0 : review.queue({ all: true }).length - queued);
  };
  if (json || list || !canAsk() || fixes.length === 0)
    return show(json, readableItems(flywheel, fixes), fixes.length > 0 ? renderQueue : remaining);
  await walk(flywheel, fixes);
  print(["", ...remaining()]);
}

/** The fixes that can be shown. An error in one, such as an unreadable file, does not hide the others. */
function readableItems({ review }: Flywheel, fixes: readonly StoredFix[]): ReviewItem[] {
  return fixes.flatMap(({ id }) => {
    try {
      return review.show(id);
    } catch (error) {
      if (!(error instanceof FlywheelError)) throw error;
      notice(`${id} is left out. ${error.message}`);
      process.exitCode = 1;
      return [];
    }
  });
}
