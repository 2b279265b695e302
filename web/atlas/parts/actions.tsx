import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { AtlasFix } from "../../../src/report/atlas/data.js";
import type { Action, ActionResult } from "../../../src/report/atlas/site.js";
import { Icon } from "../../shared/icon.js";
import { type Act, useScene } from "../context.js";
import { Prose } from "./text.js";

const NAMES: Record<Action, string> = {
  approve: "Approve and apply",
  measure: "Measure",
  reject: "Reject…",
  undo: "Undo",
};
const COMMANDS: Record<Action, string> = { approve: "apply", measure: "measure", reject: "review", undo: "undo" };

/** Buttons on the live page. In a file, the commands that do the same. */
export function Actions({ fix }: { fix: AtlasFix }): JSX.Element | null {
  const { act, data } = useScene();
  if (act) return <Buttons fix={fix} act={act} />;
  const actions = actionsFor(fix);
  if (data.anonymized || actions.length === 0) return null;
  return (
    <p class="actions muted small">
      {actions.map((action) => (
        <code key={action}>
          flywheel {COMMANDS[action]} {fix.id}
          {action === "reject" && " --reject"}
        </code>
      ))}
      <span>
        or decide here, with <code>flywheel serve</code>
      </span>
    </p>
  );
}

function actionsFor({ state, isMissing, gate }: AtlasFix): Action[] {
  const approve: Action[] = gate && gate.ruling !== "block" ? ["approve"] : [];
  if (state === "rejected") return [];
  if (state === "applied") return [...(isMissing ? approve : []), "measure", "undo"];
  return [...approve, "measure", "reject"];
}

function Buttons({ fix, act }: { fix: AtlasFix; act: Act }): JSX.Element {
  const [pending, setPending] = useState<Action | null>(null);
  const [isRejecting, setRejecting] = useState(false);
  const [outcome, setOutcome] = useState<ActionResult | null>(null);
  const status = useRef<HTMLDivElement>(null);

  async function run(action: Action, reason?: string): Promise<void> {
    setPending(action);
    setOutcome(null);
    // The button is about to go, and would take the focus with it.
    status.current?.focus({ preventScroll: true });
    setOutcome(await act(action, fix.id, reason));
    setPending(null);
    setRejecting(false);
  }
  const reject = (event: SubmitEvent): void => {
    event.preventDefault();
    run("reject", String(new FormData(event.target as HTMLFormElement).get("reason")));
  };
  return (
    <div class="decide">
      <div ref={status} role="status" tabIndex={-1}>
        {pending && <p class="callout">{pending === "measure" ? "Measuring. This can take minutes…" : "Working…"}</p>}
        {outcome && (
          <p class={outcome.ok ? "callout" : "callout bad"}>
            {!outcome.ok && <Icon name="alert" />} <Prose text={outcome.message} />
          </p>
        )}
      </div>
      {isRejecting ? (
        <form class="actions" onSubmit={reject}>
          <input
            name="reason"
            aria-label="Reason"
            placeholder="Why? The next writer is told."
            maxLength={1000}
            ref={focus}
          />
          <button type="submit" disabled={pending !== null}>
            Reject
          </button>
          <button type="button" class="link" onClick={() => setRejecting(false)}>
            Cancel
          </button>
        </form>
      ) : (
        <div class="actions">
          {actionsFor(fix).map((action) => (
            <button
              key={action}
              type="button"
              class={action === "approve" ? "primary" : undefined}
              disabled={pending !== null}
              onClick={() => (action === "reject" ? setRejecting(true) : run(action))}
            >
              {action === "approve" && fix.setup !== null ? "Approve" : NAMES[action]}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}

function focus(input: HTMLInputElement | null): void {
  input?.focus();
}
