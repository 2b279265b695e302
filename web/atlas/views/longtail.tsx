import type { JSX } from "preact";
import { groupBy, sum } from "../../../src/core/model/collections.js";
import { capitalised, count, grouped, percent } from "../../../src/core/model/text.js";
import { useScene } from "../context.js";
import { isOpenFriction, type Row } from "../figures.js";
import { spoken } from "../format.js";
import { Chart } from "../parts/chart.js";
import { Filters } from "../parts/filters.js";
import { Meter } from "../parts/marks.js";
import { ClusterLink, Empty, Heading, Panel, Prose } from "../parts/text.js";

/** As in `flywheel longtail`. */
const RARE_BELOW = 3;
const MOST_POINTS = 200;
const LISTED_MEMBERS = 12;

const failuresIn = (rows: readonly Row[]): number => sum(rows, ({ calls }) => calls);

export function LongTailView(): JSX.Element {
  const { friction, found } = useScene().figures;
  const sizes = friction.map(({ length }) => length).sort((a, b) => b - a);
  const tail = sizes.filter((size) => size < RARE_BELOW);
  const rare = found.filter((row) => isOpenFriction(row) && row.calls < RARE_BELOW);
  const share = sum(tail, Number) / sum(sizes, Number);
  return (
    <>
      <Heading title="The long tail">
        {tail.length > 0 &&
          `${count(tail.length, "cause")} seen once or twice: ${percent(share)} of the avoidable failures.`}
      </Heading>
      <Filters />
      {tail.length === 0 ? (
        <div class="card">
          <Empty title="No long tail" text="No avoidable failure here was seen only once or twice." />
        </div>
      ) : (
        <div class="halves">
          <div class="stack">
            <Concentration sizes={sizes} common={sizes.length - tail.length} />
            <ByClass rare={rare} />
          </div>
          <Lookalikes rare={rare} />
        </div>
      )}
    </>
  );
}

function Concentration({ sizes, common }: { sizes: readonly number[]; common: number }): JSX.Element {
  const step = Math.ceil(sizes.length / MOST_POINTS);
  const total = sum(sizes, Number);
  const counts = Array.from({ length: Math.ceil(sizes.length / step) + 1 }, (_none, index) =>
    Math.min(index * step, sizes.length),
  );
  const shares = counts.map((top) => sum(sizes.slice(0, top), Number) / total);
  return (
    <Panel title="How far the commonest causes go">
      <Chart
        kind="line"
        scale="percent"
        height={220}
        label="The share of avoidable failures in the largest clusters"
        ticks={counts.map(grouped)}
        values={shares.map((share) => 100 * share)}
        marks={[{ at: common / step, label: "The tail begins" }]}
        readings={counts.map(
          (top, index) => `The largest ${count(top, "cluster")}: ${percent(shares[index] ?? 0)} of failures`,
        )}
      />
    </Panel>
  );
}

function ByClass({ rare }: { rare: readonly Row[] }): JSX.Element {
  const classes = [...groupBy(rare, ({ cluster }) => cluster.class)].map(([name, rows]) => ({
    name,
    calls: failuresIn(rows),
  }));
  classes.sort((a, b) => b.calls - a.calls);
  return (
    <Panel title="Rare failures, by class">
      <div class="shares">
        <ul>
          {classes.map(({ name, calls }) => (
            <li key={name}>
              <span>{capitalised(spoken(name))}</span>
              <Meter share={calls / (classes[0]?.calls ?? 1)} />
              <span class="number">{grouped(calls)}</span>
            </li>
          ))}
        </ul>
      </div>
    </Panel>
  );
}

function Lookalikes({ rare }: { rare: readonly Row[] }): JSX.Element {
  const rows = new Map(rare.map((row) => [row.id, row]));
  const groups = useScene()
    .data.lookalikes.map((ids) => ids.flatMap((id) => rows.get(id) ?? []))
    .filter((members) => members.length > 1)
    .sort((a, b) => b.length - a.length);
  return (
    <Panel title="Rare failures that look alike" aside="One fix need not cure a group">
      {groups.length === 0 && <p class="muted">No two of them do.</p>}
      <div class="folds">
        {groups.map((members, index) => (
          <details key={members[0]?.id} open={index === 0}>
            <summary>
              <strong>{grouped(members.length)} like</strong> <Prose text={members[0]?.cluster.title ?? ""} />
            </summary>
            <ul class="plain">
              {members.slice(0, LISTED_MEMBERS).map(({ id }) => (
                <li key={id} class="one-line">
                  <ClusterLink id={id} />
                </li>
              ))}
              {members.length > LISTED_MEMBERS && (
                <li class="muted">and {grouped(members.length - LISTED_MEMBERS)} more</li>
              )}
            </ul>
          </details>
        ))}
      </div>
    </Panel>
  );
}
