import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { capitalised } from "../../src/core/model/text.js";
import { Prose } from "../atlas/parts/text.js";
import { STAGES, type Stage } from "./stages.js";

const hrefOf = ({ name }: Stage): string => `#/loop/${name}`;

export function LoopView({ stage: name }: { stage: string | null }): JSX.Element {
  const stage = STAGES.find((each) => each.name === name) ?? (STAGES[0] as Stage);
  const place = STAGES.indexOf(stage);
  const [previous, next] = [STAGES[place - 1], STAGES[place + 1]];
  useArrowKeys(previous, next);
  return (
    <>
      <div class="heading stacked">
        <h1>The loop, step by step</h1>
        <p class="muted">
          A recording of <code>flywheel demo</code>. The transcripts are made-up samples; all that is done with them is
          real.
        </p>
      </div>
      <nav aria-label="Steps">
        <ol class="stages plain">
          {STAGES.map((each, index) => (
            <li key={each.name} class={index < place ? "done" : undefined}>
              <a href={hrefOf(each)} aria-current={each === stage ? "step" : undefined}>
                <span class="place">{index + 1}</span> <span class="name">{capitalised(each.name)}</span>
              </a>
            </li>
          ))}
        </ol>
      </nav>
      <div class="stage">
        <div class="stack telling">
          <div class="stack" aria-live="polite">
            <h2>{stage.title}</h2>
            <p>
              <Prose text={stage.text} />
            </p>
            <pre class="run">$ flywheel {stage.command}</pre>
          </div>
          <div class="inline">
            {previous && (
              <a class="button" href={hrefOf(previous)}>
                Back
              </a>
            )}
            <a key="next" class="button primary" href={next ? hrefOf(next) : "#/lab"}>
              {next ? `Next: ${next.name}` : "Try the Lab"}
            </a>
            <span class="muted small keys">or use ← and →</span>
          </div>
        </div>
        <div class="stack shown">
          <stage.draw />
        </div>
      </div>
    </>
  );
}

function useArrowKeys(previous: Stage | undefined, next: Stage | undefined): void {
  useLayoutEffect(() => {
    const onKey = ({ key, altKey, ctrlKey, metaKey, shiftKey }: KeyboardEvent): void => {
      const target = { ArrowLeft: previous, ArrowRight: next }[key];
      if (target && !(altKey || ctrlKey || metaKey || shiftKey)) location.hash = hrefOf(target);
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, [previous, next]);
}
