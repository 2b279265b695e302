const percent = (rate) => `${Math.round(rate * 100)}%`;
const points = (change) => `${change < 0 ? "−" : "+"}${Math.abs(Math.round(change * 100))}`;
const row = (cells) => `| ${cells.join(" | ")} |`;
const table = (heads, rows) => [heads, heads.map(() => "---"), ...rows].map(row).join("\n");

const score = (found) => (found ? `${found.passed}/${found.tasks} (${percent(found.rate)})` : "not yet");

function gain({ sealed }) {
  if (!sealed.final) return "not yet";
  if (!sealed.gain) return "0, no lesson kept";
  return `${points(sealed.gain.delta)} (${sealed.gain.interval.map(points).join(" to ")})`;
}

function meanGain(writer, runs) {
  const gains = runs.flatMap((run) => (run.writer.name === writer && run.sealed.final ? run.final - run.baseline : []));
  const mean = gains.reduce((total, each) => total + each, 0) / gains.length;
  return gains.length === 0 ? [] : `Mean gain with ${writer}, over ${gains.length} replicates: ${points(mean)} points.`;
}

/** The sealed scores and the lessons of the learning runs so far, as Markdown. */
export function report(found, writers) {
  const runs = writers.flatMap((writer) =>
    found.filter((run) => run.writer.name === writer).sort((a, b) => a.seed - b.seed),
  );
  const scores = runs.map((run) => [
    run.writer.name,
    run.seed,
    score(run.sealed.baseline),
    score(run.sealed.final),
    gain(run),
    `${run.lessons.filter(({ kept }) => kept).length} of ${run.lessons.length}`,
    run.crashed > 0 ? `${run.runs} (${run.crashed} more crashed)` : run.runs,
  ]);
  const lessons = runs.flatMap(({ writer, seed, lessons: own }) =>
    own.map(({ text, outcome, validation }) => [
      writer.name,
      seed,
      text.replaceAll("|", "\\|"),
      outcome,
      validation ? `${points(validation.delta)} in ${validation.pairs} pairs` : "",
    ]),
  );
  return [
    table(["Writer", "Seed", "Baseline", "Final", "Gain in points (95% interval)", "Lessons kept", "Rollouts"], scores),
    ...writers.flatMap((writer) => meanGain(writer, runs)),
    table(["Writer", "Seed", "Lesson", "Outcome", "On validation"], lessons),
  ].join("\n\n");
}
