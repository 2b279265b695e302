// Field trials, judged after every session.
import { importSource } from "../source.mjs";
import { isNoFinding, percent, printRow, simulate } from "./rows.mjs";

const MAX_SESSIONS = 300;
const CEILING = 5;

// The test is no part of the public library.
const { SessionTest } = await importSource("src/core/stats/sessions.ts");

/** A scenario gives, for each session and arm, the losses that it is equally likely to have and the chance of any. */
const recurrence = (control, treated, sway = () => 0) => ({
  name: `${percent(control, 0)} → ${percent(treated, 0)}`,
  armsAt: (index) =>
    [control, treated].map((rate) => ({ chance: rate + sway(index) * Math.min(rate, 1 - rate), losses: [1] })),
});
const detour = (name, control, treated) => ({
  name,
  armsAt: () => [control, treated].map((calls) => ({ chance: 0.5, losses: calls.map((each) => each / CEILING) })),
});
const inSpells = (index) => (index % 20 < 10 ? 1 : -1);
const meanOf = ({ chance, losses }) => (chance * losses.reduce((a, b) => a + b)) / losses.length;

function experiment({ armsAt }, random) {
  const test = new SessionTest(0.05);
  let [effects, covered, first] = [0, true, null];
  for (let sessions = 1; sessions <= MAX_SESSIONS; sessions++) {
    const [control, treated] = armsAt(sessions - 1);
    const [arm, { chance, losses }] = random() < 0.5 ? ["control", control] : ["treated", treated];
    test.add(arm, random() < chance ? losses[Math.floor(random() * losses.length)] : 0);
    effects += meanOf(control) - meanOf(treated);
    // Finding the interval is slow, so it is left out where it could neither miss the effect nor give a first verdict.
    const effect = effects / sessions;
    const mayMiss = covered && (test.shows("gain", effect) || test.shows("harm", -effect));
    const isNarrow = test.shows("gain", -test.smallestEffect) && test.shows("harm", -test.smallestEffect);
    if (!mayMiss && (first || !(isNarrow || test.shows("gain") || test.shows("harm")))) continue;
    const { verdict, interval } = test.judge();
    covered &&= interval[0] <= effect && effect <= interval[1];
    if (verdict !== "inconclusive") first ??= { verdict, cost: sessions };
  }
  return { verdict: "inconclusive", cost: Number.POSITIVE_INFINITY, ...first, covered };
}

const isQuick = ({ cost, helped }) => cost <= 45 && helped >= 0.9;
const isNotMistaken = ({ harmed, noEffect }) => harmed + noEffect <= 0.05;
const ROWS = [
  [recurrence(0.5, 0.5), "note, steady", isNoFinding],
  [recurrence(0.5, 0.5, inSpells), "note, in spells", isNoFinding],
  [recurrence(0.1, 0.1), "note, steady", isNoFinding],
  [recurrence(0.9, 0.9), "note, steady", isNoFinding],
  [recurrence(0.5, 0.05), "note, steady", isQuick],
  [recurrence(0.5, 0.05, inSpells), "note, in spells", isQuick],
  [recurrence(0.5, 0.25), "note, steady", isNotMistaken],
  [recurrence(0.2, 0.02), "note, steady", isNotMistaken],
  [detour("1–5 → 1–5 calls", [1, 2, 3, 4, 5], [1, 2, 3, 4, 5]), "guard", isNoFinding],
  [detour("1–5 → 1 call", [1, 2, 3, 4, 5], [1]), "guard", isNotMistaken],
];

export function printFieldRows(experiments) {
  console.log("| Outcome | Fix | `helped` | `harmed` | `no_effect` | Median sessions | Covered | Target |");
  console.log("| --- | --- | ---: | ---: | ---: | ---: | ---: | --- |");
  for (const [index, [scenario, kind, meetsTarget]] of ROWS.entries()) {
    const row = simulate(experiments, 20_260_401 + index, (random) => experiment(scenario, random));
    printRow([scenario.name, kind], row, MAX_SESSIONS, meetsTarget);
  }
}
