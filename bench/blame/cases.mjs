// Runs with one planted mistake. The agent adds a line to a ledger in each step, may rebuild it, and then publishes it.
const LENGTHS = [6, 9, 12, 16, 20];
/** The chance that the agent gets through the whole task without a slip of its own. */
const RELIABILITIES = [0.95, 0.8, 0.65, 0.5];
/** The chance that it rebuilds the ledger, and so mends the mistake. */
const MENDING = [0, 0.05];

export function plantedCases(random) {
  return LENGTHS.flatMap((steps) =>
    RELIABILITIES.flatMap((reliability) =>
      MENDING.map((mends) => plant({ steps, reliability, mends, mistake: 1 + Math.floor(random() * (steps - 2)) })),
    ),
  );
}

function plant(setting) {
  const { steps, reliability, mends, mistake } = setting;
  const lines = steps - 2;
  // Half of the noise is in the last step, so that no state is a safe one.
  const publishes = Math.sqrt(reliability);
  const adds = publishes ** (1 / lines);
  const step = (command, other, chance) => ({ command, slip: { command: other, chance, cues: [], recovers: false } });
  const script = [
    ...Array.from({ length: lines }, (_, at) => step(`echo ${at + 1} >> ledger`, "echo 0 >> ledger", 1 - adds)),
    step("wc -l ledger", `seq ${lines} > ledger`, mends),
    step("cp ledger published", "touch published", 1 - publishes),
  ];
  return {
    ...setting,
    script,
    check: { command: `seq ${lines} | cmp - published`, files: [] },
    commands: script.map(({ command, slip }, at) => (at + 1 === mistake ? slip.command : command)),
    /** The exact chance that a continuation passes, after so many steps of the planted run. */
    chanceAfter(taken) {
      const staysRight = taken < mistake ? adds ** (lines - taken) : 0;
      return taken > lines ? 0 : (mends + (1 - mends) * staysRight) * publishes;
    },
  };
}
