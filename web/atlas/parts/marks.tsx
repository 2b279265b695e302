import type { JSX } from "preact";
import type { Gain } from "../../../src/report/atlas/data.js";
import { describeGain } from "../format.js";

const SPARK = { width: 120, height: 22 };

/** Bars on a scale of their own. */
export function Sparkline({ values, label }: { values: readonly (number | null)[]; label: string }): JSX.Element {
  const { width, height } = SPARK;
  const step = width / values.length;
  const thickness = Math.min(0.75 * step, 7);
  const most = Math.max(...values.map(Number));
  const bars = values.map((value, index) => {
    if (!value) return "";
    const [tall, left] = [Math.max(2, (value / most) * (height - 1)), index * step + (step - thickness) / 2];
    return `M${left.toFixed(1)} ${height - 1}v${(-tall).toFixed(1)}h${thickness.toFixed(1)}V${height - 1}z`;
  });
  return (
    <svg class="sparkline" viewBox={`0 0 ${width} ${height}`} role="img" aria-label={label}>
      <path class="base" d={`M0 ${height - 0.5}H${width}`} />
      <path d={bars.join("")} />
    </svg>
  );
}

export function Meter({ share }: { share: number }): JSX.Element {
  return (
    <span class="meter" aria-hidden="true">
      <span style={{ width: `${100 * share}%` }} />
    </span>
  );
}

/** An estimate and its interval against zero. Shares are all on one scale, so that they can be compared. */
export function Interval({ gain }: { gain: Gain }): JSX.Element {
  const reach = gain.unit === "share" ? 1 : 1.1 * Math.max(1, -gain.low, gain.high);
  const x = (amount: number): number => 80 + 75 * Math.max(-1, Math.min(1, amount / reach));
  const { size, interval } = describeGain(gain);
  return (
    <span class="interval">
      <svg viewBox="0 0 160 22" aria-hidden="true">
        <path class="base" d="M5 11H155" />
        <path class="zero" d="M80 1V21" />
        <path class="span" d={`M${x(gain.low)} 7v8m0-4H${x(gain.high)}m0-4v8`} />
        <circle cx={x(gain.delta)} cy="11" r="3.5" />
      </svg>
      <span>
        <strong>{size}</strong> <span class="muted">({interval})</span>
      </span>
    </span>
  );
}
