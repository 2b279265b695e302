import uPlot from "uplot";

/** Evenly spaced points. `ticks` names each on the axis, or is empty for it. */
export interface Plot {
  readonly kind: "bars" | "line";
  readonly height: number;
  readonly ticks: readonly string[];
  readonly values: readonly (number | null)[];
  /** `percent` runs from 0 to 100. */
  readonly scale: "count" | "rate" | "percent";
  readonly intervals?: readonly (readonly [low: number, high: number] | null)[];
  /** Bars that rest on little are drawn hollow. */
  readonly hollow?: readonly boolean[];
  /** Upright lines. `at` may lie between two points. */
  readonly marks?: readonly { readonly at: number; readonly label: string }[];
}

const STEPS = [1, 10, 100, 1e3, 1e4, 1e5, 1e6].flatMap((power) => [power, 2 * power, 5 * power]);
const STRIDES = [1, 2, 3, 4, 5, 7, 10, 13, ...STEPS.slice(4)];

export function drawPlot(element: HTMLElement, plot: Plot, onPoint: (index: number | null) => void): uPlot {
  const { kind, height, ticks, values, scale, hollow = [] } = plot;
  const [muted, line, fill, accent, ink] = ["muted", "line", "plot", "accent", "ink"].map((name) =>
    colourOf(element, name),
  );
  const font = `11px ${getComputedStyle(element).fontFamily}`;
  const axis = { stroke: muted, font, ticks: { show: false } };
  const bars = uPlot.paths.bars?.({ size: [0.72, 36], radius: 0.08 });
  const series: uPlot.Series[] =
    kind === "bars"
      ? [
          { paths: bars, fill, width: 0, points: { show: false } },
          { paths: bars, stroke: fill, width: 1, points: { show: false } },
        ]
      : [{ stroke: accent, width: 1.75, points: { show: values.length <= 60, size: 7, fill: accent } }];
  const only = (isHollow: boolean): (number | null)[] =>
    values.map((value, index) => (Boolean(hollow[index]) === isHollow ? value : null));
  return new uPlot(
    {
      width: element.clientWidth,
      height,
      padding: [plot.marks?.length ? 22 : 10, 16, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false }, points: { show: false } },
      scales: {
        x: { time: false, range: () => [-0.5, values.length - 0.5] },
        y: { range: (_chart, _least, most) => [0, scale === "percent" ? 100 : Math.max(most ?? 0, 1) * 1.08] },
      },
      axes: [
        {
          ...axis,
          size: 24,
          grid: { show: false },
          splits: (chart) => namedWithin(chart.bbox.width / uPlot.pxRatio, ticks),
          values: (_chart, splits) => splits.map((index) => ticks[index] ?? ""),
        },
        {
          ...axis,
          size: 42,
          space: 28,
          grid: { stroke: line, width: 1 },
          incrs: { count: STEPS, rate: [0.2, 0.5, ...STEPS], percent: [25, 50, 100] }[scale],
          values: (_chart, splits) =>
            splits.map((value) => (scale === "percent" ? `${value}%` : value.toLocaleString("en-US"))),
        },
      ],
      series: [{}, ...series],
      hooks: {
        setCursor: [(chart) => onPoint(chart.cursor.idx ?? null)],
        drawAxes: [(chart) => drawIntervals(chart, plot, fill as string)],
        draw: [(chart) => drawMarks(chart, plot, ink as string)],
      },
    },
    [values.map((_value, index) => index), only(false), ...(kind === "bars" ? [only(true)] : [])],
    element,
  );
}

/** The points whose names there is room for, evenly thinned out. */
function namedWithin(pixels: number, ticks: readonly string[]): number[] {
  const named = ticks.flatMap((tick, index) => (tick ? index : []));
  const needed = 14 + 7 * Math.max(...ticks.map(({ length }) => length));
  const stride = STRIDES.find((each) => (each * pixels) / named.length >= needed) ?? named.length;
  return named.filter((_index, place) => place % stride === 0);
}

/** A canvas cannot read the page's variables. */
function colourOf(element: HTMLElement, token: string): string {
  element.style.color = `var(--${token})`;
  return getComputedStyle(element).color;
}

function drawIntervals(chart: uPlot, { intervals = [] }: Plot, colour: string): void {
  const { ctx } = chart;
  const width = 7 * uPlot.pxRatio;
  ctx.save();
  Object.assign(ctx, { fillStyle: colour, globalAlpha: 0.3 });
  intervals.forEach((interval, index) => {
    if (!interval) return;
    const [bottom, top] = interval.map((value) => chart.valToPos(value, "y", true)) as [number, number];
    ctx.fillRect(chart.valToPos(index, "x", true) - width / 2, top, width, bottom - top);
  });
  ctx.restore();
}

function drawMarks(chart: uPlot, { marks = [] }: Plot, colour: string): void {
  const { ctx, bbox } = chart;
  const pixel = uPlot.pxRatio;
  ctx.save();
  const font = `600 ${11 * pixel}px ${getComputedStyle(chart.root).fontFamily}`;
  Object.assign(ctx, { strokeStyle: colour, fillStyle: colour, lineWidth: pixel, font, textBaseline: "top" });
  ctx.setLineDash([4 * pixel, 3 * pixel]);
  for (const { at, label } of marks) {
    const x = Math.round(chart.valToPos(at, "x", true)) + 0.5;
    const isLeftOfLine = x > bbox.left + bbox.width / 2;
    ctx.beginPath();
    ctx.moveTo(x, 2 * pixel);
    ctx.lineTo(x, bbox.top + bbox.height);
    ctx.stroke();
    ctx.textAlign = isLeftOfLine ? "right" : "left";
    ctx.fillText(label, x + (isLeftOfLine ? -6 : 6) * pixel, 2 * pixel);
  }
  ctx.restore();
}
