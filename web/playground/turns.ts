import type { Call, CallStatus, Excuse, Recovery } from "../../src/core/model/call.js";
import { groupBy } from "../../src/core/model/collections.js";
import type { Outcome } from "../../src/core/model/episode.js";
import { type FailureClass, formatSignature, type Nature } from "../../src/core/model/signature.js";
import { Batch } from "../../src/diagnose/harvest/batch.js";
import { decode, type Rows } from "../../src/platform/store/tables/rows.js";

/** A call, as the page shows it. */
export interface Labelled {
  readonly tool: string;
  readonly input: string | null;
  readonly status: CallStatus;
  readonly excuse: Excuse | null;
  readonly failure: Finding | null;
}

export interface Finding {
  readonly title: string;
  readonly signature: string;
  readonly class: FailureClass;
  readonly nature: Nature;
  readonly message: string;
  readonly hidden: boolean;
  /** The later call that did the same job and worked. */
  readonly recovery: string | null;
}

/** An episode, as the page shows it. */
export interface Turn extends Pick<Outcome, "label" | "tier"> {
  readonly agent: string;
  readonly prompt: string;
  readonly calls: readonly Labelled[];
}

/** Takes what harvest would store, and gives it to the page instead. */
export class Turns extends Batch {
  finish(): Turn[] {
    const calls = new Map(this.calls);
    const rows = this.drain();
    const recoveries = recoveriesIn(rows);
    const inOrder = [...calls.values()].sort((a, b) => a.position - b.position);
    const byEpisode = groupBy(inOrder, ({ episode }) => episode);
    return rows.episodes.map(({ id, agent, prompt, label, tier }) => ({
      agent,
      prompt,
      label,
      tier,
      calls: (byEpisode.get(id) ?? []).map((call) => labelled(call, calls.get(recoveries.get(call.id)?.call ?? ""))),
    }));
  }
}

function recoveriesIn({ observations }: Rows): Map<string, Recovery | null> {
  const rows = decode<{ type: string; call: string; evidence: string }>("observations", observations);
  return new Map(
    rows.filter(({ type }) => type === "failure").map((row) => [row.call, JSON.parse(row.evidence).recovery]),
  );
}

function labelled({ tool, input, status, excuse, failure }: Call, recovery: Call | undefined): Labelled {
  if (!failure) return { tool, input, status, excuse, failure };
  const { diagnosis, message, hidden } = failure;
  const finding = {
    ...diagnosis,
    signature: formatSignature(diagnosis.signature),
    message,
    hidden,
    recovery: recovery ? (recovery.input ?? recovery.tool) : null,
  };
  return { tool, input, status, excuse, failure: finding };
}
