import type { JSX } from "preact";
import { useEffect, useMemo } from "preact/hooks";
import { distinct } from "../../src/core/model/collections.js";
import { listed } from "../../src/core/model/text.js";
import type { AtlasData } from "../../src/report/atlas/data.js";
import { Badge, Icon } from "../shared/icon.js";
import { ThemeSwitch } from "../shared/theme.js";
import { type Act, type Scene, SceneContext, useScene } from "./context.js";
import { figuresOf } from "./figures.js";
import { date, shortNamesOf } from "./format.js";
import { useFocusOnArrival, useShortcuts } from "./keys.js";
import { Missing, Trouble } from "./parts/text.js";
import { hrefOf, type Query, useRoute } from "./route.js";
import { timelineOf } from "./timeline.js";
import { ClusterView } from "./views/cluster.js";
import { FixesView, FixView } from "./views/fixes.js";
import { LearningView } from "./views/learning.js";
import { LedgerView } from "./views/ledger.js";
import { LongTailView } from "./views/longtail.js";
import { Overview } from "./views/overview.js";
import { TrendsView } from "./views/trends.js";
import { TrialsView } from "./views/trials.js";

interface View {
  readonly name: string;
  readonly draw: (props: { id: string }) => JSX.Element;
  /** The tab that it is under, if it has none of its own. */
  readonly under?: string;
}

const VIEWS = new Map<string, View>([
  ["", { name: "Overview", draw: Overview }],
  ["cluster", { name: "Cluster", draw: ClusterView, under: "" }],
  ["fixes", { name: "Fixes", draw: FixesView }],
  ["fix", { name: "Fix", draw: FixView, under: "fixes" }],
  ["trends", { name: "Trends", draw: TrendsView }],
  ["longtail", { name: "Long tail", draw: LongTailView }],
  ["trials", { name: "Trials", draw: TrialsView }],
  ["learning", { name: "Learning", draw: LearningView }],
  ["ledger", { name: "Ledger", draw: LedgerView }],
]);

export function App({ data, act, trouble }: { data: AtlasData; act: Act | null; trouble: string | null }): JSX.Element {
  const { view: key, id, query } = useRoute();
  const scene = useSceneOf(data, query, act);
  const view = VIEWS.get(key);
  const View = view?.draw ?? (() => <Missing what="page" />);
  useShortcuts();
  useFocusOnArrival(id ? `${key}/${id}` : key);
  useEffect(() => {
    document.title = `${view?.name ?? "Not found"} · Flywheel atlas`;
  }, [view]);
  return (
    <SceneContext.Provider value={scene}>
      <button type="button" class="skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip to the content
      </button>
      <Header current={view?.under ?? key} trouble={trouble} />
      <main tabIndex={-1}>
        {trouble && <Trouble text={trouble} />}
        <View key={id} id={id ?? ""} />
      </main>
      <Footer />
    </SceneContext.Provider>
  );
}

export function Waiting({ trouble }: { trouble: string | null }): JSX.Element {
  return (
    <main>
      <h1>Flywheel atlas</h1>
      {trouble ? <Trouble text={trouble} /> : <p class="muted">Reading the store…</p>}
    </main>
  );
}

function useSceneOf(data: AtlasData, query: Query, act: Act | null): Scene {
  const { show: _show, sort: _sort, rows: _rows, ...filter } = query;
  const names = useMemo(() => {
    const paths = distinct([...data.places, ...data.fixes].flatMap(({ project }) => project ?? []));
    return { clusters: new Map(data.clusters.map((each) => [each.id, each])), projects: shortNamesOf(paths) };
  }, [data]);
  const counted = useMemo(() => {
    const figures = figuresOf(data, filter);
    return { figures, timeline: timelineOf(figures.activity, data.today) };
  }, [data, hrefOf("", filter)]);
  return useMemo(
    () => ({ data, query, act, ...names, ...counted, href: (path) => hrefOf(path, query) }),
    [data, query, counted],
  );
}

function Header({ current, trouble }: { current: string; trouble: string | null }): JSX.Element {
  const { data, figures, act, href } = useScene();
  const waiting = figures.fixes.filter(({ isWaiting }) => isWaiting).length;
  return (
    <header class="top">
      <a class="brand" href="#/">
        <Icon name="wheel" /> Flywheel <span class="muted">atlas</span>
      </a>
      <nav aria-label="Views">
        {[...VIEWS]
          .filter(([, { under }]) => under === undefined)
          .map(([key, { name }]) => (
            <a
              key={key}
              href={href(key)}
              aria-current={key === current ? "page" : undefined}
              ref={key === current ? reveal : null}
            >
              {name}
              {key === "fixes" && waiting > 0 && (
                <span class="tally">
                  {waiting}
                  <span class="visually-hidden"> waiting</span>
                </span>
              )}
            </a>
          ))}
      </nav>
      <div class="inline">
        {data.anonymized && (
          <Badge tone="plain" icon="barred">
            Anonymized
          </Badge>
        )}
        {act && !trouble && (
          <Badge tone="good" icon="ring">
            Live
          </Badge>
        )}
        {!act && <span class="muted made">{date(data.today)}</span>}
        <ThemeSwitch />
      </div>
    </header>
  );
}

/** On a phone, the tabs scroll sideways. */
function reveal(tab: HTMLAnchorElement | null): void {
  if (tab) queueMicrotask(() => tab.parentElement?.scrollTo({ left: tab.offsetLeft - innerWidth / 2 }));
}

function Footer(): JSX.Element {
  const { anonymized, narrowedTo, leftOut, today } = useScene().data;
  return (
    <footer class="muted">
      {leftOut.length > 0 && (
        <section>
          <h2>Left out, to keep this page under 10 MB</h2>
          <ul>
            {leftOut.map((sentence) => (
              <li key={sentence}>{sentence}</li>
            ))}
          </ul>
        </section>
      )}
      <p>
        Made on {date(today)}
        {narrowedTo.length > 0 && `, from only ${listed(narrowedTo)}`}. Calls are counted by days in UTC.{" "}
        {anonymized
          ? "Prompts, commands, errors and paths are withheld. Names are numbered, or shown as …, unless they are well known."
          : "This page quotes your transcripts."}
      </p>
      <p class="keys">
        <kbd>/</kbd> search <kbd>j</kbd> <kbd>k</kbd> next and previous row
      </p>
    </footer>
  );
}
