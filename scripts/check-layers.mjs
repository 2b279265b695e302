// Checks that a folder imports only those before it, that what decides is pure, and that no files form a cycle.
// usage: node scripts/check-layers.mjs [SOURCE_FOLDER]
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "pathe";

const LIBRARY = ["core", "platform", "clients", "diagnose", "fix", "measure", "report", "workflows", "index.ts"];
/** Each may import the library, and nothing may import them. */
const PROGRAMS = ["hook", "cli"];
/** What decides has no I/O, clock or randomness, so that it also runs in a browser. */
const PURE = ["core/", "diagnose/label/", "diagnose/detectors/", "fix/gate/"];
const IMPURITY = /\b(?:Date\.now|Math\.random|process\.env\.)|new Date\(\)/;
const IMPORT = /(?:\bfrom |\bimport[ (])"([^"]+)"/g;

const root = process.argv[2] ?? "src";
const files = readdirSync(root, { recursive: true }).filter((name) => name.endsWith(".ts"));
const folderOf = (file) => file.split("/")[0];
const isPure = (file) => PURE.some((prefix) => file.startsWith(prefix));
const importsByFile = new Map();
const faults = [];

function mayImport(folder, other) {
  if (folder === other) return true;
  return LIBRARY.includes(other) && (PROGRAMS.includes(folder) || LIBRARY.indexOf(other) < LIBRARY.indexOf(folder));
}

for (const file of files) {
  const source = readFileSync(join(root, file), "utf8");
  const specifiers = [...source.matchAll(IMPORT)].map(([, specifier]) => specifier);
  const imports = specifiers
    .filter((specifier) => specifier.startsWith(".") && !specifier.endsWith(".json"))
    .map((specifier) => join(dirname(file), specifier).replace(/\.js$/, ".ts"));
  importsByFile.set(file, imports);

  const folder = folderOf(file);
  if (![...LIBRARY, ...PROGRAMS].includes(folder)) faults.push(`${file} is in none of the folders`);
  for (const other of imports.map(folderOf))
    if (!mayImport(folder, other)) faults.push(`${file} may not import ${other}/`);
  if (specifiers.includes("libsql") && !file.startsWith("platform/store/"))
    faults.push(`${file}: only platform/store/ may import libsql`);
  if (!isPure(file)) continue;
  if (IMPURITY.test(source)) faults.push(`${file} must be pure, but uses the clock, chance or the environment`);
  for (const impure of [
    ...specifiers.filter((name) => name.startsWith("node:")),
    ...imports.filter((to) => !isPure(to)),
  ])
    faults.push(`${file} must be pure, but imports ${impure}`);
}

const visited = new Set();
function findCycles(file, path) {
  if (path.includes(file)) faults.push(`import cycle: ${[...path.slice(path.indexOf(file)), file].join(" → ")}`);
  if (visited.has(file)) return;
  visited.add(file);
  for (const next of importsByFile.get(file) ?? []) findCycles(next, [...path, file]);
}
for (const file of files) findCycles(file, []);

console.log(faults.length === 0 ? "The layers hold." : faults.join("\n"));
process.exitCode = faults.length === 0 ? 0 : 1;
