import type { Command } from "commander";
import { editsInstructions } from "../../core/model/change.js";
import { count } from "../../core/model/text.js";
import type { DemoReport } from "../../workflows/demo/demo.js";
import { runDemo } from "../../workflows/demo/demo.js";
import { withStep } from "../progress.js";
import { renderDiff } from "../render/fix.js";
import { renderVerification } from "../render/ledger.js";
import { renderLoop } from "../render/loop.js";
import { renderSummary } from "../render/summary.js";
import { bold, cyan, hanging, nextSteps, show } from "../terminal.js";

export function addDemoCommand(program: Command): void {
  program
    .command("demo")
    .description("run the real loop on a scratch project with sample transcripts")
    .option("--json", "print the result as JSON")
    .action(async (flags: { json?: boolean }) => {
      const report = await withStep("Running the loop on the samples", () => runDemo(process.env.PATH));
      show(flags.json, report, renderDemo);
      if (report.undone.length === 0 || !report.restored || !report.ledger.ok) process.exitCode = 1;
    });
}

function renderDemo({ summary, loop, undone, restored, ledger }: DemoReport): string[] {
  const stage = (command: string): string[] => ["", bold(cyan(`$ flywheel ${command}`.trim()))];
  const notes = loop.steps.flatMap(
    ({ result, plan }) => (result === "applied" && plan && editsInstructions(plan.fix) && plan.diff) || [],
  );
  return [
    hanging(
      "",
      "These transcripts are made-up samples. The loop is the real one, on a scratch project: your own store and files are left alone.",
    ),
    ...stage(""),
    ...renderSummary(summary),
    ...stage("loop --mode auto --apply"),
    ...renderLoop(loop),
    ...notes.flatMap((diff) => ["", ...renderDiff(diff)]),
    ...stage(`undo ${undone.length === 1 ? undone[0]?.fix.id : "…"}`),
    `Undid ${count(undone.length, "fix", "fixes")}. The project is ${restored ? "byte for byte" : "NOT"} as it was.`,
    ...stage("ledger verify"),
    ...renderVerification(ledger),
    ...nextSteps(["", "see what your own agent keeps wasting time on"]),
  ];
}
