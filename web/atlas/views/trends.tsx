import type { JSX } from "preact";
import { groupBy } from "../../../src/core/model/collections.js";
import { count, grouped } from "../../../src/core/model/text.js";
import type { Activity, Failure } from "../../../src/report/atlas/data.js";
import { useScene } from "../context.js";
import { callsIn, PLACE } from "../figures.js";
import { date, perHundred } from "../format.js";
import { axisOf } from "../parts/axis.js";
import { Chart } from "../parts/chart.js";
import { Filters } from "../parts/filters.js";
import { Sparkline } from "../parts/marks.js";
import { Empty, Heading, Panel } from "../parts/text.js";
import { refine } from "../route.js";
import { callsOver, coarsened, failuresOver, ratesOver } from "../timeline.js";

const FEW_CALLS = 50;
const LISTED = 10;

export function TrendsView(): JSX.Element {
  const { figures } = useScene();
  const failures = figures.friction.flat();
  return (
    <>
      <Heading title="Trends">Tasks differ between weeks, projects and models, so these are observations.</Heading>
      <Filters />
      {figures.activity.length === 0 ? (
        <div class="card">
          <Empty title="No calls here" text="None matches the filters." />
        </div>
      ) : (
        <>
          <Overall failures={failures} />
          <div class="halves">
            <Breakdown by="project" failures={failures} />
            <Breakdown by="model" failures={failures} />
            <Breakdown by="client" failures={failures} />
          </div>
        </>
      )}
    </>
  );
}

function Overall({ failures }: { failures: readonly Failure[] }): JSX.Element {
  const { figures, timeline } = useScene();
  const { period, ticks, names, onPick } = axisOf(timeline);
  const [failed, calls] = [failuresOver(timeline, failures), callsOver(timeline, figures.activity)];
  const readings = calls.map((all, index) => {
    const own = failed[index] ?? 0;
    return `${names[index]}: ${all === 0 ? "no calls" : `${perHundred(own, all)} in 100, ${grouped(own)} of ${count(all, "call")}`}`;
  });
  return (
    <Panel title="Avoidable failures in every 100 calls" aside={`${date(timeline.first)} to ${date(timeline.last)}`}>
      <Chart
        kind="bars"
        scale="rate"
        height={240}
        ticks={ticks}
        readings={readings}
        onPick={onPick}
        label={`Avoidable failures in every 100 calls, by ${period}`}
        hint={`By ${period}. A hollow bar has fewer than ${FEW_CALLS} calls. Click a bar to filter.`}
        values={ratesOver(timeline, failures, figures.activity)}
        hollow={calls.map((all) => all < FEW_CALLS)}
      />
    </Panel>
  );
}

function Breakdown({
  by,
  failures,
}: {
  by: "project" | "client" | "model";
  failures: readonly Failure[];
}): JSX.Element {
  const { data, figures, timeline, projects } = useScene();
  const nameOf = (entry: Failure | Activity): string | null =>
    data.places[entry[PLACE]]?.[by === "client" ? "agent" : by] ?? null;
  const failuresOf = groupBy(failures, nameOf);
  const groups = [...groupBy(figures.activity, nameOf)]
    .map(([name, activity]) => ({ name, activity, own: failuresOf.get(name) ?? [], calls: callsIn(activity) }))
    .sort((a, b) => b.own.length - a.own.length || b.calls - a.calls);
  const spans = coarsened(timeline, 30);
  return (
    <section class="card">
      <div class="panel-head padded">
        <h2>By {by}</h2>
        {groups.length > LISTED && (
          <p class="muted small">
            The {LISTED} of {grouped(groups.length)} with the most failures
          </p>
        )}
      </div>
      <table class="dense">
        <thead>
          <tr>
            <th scope="col">Name</th>
            <th scope="col" class="from-tablet">
              Rate over time
            </th>
            {["Failures", "Calls", "In 100"].map((name) => (
              <th key={name} scope="col" class="number">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {groups.slice(0, LISTED).map(({ name, activity, own, calls }) => (
            <tr key={name}>
              <td class="subject">
                {name === null ? (
                  <span class="muted">not recorded</span>
                ) : (
                  <button type="button" class="link quiet one-line" title={name} onClick={() => refine({ [by]: name })}>
                    {projects.get(name) ?? name}
                  </button>
                )}
              </td>
              <td class="from-tablet">
                <Sparkline
                  values={ratesOver(spans, own, activity)}
                  label={`${perHundred(own.length, calls)} in 100 overall`}
                />
              </td>
              <td class="number">{grouped(own.length)}</td>
              <td class="number muted">{grouped(calls)}</td>
              <td class="number">
                <strong>{perHundred(own.length, calls)}</strong>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}
