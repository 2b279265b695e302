/** Park and Miller's generator. */
function randomFrom(seed) {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

/** `experiment` gives its first `verdict`, the `cost` until then in runs or sessions, and whether it was `covered`. */
export function simulate(experiments, seed, experiment) {
  const random = randomFrom(seed);
  const results = Array.from({ length: experiments }, () => experiment(random));
  const share = (fits) => results.filter(fits).length / experiments;
  const [helped, harmed, noEffect] = ["helped", "harmed", "no_effect"].map((name) => share((r) => r.verdict === name));
  const cost = results.map((result) => result.cost).sort((a, b) => a - b)[experiments >> 1];
  return { helped, harmed, noEffect, cost, covered: share((result) => result.covered) };
}

export const isNoFinding = ({ helped, harmed }) => helped <= 0.05 && harmed <= 0.05;
export const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;

export function printRow(names, row, limit, meetsTarget) {
  const isMet = meetsTarget(row) && row.covered >= 0.95;
  const cells = [
    ...names,
    ...[row.helped, row.harmed, row.noEffect].map((share) => percent(share)),
    Number.isFinite(row.cost) ? row.cost : `over ${limit}`,
    percent(row.covered),
    isMet ? "met" : "missed",
  ];
  console.log(`| ${cells.join(" | ")} |`);
  if (!isMet) process.exitCode = 1;
}
