import type { ComponentChildren, JSX } from "preact";
import { isExperiment } from "../../../src/core/model/evidence.js";
import { duration } from "../../../src/core/model/format.js";
import { capitalised, count, grouped } from "../../../src/core/model/text.js";
import type { AtlasFix, AtlasTrial } from "../../../src/report/atlas/data.js";
import { Icon } from "../../shared/icon.js";
import { useScene } from "../context.js";
import { callsIn, DAY, isOpenFriction, totalsOf } from "../figures.js";
import { compact, date, describeGain, perHundred, shortDate } from "../format.js";
import { EffectBadge, ProofBadge } from "../parts/badges.js";
import { Filters } from "../parts/filters.js";
import { useNameOf, useScopeOf } from "../parts/fix.js";
import { Ranking } from "../parts/ranking.js";
import { Empty, Heading, Prose, Stats } from "../parts/text.js";

const LISTED_FIXES = 2;

export function Overview(): JSX.Element {
  const { data, figures, timeline } = useScene();
  const calls = callsIn(figures.activity);
  if (data.activity.length === 0 && data.fixes.length === 0) {
    return (
      <>
        <Heading title="Overview" />
        <div class="card">
          <Empty title="No calls to show" text="`flywheel harvest` reads your agents' transcripts into the store." />
        </div>
      </>
    );
  }
  return (
    <>
      <Heading title="Overview">
        {count(calls, "tool call")}
        {calls > 0 && `, ${date(timeline.first)} to ${date(timeline.last)}`}
        {data.leftOut.length > 0 && ". Some detail is left out, as the foot of the page says."}
      </Heading>
      <Filters />
      {data.hookFaults.map((fault) => (
        <p key={fault} class="callout bad">
          <Icon name="alert" /> <Prose text={fault} />
        </p>
      ))}
      <div class="answers">
        <Failing />
        <Waiting />
        <Helped />
      </div>
      <Ranking />
    </>
  );
}

function Answer(props: { question: string; figure: number; unit: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="card panel answer">
      <h2>{props.question}</h2>
      <p class="figure">
        <strong>{grouped(props.figure)}</strong> <span class="muted">{props.unit}</span>
      </p>
      {props.children}
    </section>
  );
}

function Failing(): JSX.Element {
  const { friction, activity } = useScene().figures;
  const { calls, sessions, detour } = totalsOf(friction.flat());
  return (
    <Answer question="What keeps failing" figure={calls} unit={`avoidable ${calls === 1 ? "failure" : "failures"}`}>
      <p>
        {perHundred(calls, callsIn(activity))} in every 100 calls, from {count(friction.length, "cause")} in{" "}
        {count(sessions, "session")}. The detours cost:
      </p>
      <Stats
        of={[
          ["calls", grouped(detour.calls)],
          ["of time", duration(detour.seconds)],
          ["tokens", compact(detour.tokens)],
        ]}
      />
      <LatestWeek />
    </Answer>
  );
}

function LatestWeek(): JSX.Element | null {
  const { figures, timeline } = useScene();
  const rateOver = (from: number, to: number): string | null => {
    const isIn = (entry: readonly [number, ...number[]]): boolean => entry[DAY] >= from && entry[DAY] <= to;
    const calls = callsIn(figures.activity.filter(isIn));
    return calls === 0 ? null : perHundred(figures.friction.flat().filter(isIn).length, calls);
  };
  const { last } = timeline;
  const [now, before] = [rateOver(last - 6, last), rateOver(last - 34, last - 7)];
  if (now === null || before === null) return null;
  const change = Number.parseFloat(now.replace("<", "")) - Number.parseFloat(before.replace("<", ""));
  return (
    <p class="muted small closing">
      <Icon name={change > 0 ? "up" : change < 0 ? "down" : "dash"} /> {now} per 100 in the week to {shortDate(last)},{" "}
      {before} in the four before
    </p>
  );
}

function Waiting(): JSX.Element {
  const { data, figures } = useScene();
  const waiting = figures.fixes.filter(({ isWaiting }) => isWaiting);
  const answered = new Set(data.fixes.flatMap(({ clusters }) => clusters));
  const ready = figures.found.filter(
    (row) => isOpenFriction(row) && row.cluster.offer && row.sessions > 1 && !answered.has(row.id),
  );
  const hint = `A fix can be proposed for ${count(ready.length, "recurring cluster")}. \`flywheel loop\` tests and queues them.`;
  const troubled = figures.fixes.filter(
    ({ sinceLanding }) => sinceLanding && (sinceLanding.offers.length > 0 || sinceLanding.standing !== "in_force"),
  );
  const remarks = [
    ...(troubled.length > 0
      ? [`\`flywheel watch\` has something to say about ${count(troubled.length, "applied fix", "applied fixes")}.`]
      : []),
    ...(ready.length > 0 ? [hint] : []),
  ];
  return (
    <Answer question="Waiting for a decision" figure={waiting.length} unit={waiting.length === 1 ? "fix" : "fixes"}>
      <FixList fixes={waiting} Mark={ProofBadge} />
      {waiting.length === 0 && (
        <p class="muted">
          <Prose text={remarks.join(" ") || "No fix needs you."} />
        </p>
      )}
    </Answer>
  );
}

function Helped(): JSX.Element {
  const { data, figures } = useScene();
  const listed = figures.fixes.filter(({ state, effect }) => state === "applied" || effect !== null);
  const knownFirst = listed.toSorted((a, b) => certaintyOf(b) - certaintyOf(a));
  const tried = listed.filter((fix) => hasHadTrial(fix, data.trials));
  const helped = tried.filter(({ effect }) => effect === "helped").length;
  const untried = listed.length - tried.length;
  const gainOf = (fix: AtlasFix): string | null => {
    const gain = fix.evidence.find(({ verdict }) => verdict === fix.effect)?.gain;
    const words = gain && describeGain(gain);
    return words ? `${words.size} (${words.interval})` : null;
  };
  return (
    <Answer
      question="Which fixes helped"
      figure={helped}
      unit={
        tried.length > 0
          ? `of ${grouped(tried.length)} put to a trial`
          : listed.length > 0
            ? "known so far"
            : "applied so far"
      }
    >
      <FixList fixes={knownFirst} Mark={EffectBadge} remarkOn={gainOf} />
      {untried > 0 && (
        <p class="muted small">{count(untried, "applied fix has", "applied fixes have")} had no trial.</p>
      )}
      {listed.length === 0 && <p class="muted">Once a fix has landed, this shows whether its failure came back.</p>}
    </Answer>
  );
}

/** A simulation or a placebo tests the method, and not the fix. */
function hasHadTrial({ id, evidence }: AtlasFix, trials: readonly AtlasTrial[]): boolean {
  const isOfIt = ({ fix, simulated, treatment, treated }: AtlasTrial): boolean =>
    fix === id && !simulated && treatment === "fix" && treated.size > 0;
  return evidence.some(isExperiment) || trials.some(isOfIt);
}

function certaintyOf({ effect, sinceLanding }: AtlasFix): number {
  if (effect) return effect === "no_effect" ? 2 : 3;
  return sinceLanding && sinceLanding.finding !== "too_little_data" && sinceLanding.finding !== "not_in_force" ? 1 : 0;
}

interface FixListProps {
  readonly fixes: readonly AtlasFix[];
  readonly Mark: (props: { fix: AtlasFix }) => JSX.Element;
  /** Says more than the fix's kind and scope would. */
  remarkOn?(fix: AtlasFix): string | null;
}

function FixList({ fixes, Mark, remarkOn }: FixListProps): JSX.Element | null {
  const scopeOf = useScopeOf();
  const { href } = useScene();
  const nameOf = useNameOf();
  if (fixes.length === 0) return null;
  return (
    <>
      <ul class="brief">
        {fixes.slice(0, LISTED_FIXES).map((fix) => (
          <li key={fix.id}>
            <a class="quiet one-line" href={href(`fix/${fix.id}`)}>
              <Prose text={nameOf(fix)} />
            </a>
            <p class="inline muted small">
              <Mark fix={fix} />{" "}
              <span class="one-line">{remarkOn?.(fix) ?? `${capitalised(fix.kind)} for ${scopeOf(fix)}`}</span>
            </p>
          </li>
        ))}
      </ul>
      {fixes.length > LISTED_FIXES && (
        <a class="small closing" href={href("fixes")}>
          See all {fixes.length}
        </a>
      )}
    </>
  );
}
