import type { JSX } from "preact";
import { duration } from "../../../src/core/model/format.js";
import { count, grouped } from "../../../src/core/model/text.js";
import { useScene } from "../context.js";
import { isAgreed, isOpenFriction, type Row } from "../figures.js";
import { compact, date } from "../format.js";
import { refine } from "../route.js";
import { coarsened, failuresOver, type Timeline } from "../timeline.js";
import { StateBadge } from "./badges.js";
import { Sparkline } from "./marks.js";
import { Empty, Prose } from "./text.js";

const PAGE = 25;

const KINDS = [
  { key: "", name: "Friction", holds: isOpenFriction },
  { key: "work", name: "Work", holds: ({ nature, state }: Row) => nature === "work" && state !== "ignored" },
  { key: "ignored", name: "Ignored", holds: ({ state }: Row) => state === "ignored" },
] as const;

interface Column {
  readonly key: string;
  readonly name: string;
  amountOf(row: Row): number;
  print(amount: number): string;
}

const COLUMNS: readonly Column[] = [
  { key: "sessions", name: "Sessions", amountOf: (row) => row.sessions, print: grouped },
  { key: "calls", name: "Failures", amountOf: (row) => row.calls, print: grouped },
  { key: "time", name: "Time", amountOf: (row) => row.detour.seconds, print: duration },
  { key: "tokens", name: "Tokens", amountOf: (row) => row.detour.tokens, print: compact },
  { key: "seen", name: "Last seen", amountOf: (row) => row.lastDay, print: date },
];

export function Ranking(): JSX.Element {
  const { figures, query, timeline } = useScene();
  const kind = KINDS.find(({ key }) => key === query.show) ?? KINDS[0];
  const order = COLUMNS.find(({ key }) => key === query.sort);
  const ranked = figures.found.filter(kind.holds).map((row, index) => ({ row, rank: index + 1 }));
  if (order) ranked.sort((a, b) => order.amountOf(b.row) - order.amountOf(a.row));
  const shown = ranked.slice(0, Math.max(Number(query.rows) || 0, PAGE));
  const spans = coarsened(timeline, 30);
  const header = (key: string, name: string, classes: string): JSX.Element => (
    <th key={key} scope="col" class={classes} aria-sort={key === (order?.key ?? "") ? "descending" : undefined}>
      <button type="button" onClick={() => refine({ sort: key })}>
        {name}
      </button>
    </th>
  );
  return (
    <section class="card">
      <div class="panel-head padded">
        <h2>Ranked clusters</h2>
        <div class="segments">
          {KINDS.map(({ key, name, holds }) => (
            <button
              key={key}
              type="button"
              aria-pressed={key === kind.key}
              onClick={() => refine({ show: key, rows: "" })}
            >
              {name} <span class="muted">{grouped(figures.found.filter(holds).length)}</span>
            </button>
          ))}
        </div>
      </div>
      {kind.key === "work" && (
        <p class="muted remark">
          The ordinary feedback of development, such as a red test. It is not something to fix.
        </p>
      )}
      {ranked.length === 0 ? (
        <Empty
          title="No cluster here"
          text="None of this kind has a failure that matches the search and the filters."
        />
      ) : (
        <table class="ranking">
          <thead>
            <tr>
              {header("", "Rank", "rank")}
              <th scope="col">Cluster</th>
              <th scope="col" class="from-tablet">
                State
              </th>
              <th scope="col" class="from-tablet">
                Over time
              </th>
              {COLUMNS.map(({ key, name }) => header(key, name, classOf(key)))}
            </tr>
          </thead>
          <tbody>
            {shown.map(({ row, rank }) => (
              <Line key={row.id} row={row} rank={rank} spans={spans} />
            ))}
          </tbody>
        </table>
      )}
      {shown.length < ranked.length && (
        <p class="more">
          <button type="button" onClick={() => refine({ rows: String(shown.length + 4 * PAGE) }, "replace")}>
            Show more
          </button>
          <span class="muted">
            {grouped(shown.length)} of {grouped(ranked.length)}
          </span>
        </p>
      )}
    </section>
  );
}

function classOf(key: string): string {
  return `number ${key === "sessions" || key === "calls" ? "from-tablet" : "from-desktop"}`;
}

/** Whether there is a fix, and what worked. */
function Outlook({ row: { id, cluster, state } }: { row: Row }): JSX.Element {
  const { workaround, offer } = cluster;
  const fixes = useScene().data.fixes.filter(({ clusters }) => clusters.includes(id));
  const isReady = offer === "derived" && fixes.length === 0;
  const isShort = cluster.gaps.length > 0 && (state === "new" || state === "recurring");
  const prospect = fixes.some(({ isWaiting }) => isWaiting)
    ? "Fix waiting"
    : isShort
      ? "Fix falls short"
      : isReady && "Fix known";
  const worked = workaround && (isAgreed(workaround) ? `Worked: ${workaround.summary}` : "No two recoveries agree");
  return (
    <p class="muted one-line">
      {prospect && <strong class="ready">{prospect}</strong>}
      {prospect && worked && " · "}
      {worked && <Prose text={worked} />}
    </p>
  );
}

function Line({ row, rank, spans }: { row: Row; rank: number; spans: Timeline }): JSX.Element {
  const { href } = useScene();
  const label = `${count(row.calls, "failure")} from ${date(row.firstDay)} to ${date(row.lastDay)}`;
  const sparkline = <Sparkline values={failuresOver(spans, row.failures)} label={label} />;
  return (
    <tr>
      <td class="rank muted">{rank}</td>
      <td class="subject">
        <a class="row-link" href={href(`cluster/${row.id}`)}>
          <Prose text={row.cluster.title} />
        </a>
        <Outlook row={row} />
        <p class="inline muted on-phone">
          <StateBadge state={row.state} /> {count(row.sessions, "session")} {sparkline}
        </p>
      </td>
      <td class="from-tablet">
        <StateBadge state={row.state} />
      </td>
      <td class="from-tablet">{sparkline}</td>
      {COLUMNS.map(({ key, amountOf, print }) => (
        <td key={key} class={classOf(key)}>
          {print(amountOf(row))}
        </td>
      ))}
    </tr>
  );
}
