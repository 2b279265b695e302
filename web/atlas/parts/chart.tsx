import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useTheme } from "../../shared/theme.js";
import { drawPlot, type Plot } from "./plot.js";

interface Props extends Plot {
  readonly label: string;
  /** Each point in words: for the pointer, and for the list that stands in for the picture. */
  readonly readings: readonly string[];
  readonly hint?: string;
  onPick?(index: number): void;
}

export function Chart({ label, readings, hint, onPick, ...plot }: Props): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const [pointed, setPointed] = useState<number | null>(null);
  const [isListed, setListed] = useState(false);
  const theme = useTheme();
  useLayoutEffect(() => {
    const element = frame.current as HTMLDivElement;
    const chart = drawPlot(element, plot, setPointed);
    if (onPick) chart.over.addEventListener("click", () => onPick(chart.posToIdx(chart.cursor.left ?? 0)));
    const observer = new ResizeObserver(() => {
      if (element.clientWidth !== chart.width) chart.setSize({ width: element.clientWidth, height: plot.height });
    });
    observer.observe(element);
    return () => {
      observer.disconnect();
      chart.destroy();
    };
  }, [theme, JSON.stringify(plot)]);
  return (
    <figure class={onPick ? "chart pickable" : "chart"}>
      <p class="reading muted" aria-hidden="true">
        {readings[pointed ?? -1] ?? hint ?? label}
      </p>
      <div ref={frame} role="img" aria-label={label} />
      <details onToggle={({ currentTarget }) => setListed(currentTarget.open)}>
        <summary>Show the figures</summary>
        {isListed && (
          <ul class="plain">
            {readings.map((reading) => (
              <li key={reading}>{reading}</li>
            ))}
          </ul>
        )}
      </details>
    </figure>
  );
}
