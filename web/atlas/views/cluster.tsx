import type { JSX } from "preact";
import { groupBy } from "../../../src/core/model/collections.js";
import { duration } from "../../../src/core/model/format.js";
import { capitalised, count, grouped, percent } from "../../../src/core/model/text.js";
import type { AtlasCluster, AtlasFix, Failure } from "../../../src/report/atlas/data.js";
import { Icon } from "../../shared/icon.js";
import { useScene } from "../context.js";
import { isAgreed, PLACE, type Row } from "../figures.js";
import { compact, date, spoken } from "../format.js";
import { axisOf } from "../parts/axis.js";
import { StateBadge } from "../parts/badges.js";
import { Chart } from "../parts/chart.js";
import { Examples } from "../parts/example.js";
import { Filters } from "../parts/filters.js";
import { FixCard } from "../parts/fix.js";
import { Meter } from "../parts/marks.js";
import { Empty, Missing, Panel, Prose, Stats } from "../parts/text.js";
import { TrialList } from "../parts/trial.js";
import { failuresOver } from "../timeline.js";

const LISTED_PLACES = 4;
const UNRECORDED = "not recorded";

export function ClusterView({ id }: { id: string }): JSX.Element {
  const { data, clusters, figures, href } = useScene();
  const cluster = clusters.get(id);
  if (!cluster) return <Missing what="cluster" />;
  const row = figures.rows.find((each) => each.id === id);
  const fixes = data.fixes.filter((fix) => fix.clusters.includes(id));
  const trials = data.trials.filter((trial) => trial.cluster === id);
  return (
    <>
      <div class="heading stacked">
        <a class="quiet muted small" href={href("")}>
          <Icon name="left" /> All clusters
        </a>
        <h1>
          <Prose text={cluster.title} />
        </h1>
        <p class="inline muted">
          {row && <StateBadge state={row.state} />}
          {[cluster.nature, spoken(cluster.class), row && `last seen ${date(row.lastDay)}`, id]
            .filter(Boolean)
            .join(" · ")}
        </p>
      </div>
      <Filters search={false} />
      <div class="card totals">
        {row ? <Totals row={row} /> : <Empty title="No failure matches the filter" text="Clear it to see them all." />}
      </div>
      {row &&
        row.state !== "fixed" &&
        row.state !== "ignored" &&
        cluster.gaps.map(({ reason, calls }) => (
          <p key={reason} class="callout">
            No fix reaches {grouped(calls)} of its failures. <Prose text={reason} />
          </p>
        ))}
      <div class="columns">
        <div class="stack">
          <Examples all={cluster.examples} />
          {fixes.map((fix) => (
            <FixCard key={fix.id} fix={fix} />
          ))}
          {fixes.length === 0 && <NoFix cluster={cluster} />}
          {trials.length > 0 && (
            <Panel title="Trials">
              <TrialList trials={trials} ofOneCluster />
            </Panel>
          )}
        </div>
        <div class="stack">
          {row && <OverTime row={row} fixes={fixes} />}
          <Grouping cluster={cluster} />
          {row && (
            <Panel title="Where">
              {(["project", "agent", "model"] as const).map((key) => (
                <Shares key={key} by={key} failures={row.failures} />
              ))}
            </Panel>
          )}
        </div>
      </div>
    </>
  );
}

function Totals({ row: { calls, sessions, recovered, detour } }: { row: Row }): JSX.Element {
  return (
    <Stats
      of={[
        ["Failures", grouped(calls)],
        ["Sessions", grouped(sessions)],
        ["Recovered", percent(recovered / calls)],
        ["Detour calls", grouped(detour.calls)],
        ["Time", duration(detour.seconds)],
        ["Tokens", compact(detour.tokens)],
      ]}
    />
  );
}

function OverTime({ row, fixes }: { row: Row; fixes: readonly AtlasFix[] }): JSX.Element {
  const { timeline } = useScene();
  const { period, ticks, names, onPick } = axisOf(timeline);
  const values = failuresOver(timeline, row.failures);
  const marks = fixes
    .filter(({ state, day }) => state === "applied" && day >= timeline.first && day <= timeline.last)
    .slice(0, 1)
    .map(({ day }) => ({ at: (day + 0.5 - (timeline.starts[0] ?? 0)) / timeline.days - 0.5, label: "Fix landed" }));
  return (
    <Panel title="Over time">
      <Chart
        kind="bars"
        scale="count"
        height={140}
        ticks={ticks}
        values={values}
        marks={marks}
        onPick={onPick}
        label={`Failures by ${period}`}
        readings={values.map((value, index) => `${names[index]}: ${count(value, "failure")}`)}
      />
    </Panel>
  );
}

function Grouping({ cluster: { membership, about, workaround, cause } }: { cluster: AtlasCluster }): JSX.Element {
  return (
    <>
      <Panel title="Why these belong together">
        <p>
          <Prose text={membership?.reason ?? `They share one signature, of the kind \`${cause.cause}\`.`} />
        </p>
        {membership && (
          <ul class="plain small">
            {membership.signatures.map(({ signature, calls, isCurrent }) => (
              <li key={signature}>
                <span class="muted">{grouped(calls)} ×</span> <code>{signature}</code>
                {!isCurrent && <span class="muted"> by earlier rules</span>}
              </li>
            ))}
            {membership.stopped > 0 && <li>{count(membership.stopped, "call")} stopped by its guard</li>}
          </ul>
        )}
        <p class="muted">
          It is a fact about {about.kind === "machine" ? "the machine" : "the project"}: {about.reason}.
        </p>
      </Panel>
      {workaround && isAgreed(workaround) && (
        <Panel title="What worked most often">
          <p>
            <Prose text={capitalised(workaround.summary)} />
          </p>
          <p class="muted">
            In {workaround.sessions} of the {count(workaround.recoveredSessions, "session")} that recovered, whatever
            the filter.
          </p>
        </Panel>
      )}
    </>
  );
}

function Shares({ by, failures }: { by: "project" | "agent" | "model"; failures: readonly Failure[] }): JSX.Element {
  const { data, projects } = useScene();
  const groups = [...groupBy(failures, (failure) => data.places[failure[PLACE]]?.[by] ?? UNRECORDED)];
  groups.sort(([, a], [, b]) => b.length - a.length);
  const noun = by === "agent" ? "client" : by;
  return (
    <div class="shares">
      <h3 class="muted small">{count(groups.filter(([name]) => name !== UNRECORDED).length, noun)}</h3>
      <ul>
        {groups.slice(0, LISTED_PLACES).map(([name, own]) => (
          <li key={name}>
            <span class="one-line" title={name}>
              {projects.get(name) ?? name}
            </span>
            <Meter share={own.length / failures.length} />
            <span class="number">{grouped(own.length)}</span>
          </li>
        ))}
      </ul>
    </div>
  );
}

function NoFix({ cluster: { id, offer, nature } }: { cluster: AtlasCluster }): JSX.Element {
  const { anonymized } = useScene().data;
  const offers = {
    derived: "One can be derived from what worked.",
    stock: "There is general advice for this error, unproven.",
    none: "The transcripts hold none, but a model can write one.",
  };
  return (
    <Panel title="No fix yet">
      {nature === "work" ? (
        <p class="muted">This is the ordinary feedback of development, not something to fix.</p>
      ) : (
        <p>
          {offers[offer ?? "none"]}{" "}
          {!anonymized && (
            <code>
              flywheel propose --cluster {id}
              {offer ? "" : " --llm claude"}
            </code>
          )}
        </p>
      )}
    </Panel>
  );
}
