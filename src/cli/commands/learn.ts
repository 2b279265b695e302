import { type Command, InvalidArgumentError, Option } from "commander";
import { isSimulated } from "../../core/model/run.js";
import { DEFAULTS, LESSON_WRITERS, type LearnOptions } from "../../workflows/learn/options.js";
import { type CommonFlags, collect, parseCount, parseSeconds, withCommonFlags, withFlywheel } from "../options.js";
import { withProgress } from "../progress.js";
import { renderLearning, renderLearningRuns, SIMULATED } from "../render/learning.js";
import { agentChoiceOf, executorOptionsOf, type RunFlags, withRunFlags } from "../run-flags.js";
import { notice, show } from "../terminal.js";

interface LearnFlags extends CommonFlags, RunFlags, Omit<LearnOptions, "agent" | "writer"> {
  readonly writer?: LearnOptions["llm"];
  readonly writerCommand?: string;
  readonly writerTimeout?: number;
  readonly list?: boolean;
}

export function addLearnCommands(program: Command): void {
  const writer = new Option("--writer <writer>", "who writes the lessons (default: fake with the fake agent)");
  const command = withCommonFlags(program.command("learn"))
    .description("have an agent learn lessons from its failures on a suite of graded tasks")
    .option("--suite <folder>", "your own tasks, or the name of a shipped suite (default: the default suite)")
    .addOption(writer.choices(LESSON_WRITERS).conflicts("writerCommand"))
    // The same option under the name that `propose` and `loop` give it.
    .addOption(new Option("--llm <writer>").choices(LESSON_WRITERS).conflicts("writer").hideHelp())
    .option("--writer-command <command>", "a shell command that reads the brief and prints the lesson")
    .option("--model <name>", "the writer's model")
    .option("--base-url <url>", "the address of an anthropic or openai writer")
    .option(
      "--writer-tokens <count>",
      `the longest reply from that address (default: ${DEFAULTS.writerTokens})`,
      parseCount,
    )
    .option("--writer-timeout <seconds>", "the time limit for each reply (default: 180)", parseSeconds)
    .option("--rounds <count>", `the most rounds (default: ${DEFAULTS.rounds})`, parseCount)
    .option(
      "-K, --rollouts <counts>",
      `runs of each training task in a round, or 1,2,4 for a sweep (default: ${DEFAULTS.rollouts})`,
      (text) => text.split(",").map(parseCount),
    )
    .option("--lessons-per-round <count>", "try several lessons on one round's rollouts (default: 1)", parseCount)
    .option("--train-tasks <count>", "use a sample of the training tasks", parseCount)
    .option("--validation-tasks <count>", "use a sample of the validation tasks", parseCount)
    .option(
      "--max-pairs <count>",
      `the most pairs of runs to test a lesson on (default: ${DEFAULTS.maxPairs})`,
      parseCount,
    )
    .option("--replicates <count>", "learn this many times afresh, and report the spread", parseCount)
    .option("--seed <number>", `the first replicate's seed (default: ${DEFAULTS.seed})`, parseSeed)
    .option("--blame", "find the step that sank a failed run, and tell the writer")
    .option("--add <lesson>", "test a lesson of your own in the first round; repeatable", collect)
    .option("--drop <id>", "learn without this lesson; repeatable", collect)
    .option("--target <file>", "the file to propose kept lessons for (default: this project's instructions)")
    .option("--list", "only list the learning runs so far");
  withRunFlags(command).action((flags: LearnFlags) =>
    withFlywheel(flags, async ({ learning }) => {
      if (flags.list) return show(flags.json, learning.list(), renderLearningRuns);
      const { writer: named = flags.llm, writerCommand: llmCommand, writerTimeout: writerTimeoutMs, ...rest } = flags;
      const agent = agentChoiceOf(flags);
      const isWriterChosen = llmCommand !== undefined || flags.model !== undefined || flags.baseUrl !== undefined;
      const llm = named ?? (isSimulated(agent) && !isWriterChosen ? "fake" : undefined);
      const report = await withProgress((progress) =>
        learning.run({ ...rest, agent, llm, llmCommand, writerTimeoutMs, ...executorOptionsOf(flags, progress) }),
      );
      if (flags.json && report.simulated) notice(SIMULATED);
      show(flags.json, report, renderLearning);
    }),
  );
}

function parseSeed(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number of up to nine digits.");
}
