import { type Command, Option } from "commander";
import { checkOutput } from "../../platform/system/output-file.js";
import type { ProposeOptions } from "../../workflows/loop/propose.js";
import {
  type FilterFlags,
  kindOption,
  parseSeconds,
  withFilterFlags,
  withFlywheel,
  withWriterFlags,
} from "../options.js";
import { withStep } from "../progress.js";
import { renderPlan, renderPlanSteps } from "../render/fix.js";
import { SAVED_FIX, saveJson } from "../save-json.js";
import { notice, show } from "../terminal.js";

interface ProposeFlags extends FilterFlags, ProposeOptions {
  readonly cluster: string;
  readonly brief?: boolean;
  readonly out?: string;
  readonly timeout?: number;
  readonly forceDemo?: boolean;
}

export function addProposeCommand(program: Command): void {
  const command = withFilterFlags(program.command("propose"))
    .description("derive a fix for a cluster from what worked, have a model write one, or word it yourself")
    .requiredOption("--cluster <id>", "the cluster's id, the start of it, or its signature")
    .addOption(kindOption("the kind of fix (default: a note, or what the writer chooses)"))
    .option("--target <file>", "the file to change (default, for a note: the one that the client loads)")
    .addOption(
      new Option("--text <advice>", "your own wording for a note or a guard").conflicts(["llmCommand", "brief"]),
    )
    .option("--command <command>", "with --text: the newest failed command as it should have been, to test the advice");
  withWriterFlags(command)
    .option("--timeout <seconds>", "the time limit for each of the writer's replies (default: 180)", parseSeconds)
    .option("--force-demo", "ask the writer even about the ordinary feedback of development")
    .option("--out <file>", "also save the fix there, as JSON")
    .addOption(new Option("--brief", "only print what a writer would be sent").conflicts("out"))
    .action((flags: ProposeFlags) =>
      withFlywheel(flags, async (flywheel) => {
        if (flags.brief) {
          return show(flags.json, await flywheel.brief(flags.cluster, flags), ({ text }) => [text.trimEnd()]);
        }
        if (flags.out !== undefined) checkOutput(flags.out, SAVED_FIX);
        const { id, author } = await withStep("Proposing a fix", () =>
          flywheel.propose(flags.cluster, { ...flags, writerTimeoutMs: flags.timeout, force: flags.forceDemo }),
        );
        const plan = flywheel.plan(id);
        const { fix, ...rest } = plan;
        const result = { ...fix, ...rest };
        if (flags.out !== undefined)
          saveJson(flags.out, SAVED_FIX, result, `The fix is stored all the same: see \`flywheel show ${id}\`.`);
        if (!author && (flags.llmCommand || (flags.llm && flags.llm !== "none")))
          notice("The transcripts already hold this fix, so no writer was asked.");
        const [witness] = fix.criterion.witnesses;
        if (flags.text !== undefined && fix.correction === null && witness)
          notice(
            `The text advises no command that can be tested. With --command, say what \`${witness.command}\` should have been.`,
          );
        show(flags.json, result, () => [...renderPlan(plan), ...renderPlanSteps(plan)]);
      }),
    );
}
