import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import sample from "../../samples/claude-code/empty-cart.jsonl";
import { groupBy, sum } from "../../src/core/model/collections.js";
import { count, grouped } from "../../src/core/model/text.js";
import type { ReadTotals } from "../../src/diagnose/harvest/report.js";
import { Empty, Panel, Prose, Stats, Trouble } from "../atlas/parts/text.js";
import { TurnCard } from "./calls.js";
import type { OpenedFile } from "./opened-file.js";
import { MAX_FILE_MIB, type Transcript } from "./read.js";
import type { Finding, Labelled, Turn } from "./turns.js";

const CALLS_PER_PAGE = 100;
const SIGNATURES_SHOWN = 8;

export function TranscriptView({ opened, isDragging, open }: OpenedFile): JSX.Element {
  const choose = ({ currentTarget: input }: { currentTarget: HTMLInputElement }): void => {
    open([...(input.files ?? [])]);
    // So that choosing the same file again, once it has grown, reads it again.
    input.value = "";
  };
  return (
    <>
      <div class={`drop ${opened.kind === "read" ? "slim" : ""} ${isDragging ? "over" : ""}`}>
        <strong>Drop a transcript anywhere on this page</strong>
        <div class="inline">
          <label class="choose">
            Choose a file
            <input type="file" class="visually-hidden" onChange={choose} />
          </label>
          <button type="button" onClick={() => open([new File([sample], "empty-cart.jsonl")])}>
            Try a sample
          </button>
        </div>
        <p class="muted small">
          Claude Code keeps them in <code>~/.claude/projects</code>, Codex in <code>~/.codex/sessions</code> and Gemini
          CLI in <code>~/.gemini/tmp</code>. One file, of up to {MAX_FILE_MIB} MiB. It stays in your browser.
        </p>
      </div>
      <p role="status" class={opened.kind === "reading" ? "muted" : "visually-hidden"}>
        {opened.kind === "reading" && `Reading ${opened.name}…`}
        {opened.kind === "read" && `Read ${opened.transcript.name}.`}
      </p>
      {opened.kind === "refused" && <Trouble text={opened.why} />}
      {opened.kind === "read" && <Labels transcript={opened.transcript} />}
    </>
  );
}

function Labels({ transcript: { name, client, turns, findings } }: { transcript: Transcript }): JSX.Element {
  const calls = useMemo(() => turns.flatMap((turn) => turn.calls), [turns]);
  const failures = calls.flatMap(({ failure }) => failure ?? []);
  const figures = {
    episodes: turns.length,
    calls: calls.length,
    failed: failures.length,
    friction: failures.filter(({ nature }) => nature === "friction").length,
    recovered: failures.filter(({ recovery }) => recovery !== null).length,
  };
  return (
    <>
      <Panel title={name} aside={client.displayName}>
        <Stats of={Object.entries(figures).map(([what, amount]) => [what, grouped(amount)])} />
        <LeftOut findings={findings} />
        {failures.length > 0 && <Signatures failures={failures} />}
      </Panel>
      {calls.length === 0 ? (
        <Empty title="No tool calls" text="The agent only talked in this session, so there is nothing to label." />
      ) : (
        <CallList turns={turns} hasFailures={failures.length > 0} />
      )}
    </>
  );
}

function LeftOut({
  findings: { problems, problemCount, unknownRecords },
}: {
  findings: ReadTotals;
}): JSX.Element | null {
  const unknown = sum([...unknownRecords.values()], ({ count }) => count);
  const parts = [
    ...(problemCount > 0 ? [`${count(problemCount, "damaged line")}, from line ${problems[0]?.line}`] : []),
    ...(unknown > 0 ? [`${count(unknown, "record")} of a type that the reader does not know`] : []),
  ];
  return parts.length === 0 ? null : <p class="callout">Left out: {parts.join("; ")}. The rest was read.</p>;
}

function Signatures({ failures }: { failures: readonly Finding[] }): JSX.Element {
  const groups = [...groupBy(failures, ({ signature }) => signature)].sort(([, a], [, b]) => b.length - a.length);
  return (
    <ol class="rows signatures plain" aria-label="The commonest signatures">
      {groups.slice(0, SIGNATURES_SHOWN).map(([signature, own]) => (
        <li key={signature}>
          <strong class="number">{grouped(own.length)}×</strong>
          <span>
            <Prose text={own[0]?.title ?? signature} />
          </span>
          <span class="muted small">{own[0]?.nature}</span>
        </li>
      ))}
      {groups.length > SIGNATURES_SHOWN && (
        <li class="muted small">
          <span /> and {count(groups.length - SIGNATURES_SHOWN, "other signature")}
        </li>
      )}
    </ol>
  );
}

function CallList({ turns, hasFailures }: { turns: readonly Turn[]; hasFailures: boolean }): JSX.Element {
  const [{ onlyFailed, limit }, setShown] = useState({ onlyFailed: hasFailures, limit: CALLS_PER_PAGE });
  const isShown = ({ failure }: Labelled): boolean => !(onlyFailed && hasFailures) || failure !== null;
  const all = turns.flatMap((turn, place) => turn.calls.filter(isShown).map((call) => ({ place, call })));
  const choice = (name: string, value: boolean): JSX.Element => (
    <button
      type="button"
      aria-pressed={onlyFailed === value}
      onClick={() => setShown({ onlyFailed: value, limit: CALLS_PER_PAGE })}
    >
      {name}
    </button>
  );
  return (
    <>
      <div class="panel-head">
        <h2>Calls, by prompt</h2>
        {hasFailures && (
          <div class="segments">
            {choice("Failed", true)}
            {choice("All", false)}
          </div>
        )}
      </div>
      {[...groupBy(all.slice(0, limit), ({ place }) => place)].map(([place, own]) => (
        <TurnCard key={place} turn={turns[place] as Turn} calls={own.map(({ call }) => call)} />
      ))}
      {all.length > limit && (
        <p class="inline muted">
          <button type="button" onClick={() => setShown({ onlyFailed, limit: 2 * limit })}>
            Show more
          </button>
          {grouped(limit)} of {count(all.length, "call")}
        </p>
      )}
    </>
  );
}
