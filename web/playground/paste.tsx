import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Panel, Prose, Trouble } from "../atlas/parts/text.js";
import { FindingFacts, StatusBadge } from "./calls.js";
import { explain } from "./opened-file.js";
import { labelPasted } from "./read.js";
import type { Labelled } from "./turns.js";

interface Form {
  readonly command: string;
  readonly output: string;
  readonly exitCode: string;
}

const EXAMPLES = {
  "Missing module": {
    command: "python3 report.py --month 3",
    output: `Traceback (most recent call last):\n  File "/work/shop/report.py", line 2, in <module>\n    import yaml\nModuleNotFoundError: No module named 'yaml'`,
    exitCode: "1",
  },
  "Red test behind a pipe": {
    command: "pytest -q 2>&1 | tail -3",
    output: "FAILED tests/test_cart.py::test_total - assert 41 == 42\n1 failed, 17 passed in 0.31s",
    exitCode: "0",
  },
  "No match": { command: "grep -rn discount src/", output: "", exitCode: "1" },
  "With a secret": {
    command: "DEPLOY_TOKEN=k8Qz2mVx7Lp4Rw9Tb3Nd deploy --preview",
    output: "error: the token k8Qz2mVx7Lp4Rw9Tb3Nd has expired",
    exitCode: "1",
  },
} satisfies Record<string, Form>;

const NO_FAILURE = {
  ok: "Nothing went wrong, as far as the command, its output and its exit code show.",
  excused: "It was interrupted, which says nothing against the command.",
};

export function PasteView(): JSX.Element {
  const [form, setForm] = useState<Form>(EXAMPLES["Missing module"]);
  const field = (name: keyof Form) => ({
    value: form[name],
    spellcheck: false,
    autocapitalize: "off" as const,
    autocomplete: "off",
    onInput: ({ currentTarget: { value } }: { currentTarget: { value: string } }) =>
      setForm((now) => ({ ...now, [name]: value })),
  });
  return (
    <div class="halves">
      <Panel title="A shell call">
        <div class="fields">
          <label>
            Command <textarea rows={2} {...field("command")} />
          </label>
          <label>
            Exit code <input inputMode="numeric" placeholder="unknown" {...field("exitCode")} />
          </label>
          <label class="wide">
            What it printed <textarea rows={9} {...field("output")} />
          </label>
        </div>
        <div class="inline examples">
          <span class="muted small">Try</span>
          {Object.entries(EXAMPLES).map(([name, example]) => (
            <button key={name} type="button" aria-pressed={form === example} onClick={() => setForm(example)}>
              {name}
            </button>
          ))}
        </div>
      </Panel>
      <Panel title="Its label">
        <div class="stack verdict" aria-live="polite">
          <Label form={form} />
        </div>
      </Panel>
    </div>
  );
}

function Label({ form }: { form: Form }): JSX.Element {
  const call = useMemo(() => labelOf(form), [form]);
  if (form.command.trim() === "" && form.output.trim() === "")
    return <p class="muted">Paste a command and what it printed.</p>;
  if (typeof call === "string") return <Trouble text={call} />;
  const { status, failure, input } = call;
  return (
    <>
      <p class="advice">
        <StatusBadge status={status} />{" "}
        <Prose text={failure?.title ?? NO_FAILURE[status === "ok" ? "ok" : "excused"]} />
      </p>
      {failure && <FindingFacts finding={failure} input={input} />}
      {input !== form.command && (
        <div>
          <h3>The command, as it would be stored</h3>
          <pre class="run clamped">{input}</pre>
        </div>
      )}
      {failure && (
        <p class="muted small">
          Failures with the same signature share a cluster. Change a path, a number or a name to see what it keeps.
        </p>
      )}
    </>
  );
}

/** A string says why there is none. */
function labelOf(form: Form): Labelled | string {
  const code = form.exitCode.trim();
  if (!/^(?:-?\d{1,10})?$/.test(code)) return "An exit code is a whole number. Leave it empty if you do not know it.";
  try {
    return labelPasted({ ...form, exitCode: code === "" ? null : Number(code) });
  } catch (error) {
    return explain(error);
  }
}
