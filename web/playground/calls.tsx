import type { JSX } from "preact";
import type { CallStatus } from "../../src/core/model/call.js";
import { capitalised, count } from "../../src/core/model/text.js";
import { Badge, type IconName, type Tone } from "../shared/icon.js";
import type { Finding, Labelled, Turn } from "./turns.js";

const LOOKS: Record<CallStatus, readonly [Tone, IconName]> = {
  ok: ["good", "check"],
  failed: ["bad", "cross"],
  excused: ["plain", "dash"],
  unknown: ["plain", "question"],
};

const NATURES = {
  friction: "a fix could prevent it",
  work: "the ordinary feedback of development",
};

export function StatusBadge({ status }: { status: CallStatus }): JSX.Element {
  const [tone, icon] = LOOKS[status];
  return (
    <Badge tone={tone} icon={icon}>
      {status}
    </Badge>
  );
}

export function FindingFacts({ finding, input }: { finding: Finding; input: string | null }): JSX.Element {
  return (
    <dl class="finding">
      <dt>Signature</dt>
      <dd>
        <code class="signature">{finding.signature}</code>
      </dd>
      <dt>Class</dt>
      <dd>
        <samp>{finding.class}</samp>
      </dd>
      <dt>Nature</dt>
      <dd>
        <samp>{finding.nature}</samp> <span class="muted">· {NATURES[finding.nature]}</span>
      </dd>
      {finding.message && (
        <>
          <dt>Telling line</dt>
          <dd>
            <samp class="clamped">{finding.message}</samp>
          </dd>
        </>
      )}
      {finding.hidden && (
        <>
          <dt>Hidden</dt>
          <dd>It looked fine to the client: a pipe or a later command hid the exit code.</dd>
        </>
      )}
      {finding.recovery && (
        <>
          <dt>Worked next</dt>
          <dd>
            {finding.recovery === input ? "The same, on a later try" : <samp class="clamped">{finding.recovery}</samp>}
          </dd>
        </>
      )}
    </dl>
  );
}

/** `calls` are those of the turn's to show. */
export function TurnCard({ turn, calls = turn.calls }: { turn: Turn; calls?: readonly Labelled[] }): JSX.Element {
  const outcome = turn.label === "unknown" ? "outcome unknown" : `episode: ${turn.label} (${turn.tier})`;
  return (
    <section class="card panel turn">
      <div class="turn-head">
        <blockquote class="clamped">{turn.prompt || <span class="muted">No prompt was recorded.</span>}</blockquote>
        <p class="muted small">{[count(turn.calls.length, "call"), outcome].join(" · ")}</p>
      </div>
      <ol class="rows calls plain">
        {calls.map((call, index) => (
          <li key={index} class={call.status}>
            <StatusBadge status={call.status} />
            <span class="tool muted small one-line">{call.tool}</span>
            <samp class={call.failure ? "input clamped" : "input one-line"}>{call.input}</samp>
            {call.excuse && <p class="muted small">{capitalised(call.excuse)}, so it is no failure.</p>}
            {call.failure && <FindingFacts finding={call.failure} input={call.input} />}
          </li>
        ))}
      </ol>
    </section>
  );
}
