import { type Command, Option } from "commander";
import { isGuard, setupOf } from "../../core/model/change.js";
import type { Evidence } from "../../core/model/evidence.js";
import type { FixState, StoredFix } from "../../core/model/fix.js";
import { describeHookFault, type HookFault } from "../../fix/apply/hook.js";
import type { Plan } from "../../fix/apply/plan.js";
import type { Flywheel } from "../../workflows/api/flywheel.js";
import type { Written } from "../../workflows/api/written.js";
import { type CommonFlags, FIX_ID, withCommonFlags, withFlywheel } from "../options.js";
import { renderEvidence } from "../render/evidence.js";
import { renderChange, renderFixTable, renderPlan, renderSetup } from "../render/fix.js";
import { canAsk, confirm, nextSteps, notice, oneLine, print, show } from "../terminal.js";

const STATES: readonly FixState[] = ["proposed", "queued", "blocked", "superseded", "applied", "undone", "rejected"];

/** The commands that land fixes, take them back and list them. */
export function addFixCommands(program: Command): void {
  withCommonFlags(program.command("apply"))
    .description("land a fix, if the gate lets it; a set-up command is printed for you to run")
    .argument("<fix>", FIX_ID)
    .option("--yes", "give your approval; it never overrides a block")
    .action((id: string, flags: CommonFlags & { yes?: boolean }) =>
      withFlywheel(flags, async (flywheel) => {
        const plan = flywheel.plan(id);
        const approved = flags.yes === true || (!flags.json && (await askForApproval(plan)));
        const written = await flywheel.apply(id, { approved });
        if (plan.fix.state === "applied" && written.replay) await reportReplay(written, written.replay, flags.json);
        else await reportApplied(flywheel, written, flags.json);
      }),
    );

  withCommonFlags(program.command("undo"))
    .description("take a fix back out")
    .argument("<fix>", FIX_ID)
    .action((id: string, flags: CommonFlags) =>
      withFlywheel(flags, async (flywheel) => {
        const written = await flywheel.undo(id);
        const headline = written.diff
          ? "Undid"
          : setupOf(written.fix) !== null && written.notices
            ? "Withdrew your approval of"
            : "Already gone:";
        show(flags.json, written, () => renderWritten(headline, written));
        for (const text of written.notices ?? []) notice(text);
      }),
    );

  withCommonFlags(program.command("fixes"))
    .description("list fixes, among them those queued for you")
    .addOption(new Option("--state <state>", "only fixes in this state").choices(STATES))
    .action((flags: CommonFlags & { state?: FixState }) =>
      withFlywheel(flags, (flywheel) => {
        const fixes = flywheel.fixes().filter(({ state }) => state === (flags.state ?? state));
        show(flags.json, fixes, renderFixTable);
      }),
    );
}

/** Says what landed. A set-up command is printed for the user to run, and on a terminal its witness is then replayed. */
export async function reportApplied(flywheel: Flywheel, written: Written, json: boolean | undefined): Promise<void> {
  const { fix, target, diff, setup, replay, notices = [] } = written;
  show(json, written, () =>
    setup === undefined
      ? [
          ...renderWritten(diff ? "Applied" : "Already applied:", written),
          ...nextSteps([`undo ${fix.id}`, "take it back out"]),
        ]
      : [`Recorded your approval of ${fix.id}. Flywheel does not run the command.`, ...renderSetup(setup, target)],
  );
  for (const text of notices) notice(text);
  noticeMissingHooks(flywheel, [fix]);
  if (!replay) return;
  if (!json && canAsk() && (await confirm("Have you run it?"))) print(renderEvidence(await replay()));
  else notice(`Once you have run it, \`flywheel apply ${fix.id}\` replays the command that failed.`);
}

async function reportReplay(
  written: Written,
  replay: () => Promise<Evidence>,
  json: boolean | undefined,
): Promise<void> {
  const evidence = await replay();
  const isStillRed = evidence.verdict === "not_fixed";
  show(json, { ...written, evidence: [evidence] }, () => [
    ...renderEvidence(evidence),
    ...(isStillRed && written.setup ? ["", ...renderSetup(written.setup, written.target)] : []),
  ]);
}

export function noticeMissingHooks(flywheel: Flywheel, landed: readonly StoredFix[]): void {
  if (landed.some(isGuard)) noticeHookFaults(flywheel.hookFaults());
}

export function noticeHookFaults(faults: readonly HookFault[]): void {
  for (const fault of faults) notice(oneLine(describeHookFault(fault)));
}

function renderWritten(headline: string, { fix, target, diff }: Written): string[] {
  return [`${headline} ${fix.kind} ${fix.id} (${oneLine(target)}).`, ...renderChange(fix, diff)];
}

async function askForApproval(plan: Plan): Promise<boolean> {
  const isLanded = plan.fix.state === "applied" && !plan.isMissing;
  const isWanted = isLanded ? plan.unapproved.length > 0 : plan.gate.ruling === "needs_approval";
  if (!isWanted || !canAsk()) return false;
  print([...renderPlan(plan), ""]);
  return confirm(isLanded ? "Keep it?" : "Apply it?");
}
