import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export function listFilesUnder(folder, pattern) {
  return readdirSync(folder, { recursive: true })
    .filter((name) => pattern.test(name))
    .sort()
    .map((name) => join(folder, name));
}

/** The records of a JSON document or a JSON Lines file, without those that are damaged. */
export function recordsIn(path) {
  const text = readFileSync(path, "utf8");
  return parse(text) ?? text.split("\n").flatMap((line) => parse(line) ?? parseGlued(line));
}

/** Two records that lost the newline between them. */
function parseGlued(line) {
  for (let at = line.indexOf('}{"'); at >= 0; at = line.indexOf('}{"', at + 1)) {
    const [first, second] = [parse(line.slice(0, at + 1)), parse(line.slice(at + 1))];
    if (first && second) return [...first, ...second];
  }
  return [];
}

function parse(text) {
  try {
    return [JSON.parse(text)];
  } catch (error) {
    if (error instanceof SyntaxError) return null;
    throw error;
  }
}
