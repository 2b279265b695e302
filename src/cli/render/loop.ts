import { isGuard, setupOf } from "../../core/model/change.js";
import { distinct, groupBy } from "../../core/model/collections.js";
import { standingOf } from "../../core/model/standing.js";
import { count } from "../../core/model/text.js";
import type { Plan } from "../../fix/apply/plan.js";
import type { LoopReport } from "../../workflows/loop/loop.js";
import type { LoopStep } from "../../workflows/loop/step.js";
import { dim, type Fact, facts, green, hanging, nextSteps, oneLine, red, yellow } from "../terminal.js";
import { describeEvidence } from "./evidence.js";
import { heading } from "./figures.js";
import { describeGate, isContradicted } from "./fix.js";

const LISTED = 5;
const ONLY_COUNTED: readonly LoopStep["result"][] = ["no_fix_known", "already_fixed", "rejected", "not_asked"];
const REASON_LABELS: Partial<Record<LoopStep["result"], string>> = {
  error: "error",
  regressed: "not fixed",
  out_of_reach: "not fixed",
};

export function renderLoop({ steps, dryRun }: LoopReport): string[] {
  const unfixable = steps.flatMap(({ result, cluster }) => (result === "no_fix_known" ? cluster : []));
  const amount = (result: LoopStep["result"]): number => steps.filter((step) => step.result === result).length;
  const shown = steps.filter(({ result }) => !ONLY_COUNTED.includes(result));
  const unasked = groupBy(
    steps.filter(({ result }) => result === "not_asked"),
    ({ reason }) => reason ?? "",
  );
  const totals = [
    [amount("applied"), "applied"],
    [amount("queued"), dryRun ? "to be queued" : "queued"],
    [amount("blocked"), "blocked"],
    [amount("would_ask"), "for the writer"],
    [amount("not_asked"), "not sent to the writer"],
    [amount("rejected"), "whose fix you rejected"],
    [amount("missing"), "no longer in place"],
    [amount("regressed"), "back after a fix"],
    [amount("out_of_reach"), "beyond the reach of a fix"],
    [amount("error"), "with an error"],
    [amount("already_fixed"), "already fixed"],
    [amount("no_fix_known"), "with no known fix"],
  ].flatMap(([number, what]) => (number ? `${number} ${what}` : []));
  return [
    ...shown.flatMap((step) => [...renderStep(step, dryRun), ""]),
    ...unfixable
      .slice(0, LISTED)
      .map(({ id, title }) => hanging(dim("No fix is known: "), `${oneLine(title)}  ${dim(id)}`)),
    ...[...unasked]
      .slice(0, LISTED)
      .map(([reason, { length }]) => hanging(dim(`Not asked about ${count(length, "failure")}: `), oneLine(reason))),
    steps.length === 0
      ? "No avoidable failure has recurred in two sessions or more, so there is nothing to fix."
      : hanging(
          "",
          `${count(distinct(steps.map(({ cluster }) => cluster.id)).length, "recurring failure")}: ${totals.join(", ")}.`,
        ),
    ...(dryRun ? ["This was a dry run: nothing was replayed, written or stored."] : []),
  ];
}

function renderStep({ cluster, result, reason, plan }: LoopStep, dryRun: boolean): string[] {
  const paint = result === "applied" ? green : result === "queued" ? yellow : red;
  const title = hanging("", heading(cluster.title, cluster.id));
  if (!plan) return [title, ...facts([[REASON_LABELS[result] ?? "writer", reason && oneLine(reason)]])];
  const { proof, experiment } = standingOf(plan.fix, plan.evidence);
  const { author } = plan.fix;
  return [
    title,
    ...facts([
      [plan.fix.kind, oneLine(plan.fix.advice)],
      ["written by", author ? oneLine([author.writer, author.model ?? ""].join(" ")) : null],
      placeOf(plan),
      ["why", reason && oneLine(reason)],
      ["evidence", proof ? describeEvidence(proof) : null],
      ["effect", experiment ? describeEvidence(experiment) : null],
      ["gate", result === "queued" && plan.fix.state === "applied" ? null : describeGate(plan.gate)],
      ["result", dryRun ? null : `${paint(result)} ${plan.fix.id}`],
    ]),
  ];
}

function placeOf({ fix, target }: Plan): Fact {
  const setup = setupOf(fix);
  if (setup !== null) return ["set-up", oneLine(setup)];
  return ["file", isGuard(fix) ? null : oneLine(target)];
}

export function renderLoopSteps({ steps, dryRun }: LoopReport): string[] {
  const plans = (result: LoopStep["result"]): Plan[] =>
    steps.flatMap((step) => (step.result === result && step.plan ? step.plan : []));
  const [applied] = plans("applied");
  const worthLanding = [...plans("missing"), ...plans("queued")].filter(
    ({ fix }) => !isContradicted(fix) && fix.source !== "placeholder",
  );
  const queued = worthLanding.find(({ gate }) => gate.ruling === "allow") ?? worthLanding[0];
  if (dryRun) return [];
  const approval = queued?.gate.ruling === "allow" ? "" : " --yes";
  return nextSteps(
    queued !== undefined && [`show ${queued.fix.id}`, "read a fix that waits for you"],
    queued !== undefined && [`apply ${queued.fix.id}${approval}`, "land it"],
    applied !== undefined && [`undo ${applied.fix.id}`, "take a fix back out"],
  );
}
