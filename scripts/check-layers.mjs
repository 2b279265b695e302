// Imports must run downwards, or within a floor without a cycle. See docs/architecture.md.
// usage: node scripts/check-layers.mjs [SOURCE_FOLDER]
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, normalize, sep } from "node:path";

const FLOORS = [
  ["model", "shell", "redact", "stats"],
  ["agents", "config", "label", "store", "sandbox", "system"],
  [
    "harvest",
    "import",
    "forget",
    "cluster",
    "gold",
    "propose",
    "write",
    "gate",
    "attest",
    "reach",
    "report",
    "hook",
    "run",
    "suite",
    "instructions",
  ],
  ["measure", "apply", "review", "trial", "field", "watch", "blame", "fleet", "advice"],
  ["loop", "learn", "atlas", "schedule", "doctor"],
  ["flywheel", "index", "cli", "serve"],
];
/** What decides must also run in a browser. */
const PURE = new Set([...FLOORS[0], "label", "gate"]);
const IMPORT = /(?:\bfrom |\bimport[ (])"([^"]+)"/g;

const root = process.argv[2] ?? "src";
const unitOf = (file) => file.split(sep)[0].replace(/\.[jt]s$/, "");
const floorOf = (unit) => FLOORS.findIndex((units) => units.includes(unit));
const faults = [];
const uses = new Map();

for (const file of readdirSync(root, { recursive: true }).filter((name) => name.endsWith(".ts"))) {
  const unit = unitOf(file);
  const source = readFileSync(join(root, file), "utf8");
  if (floorOf(unit) < 0) faults.push(`${file}: ${unit} is on no floor`);
  if (PURE.has(unit) && /\b(?:Date\.now|Math\.random|process\.env\.)|new Date\(\)/.test(source))
    faults.push(`${file}: ${unit} must be pure`);
  for (const [, specifier] of source.matchAll(IMPORT)) {
    const used = specifier.startsWith(".") ? unitOf(normalize(join(dirname(file), specifier))) : null;
    if (PURE.has(unit) && (used ? !PURE.has(used) : specifier.startsWith("node:")))
      faults.push(`${file}: ${unit} must be pure, but imports ${specifier}`);
    if (specifier === "libsql" && unit !== "store") faults.push(`${file}: only store may import libsql`);
    if (used === null || used === unit) continue;
    if (floorOf(used) > floorOf(unit)) faults.push(`${file}: ${unit} imports ${used}, which is above it`);
    uses.set(unit, new Set(uses.get(unit)).add(used));
  }
}

for (const unit of uses.keys()) {
  const reached = new Set(uses.get(unit));
  for (const next of reached) for (const further of uses.get(next) ?? []) reached.add(further);
  if (reached.has(unit)) faults.push(`${unit} is part of an import cycle`);
}

console.log(faults.length === 0 ? "The layering holds." : faults.join("\n"));
process.exitCode = faults.length === 0 ? 0 : 1;
