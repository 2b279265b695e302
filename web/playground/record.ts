import type { GateDecision } from "../../src/core/model/decision.js";
import type { Evidence } from "../../src/core/model/evidence.js";
import type { DemoReport } from "../../src/workflows/demo/demo.js";
import { type Turn, Turns } from "./turns.js";

/** What the page shows of one run of the demo. `scripts/record-demo.mjs` keeps it in `recording.json`. */
export type Recording = ReturnType<typeof partsShown>;
export type RecordedStep = Recording["steps"][number];
export type RecordedFix = NonNullable<RecordedStep["fix"]>;

/** The scratch folder gets the name that it has in the samples. A shell names itself by its path on this machine, which goes. */
export function recordingOf(report: DemoReport): Recording {
  const scratch = report.episodes[0]?.project?.replace(/\/shop$/, "");
  if (!scratch) throw new Error("The demo read no sample.");
  const spelling = JSON.stringify(scratch).slice(1, -1);
  const text = JSON.stringify(partsShown(report)).replaceAll(spelling, "/sample");
  return JSON.parse(text.replace(/(?:\/[\w.@-]+)+\/(?=(?:ba|z)sh:)/g, ""));
}

function partsShown({ summary, episodes, loop, decisions, ledger, restored }: DemoReport) {
  return {
    agents: summary.agents.map(({ agent, sessions, calls, failed }) => ({ agent, sessions, calls, failed })),
    turns: turnsOf(episodes),
    steps: loop.steps.map(stepOf),
    entries: decisions.map(({ seq, event, subject, decidedBy, prev, hash }) => ({
      seq,
      event,
      subject,
      decidedBy,
      prev,
      hash,
    })),
    verified: ledger.ok,
    restored,
  };
}

function turnsOf(episodes: DemoReport["episodes"]): Turn[] {
  const turns = new Turns();
  for (const { calls, ...episode } of episodes) {
    turns.addEpisode(episode);
    for (const call of calls) turns.addCall(call);
  }
  return turns.finish();
}

function stepOf({ cluster, result, reason, plan }: DemoReport["loop"]["steps"][number]) {
  const { title, signature, calls, sessions, detour, workaround } = cluster;
  return {
    cluster: { title, signature, calls, sessions, detour, worked: workaround?.summary ?? null },
    result,
    reason,
    fix: plan && {
      id: plan.fix.id,
      kind: plan.fix.kind,
      source: plan.fix.source,
      target: plan.target,
      diff: plan.diff,
      gate: plan.gate as GateDecision,
      evidence: plan.evidence.map(measurementOf),
    },
  };
}

function measurementOf({ method, verdict, detail, runs = [] }: Evidence) {
  return { method, verdict, detail, runs };
}
