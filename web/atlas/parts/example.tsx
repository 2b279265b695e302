import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { duration } from "../../../src/core/model/format.js";
import { count } from "../../../src/core/model/text.js";
import type { Example, Step } from "../../../src/report/atlas/data.js";
import { Icon, type IconName } from "../../shared/icon.js";
import { useScene } from "../context.js";
import { compact, date } from "../format.js";
import { Panel } from "./text.js";

const MARKS: Record<Step["status"], IconName> = { ok: "check", failed: "cross", excused: "dash", unknown: "question" };

export function Examples({ all }: { all: readonly Example[] }): JSX.Element {
  const { data, figures } = useScene();
  const [chosen, choose] = useState(0);
  const matching = all.filter(({ day, place }) => figures.admits(day, place));
  const examples = matching.length > 0 ? matching : all;
  const example = examples[chosen] ?? examples[0];
  if (!example) {
    const reason = data.anonymized
      ? "An anonymized atlas holds no commands or errors."
      : "There was no room for an example.";
    return (
      <Panel title="What happened">
        <p class="muted">{reason}</p>
      </Panel>
    );
  }
  const switcher = examples.length > 1 && (
    <div class="segments">
      {examples.map((each, index) => (
        <button
          key={index}
          type="button"
          aria-label={`Example ${index + 1}`}
          aria-pressed={each === example}
          onClick={() => choose(index)}
        >
          {index + 1}
        </button>
      ))}
    </div>
  );
  return (
    <Panel title="What happened" aside={switcher}>
      {matching.length === 0 && (
        <p class="callout">No example that was kept matches the filter. These are from outside it.</p>
      )}
      <Occasion example={example} />
      <div class="pair">
        <Failed example={example} />
        <Worked example={example} />
      </div>
      <h3>The steps around it</h3>
      <ol class="steps">
        {example.steps.map((step, index) => (
          <StepLine key={index} step={step} />
        ))}
      </ol>
    </Panel>
  );
}

function Occasion({ example: { day, place, session, prompt } }: { example: Example }): JSX.Element {
  const { data, projects } = useScene();
  const { project, agent, model } = data.places[place] ?? {};
  return (
    <div>
      {prompt && <blockquote>{prompt}</blockquote>}
      <p class="muted small">
        {[date(day), projects.get(project ?? ""), agent, model, `session ${session}`].filter(Boolean).join(" · ")}
      </p>
    </div>
  );
}

function Failed({ example }: { example: Example }): JSX.Element {
  const { tool, input, message, output, exitCode, hidden, stopped } = example;
  const how = stopped
    ? "stopped by a guard"
    : hidden
      ? "its exit code was hidden"
      : exitCode !== null && `exit ${exitCode}`;
  return (
    <div class="call bad">
      <h3>
        <Icon name="cross" /> Failed <span>{[tool, how].filter(Boolean).join(" · ")}</span>
      </h3>
      {input && <pre>{input}</pre>}
      <pre class="error">{message || "(no output)"}</pre>
      {output.trim() !== message.trim() && output.trim() !== "" && (
        <details>
          <summary>More of the output</summary>
          <pre class="muted">{output}</pre>
        </details>
      )}
    </div>
  );
}

function Worked({ example: { worked, detour } }: { example: Example }): JSX.Element {
  if (!worked) {
    return (
      <div class="call">
        <h3>
          <Icon name="dash" /> No recovery seen
        </h3>
        <p class="muted">No later call did the same job and worked.</p>
      </div>
    );
  }
  return (
    <div class="call good">
      <h3>
        <Icon name="check" /> Worked next <span>{worked.tool}</span>
      </h3>
      {worked.first && <pre class="muted">after: {worked.first}</pre>}
      {worked.input && <pre>{worked.input}</pre>}
      <p class="muted small">
        A detour of {count(detour.calls, "call")}, {duration(detour.seconds)} and {compact(detour.tokens)} tokens.
      </p>
    </div>
  );
}

function StepLine({ step: { tool, input, status, role } }: { step: Step }): JSX.Element {
  return (
    <li class={`${status} ${role ?? ""}`}>
      <Icon name={MARKS[status]} />
      <span class="visually-hidden">{status}: </span>
      <span class="tool one-line">{tool}</span>
      <samp class="one-line" title={input ?? undefined}>
        {input}
      </samp>
      {role && <strong>{role}</strong>}
    </li>
  );
}
