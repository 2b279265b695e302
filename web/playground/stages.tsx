import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { clientNamed } from "../../src/clients/registry.js";
import { sum } from "../../src/core/model/collections.js";
import { duration } from "../../src/core/model/format.js";
import { capitalised, count, grouped } from "../../src/core/model/text.js";
import { StateBadge, VerdictBadge } from "../atlas/parts/badges.js";
import { Panel, Prose, Stats } from "../atlas/parts/text.js";
import { Badge } from "../shared/icon.js";
import { TurnCard } from "./calls.js";
import type { RecordedFix, RecordedStep, Recording } from "./record.js";
import recorded from "./recording.json" with { type: "json" };
import type { Turn } from "./turns.js";

const { agents, turns, steps, entries, verified, restored } = recorded as unknown as Recording;

export interface Stage {
  readonly name: string;
  readonly title: string;
  readonly text: string;
  /** What does this step by itself. */
  readonly command: string;
  readonly draw: () => JSX.Element;
}

export const STAGES: readonly Stage[] = [
  {
    name: "harvest",
    title: "Read what the agents already wrote",
    text: "Every session leaves a transcript. Flywheel finds them, whichever client wrote them, and removes secrets before it stores anything.",
    command: "harvest",
    draw: Harvest,
  },
  {
    name: "label",
    title: "Judge each call",
    text: "The command, its output and its exit code are read together, by rules and with no model. A failure gets a signature: its cause, without the incidentals. The later call that worked holds the fix.",
    command: "export calls",
    draw: Label,
  },
  {
    name: "cluster",
    title: "Group what one fix would cure",
    text: "Failures with the same signature come together, across sessions and clients. Clusters are ranked by how widely they recur and by the detour that they cost.",
    command: "clusters",
    draw: Clusters,
  },
  {
    name: "propose",
    title: "Turn what worked into a fix",
    text: "Where sessions agree on a way round, it becomes a note in a file that the agent really loads. What will count as success is fixed first, from the recorded failure.",
    command: "propose --cluster ID",
    draw: () => <EachFix draw={Proposal} otherwise={({ reason }) => reason} />,
  },
  {
    name: "gate",
    title: "Decide what may be written",
    text: "Every change passes one gate, which allows it, asks a person, or blocks it. It rules again just before a write, with the evidence of the next step in hand. These are those last rulings.",
    command: "queue",
    draw: () => <EachFix draw={Ruling} />,
  },
  {
    name: "measure",
    title: "Prove it, or say that it cannot be proved",
    text: "In a sandbox, the recorded command must still fail the same way, and the advised one must work. That shows that a note is true. Whether an agent follows it takes a trial.",
    command: "measure FIX",
    draw: () => <EachFix draw={Proof} />,
  },
  {
    name: "attest",
    title: "Keep a record, and a way back",
    text: "Each decision goes into a signed ledger, and names the hash of the one before. It holds only ids and hashes: the titles here come from the store. The demo ends by undoing what it applied.",
    command: "ledger verify",
    draw: Ledger,
  },
];

function Harvest(): JSX.Element {
  const total = (what: "sessions" | "calls" | "failed") => [what, grouped(sum(agents, (each) => each[what]))] as const;
  return (
    <Panel title="What was found">
      <Stats of={[["clients", grouped(agents.length)], total("sessions"), total("calls"), total("failed")]} />
      <ol class="rows sessions plain">
        {turns.map(({ prompt, agent, calls }) => (
          <li key={prompt}>
            <span>{prompt}</span>
            <span class="muted small">
              {clientNamed(agent).displayName} · {count(calls.length, "call")}
            </span>
          </li>
        ))}
      </ol>
    </Panel>
  );
}

function Label(): JSX.Element {
  const [chosen, choose] = useState(0);
  return (
    <>
      <div class="inline">
        <span class="muted">Episode</span>
        <div class="segments">
          {turns.map(({ prompt }, index) => (
            <button key={prompt} type="button" aria-pressed={index === chosen} onClick={() => choose(index)}>
              <span class="visually-hidden">Episode </span>
              {index + 1}
            </button>
          ))}
        </div>
      </div>
      <TurnCard turn={turns[chosen] as Turn} />
    </>
  );
}

function ClusterCard({ step, children }: { step: RecordedStep; children: ComponentChildren }): JSX.Element {
  return (
    <section class="card panel">
      <h3>
        <Prose text={step.cluster.title} />
      </h3>
      {children}
    </section>
  );
}

function Clusters(): JSX.Element {
  return (
    <>
      {steps.map((step) => {
        const { signature, calls, sessions, detour, worked } = step.cluster;
        return (
          <ClusterCard key={signature} step={step}>
            <dl class="finding">
              <dt>Signature</dt>
              <dd>
                <code>{signature}</code>
              </dd>
              <dt>Seen</dt>
              <dd>
                {count(calls, "time")} in {count(sessions, "session")}
              </dd>
              <dt>Detour</dt>
              <dd>
                {[count(detour.calls, "call"), duration(detour.seconds), count(detour.tokens, "token")].join(" · ")}
              </dd>
              <dt>What worked</dt>
              <dd>{worked ? <Prose text={worked} /> : <span class="muted">Nothing on record</span>}</dd>
            </dl>
          </ClusterCard>
        );
      })}
    </>
  );
}

/** A cluster that has no fix is shown only if there is something to say `otherwise`. */
function EachFix(props: {
  draw: (props: { fix: RecordedFix }) => JSX.Element;
  otherwise?: (step: RecordedStep) => string | null;
}): JSX.Element {
  return (
    <>
      {steps
        .filter(({ fix }) => fix || props.otherwise)
        .map((step) => (
          <ClusterCard key={step.cluster.signature} step={step}>
            {step.fix ? <props.draw fix={step.fix} /> : <p class="muted">{props.otherwise?.(step)}</p>}
          </ClusterCard>
        ))}
    </>
  );
}

function Proposal({ fix: { kind, source, target, diff } }: { fix: RecordedFix }): JSX.Element {
  const added = diff?.split("\n").filter((line) => /^\+(?!\+\+ |$)/.test(line));
  return (
    <div class="diff">
      <p class="muted">
        {capitalised(kind)} in {target} · {source === "stock" ? "general advice" : "derived from what worked"}
      </p>
      <pre>
        {added?.map((line) => (
          <span key={line} class="added">
            {line}
          </span>
        ))}
      </pre>
    </div>
  );
}

function Ruling({ fix: { gate } }: { fix: RecordedFix }): JSX.Element {
  return (
    <>
      <p class="inline">
        <StateBadge state={gate.ruling} />
        {gate.ruling === "allow" ? "No objection, so the loop applied it." : "It waits in the queue, because:"}
      </p>
      {gate.objections.length > 0 && (
        <ul class="reasons">
          {gate.objections.map(({ code, message }) => (
            <li key={code}>{message}</li>
          ))}
        </ul>
      )}
    </>
  );
}

function Proof({ fix: { evidence } }: { fix: RecordedFix }): JSX.Element {
  return (
    <>
      {evidence.map(({ method, verdict, detail, runs }) => (
        <div key={method} class="stack">
          <p>
            <VerdictBadge verdict={verdict} /> <Prose text={detail} />
          </p>
          {runs.length > 0 && (
            <div class="pair">
              {runs.map(({ form, command, exitCode, output }) => (
                <div key={form} class={`call ${exitCode === 0 ? "good" : "bad"}`}>
                  <h4>
                    The {form} form <span>exit {exitCode}</span>
                  </h4>
                  <pre>$ {command}</pre>
                  <pre class="muted clamped">{output.trim()}</pre>
                </div>
              ))}
            </div>
          )}
        </div>
      ))}
    </>
  );
}

function Ledger(): JSX.Element {
  const short = (hash: string | null): string => hash?.replace("sha256:", "").slice(0, 8) ?? "start";
  const titleOf = (fix: string): string => steps.find((step) => step.fix?.id === fix)?.cluster.title ?? fix;
  return (
    <Panel title="The ledger">
      <ol class="rows ledger plain">
        {entries.map(({ seq, event, subject, decidedBy, prev, hash }) => (
          <li key={seq}>
            <StateBadge state={event} />
            <div>
              <Prose text={titleOf(subject)} />
              <p class="muted small">
                By {decidedBy === "gate" ? "the gate" : "a person"} ·{" "}
                <samp>
                  {short(prev)} → {short(hash)}
                </samp>
              </p>
            </div>
          </li>
        ))}
      </ol>
      <p class="inline">
        <Check holds={verified} what="The ledger verifies" />
        <Check holds={restored} what="AGENTS.md is byte for byte as it was" />
      </p>
    </Panel>
  );
}

function Check({ holds, what }: { holds: boolean; what: string }): JSX.Element {
  return (
    <Badge tone={holds ? "good" : "bad"} icon={holds ? "check" : "cross"}>
      {holds ? what : `Not so: ${what}`}
    </Badge>
  );
}
