// Paired trials, judged after every pair.
import { judgePairs } from "../../dist/index.js";
import { isNoFinding, percent, printRow, simulate } from "./rows.mjs";

const MAX_PAIRS = 300;
const TASKS = 20;

/** Each task's chances of passing without and with the fix. They average to the two rates. */
const DIFFICULTIES = {
  equal: (control, treated) => () => [control, treated],
  mixed: (control, treated) => (task) => {
    const ease = (2 * ((task * 7) % TASKS)) / (TASKS - 1) - 1;
    return [control, treated].map((rate) => rate + ease * Math.min(rate, 1 - rate));
  },
};

/** The first verdict, and whether the interval held the true average effect at every look, also after that verdict. */
function experiment(chancesOf, random) {
  const pairs = [];
  let [effects, covered, first] = [0, true, null];
  while (pairs.length < MAX_PAIRS) {
    const task = pairs.length % TASKS;
    const [control, treated] = chancesOf(task);
    pairs.push({ task, control: random() < control, treated: random() < treated, heldOut: task % 5 >= 3 });
    effects += treated - control;
    const { verdict, interval } = judgePairs(pairs);
    covered &&= interval[0] <= effects / pairs.length && effects / pairs.length <= interval[1];
    if (verdict !== "inconclusive") first ??= { verdict, cost: 2 * pairs.length };
  }
  return { verdict: "inconclusive", cost: Number.POSITIVE_INFINITY, ...first, covered };
}

const ROWS = [
  [0.5, 0.5, isNoFinding],
  [0.9, 0.9, isNoFinding],
  [0.27, 0.76, ({ cost, helped }) => cost <= 44 && helped >= 0.9],
  [0.4, 0.6, ({ helped }) => helped >= 0.9],
];

export function printPairedRows(experiments) {
  console.log("| Pass rate | Tasks | `helped` | `harmed` | `no_effect` | Median runs | Covered | Target |");
  console.log("| --- | --- | ---: | ---: | ---: | ---: | ---: | --- |");
  let seed = 20_260_301;
  for (const [control, treated, meetsTarget] of ROWS) {
    for (const [name, difficulty] of Object.entries(DIFFICULTIES)) {
      const row = simulate(experiments, seed++, (random) => experiment(difficulty(control, treated), random));
      printRow([`${percent(control, 0)} → ${percent(treated, 0)}`, name], row, 2 * MAX_PAIRS, meetsTarget);
    }
  }
}
