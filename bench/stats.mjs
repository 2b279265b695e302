// Simulates paired trials and field trials, and exits with 1 if an error rate or a target is missed.
// usage: npm run bench:stats [-- [EXPERIMENTS] [--only paired|field]]
import { parseArgs } from "node:util";
import { printFieldRows } from "./stats/field.mjs";
import { printPairedRows } from "./stats/paired.mjs";

const TABLES = { paired: printPairedRows, field: printFieldRows };
const { values, positionals } = parseArgs({ options: { only: { type: "string" } }, allowPositionals: true });
const names = Object.keys(TABLES).filter((name) => name === (values.only ?? name));
if (names.length === 0) throw new Error("--only takes paired or field.");

for (const name of names) {
  TABLES[name](Number(positionals[0] ?? 2_000));
  console.log();
}
