import type { JSX } from "preact";
import { count, percent } from "../../../src/core/model/text.js";
import type { Recurrence } from "../../../src/measure/watch/record.js";
import type { SinceLanding } from "../../../src/report/atlas/data.js";
import { Badge } from "../../shared/icon.js";
import { date, describeGain, shortDate } from "../format.js";
import { Chart } from "./chart.js";
import { Prose } from "./text.js";

const FINDINGS: Record<SinceLanding["finding"], string> = {
  fell: "It fell.",
  rose: "It rose.",
  unchanged: "It did not fall by half.",
  too_little_data: "Too few sessions to tell.",
  not_in_force: "The fix is not in force, so these figures are not its doing.",
};

export function AfterLanding({ sinceLanding, day }: { sinceLanding: SinceLanding; day: number }): JSX.Element {
  const { finding, period, before, after, change, withoutChance, series, offers } = sinceLanding;
  return (
    <>
      <p>
        <Badge tone="plain" icon="question">
          Observational
        </Badge>{" "}
        <strong>{FINDINGS[finding]}</strong> {describeSides(before, after)} {change && describeChange(change)}{" "}
        {withoutChance > 0 &&
          `Not counted: ${count(withoutChance, "later session")} that never did the job that failed. `}
        <span class="muted">More than the fix changes over time, so this is no proof.</span>
      </p>
      {series.some(({ rate }) => rate !== null) && (
        <Chart
          kind="line"
          scale="percent"
          height={180}
          label={`Sessions that met the failure, by ${period}, with 95% intervals`}
          ticks={series.map((point) => shortDate(point.day))}
          values={series.map(({ rate }) => rate && 100 * rate)}
          intervals={series.map(({ rate, interval: [low, high] }) => (rate === null ? null : [100 * low, 100 * high]))}
          marks={[{ at: series.filter(({ offset }) => offset < 0).length - 0.5, label: `Landed ${shortDate(day)}` }]}
          readings={series.map((point) => `From ${date(point.day)}: ${describeShare(point)}`)}
        />
      )}
      {offers.map(({ detail, command }) => (
        <p key={command} class="callout">
          <Prose text={detail} /> <code>flywheel {command}</code>
        </p>
      ))}
    </>
  );
}

function describeSides(before: Recurrence, after: Recurrence): string {
  const earlier =
    before.sessions > 0 ? `Before, the failure came in ${describeShare(before)}.` : "There was no session before.";
  return `${earlier} ${after.sessions > 0 ? `Since, it has come in ${describeShare(after)}.` : "No session has counted since."}`;
}

function describeShare({ affected, sessions, rate }: Recurrence): string {
  return rate === null ? "no sessions" : `${affected} of ${count(sessions, "session")} (${percent(rate)})`;
}

function describeChange({ of, delta, interval: [low, high] }: NonNullable<SinceLanding["change"]>): string {
  const { size, interval } = describeGain({ delta, low, high, unit: of === "recurrence" ? "share" : "calls" });
  return `${of === "recurrence" ? "That is" : "A session's detour changed by"} ${size} (${interval}).`;
}
