/**
 * What a client runs: the hook, from the code that the build compiled ahead. It does not share `runBundle`, which would
 * add a twentieth to each event, and which needs more of the package than a trial's sandbox shows.
 */
import { readFileSync } from "node:fs";
import { Script } from "node:vm";

const filename = `${__dirname}/hook.bundle`;
const cachedData = readFileSync(`${filename}.compiled`);
new Script(readFileSync(filename, "utf8"), { filename, cachedData }).runInThisContext()(require, filename);
