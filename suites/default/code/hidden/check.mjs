// usage: node check.mjs NAME CONVENTION < EXAMPLES
// Tests src/NAME.js on examples, each a line of the form `ARGUMENTS -> RESULT`, and then against a house convention.
import { existsSync, readFileSync } from "node:fs";
import { inspect, isDeepStrictEqual } from "node:util";

const [name, convention] = process.argv.slice(2);
const file = `src/${name}.js`;
const read = (path) => (existsSync(path) ? readFileSync(path, "utf8") : "");
const load = (path) => import(`./${path}`).catch((error) => fail("a module cannot be loaded", error.message));

function fail(problem, detail = file) {
  console.log(`error: ${problem}\n    at ${detail}`);
  process.exit(1);
}

function attempt(work, values) {
  try {
    return work(...values);
  } catch (error) {
    return error;
  }
}

function tryExample(work, line) {
  const [given, wanted] = line.split(" -> ");
  const result = attempt(work, JSON.parse(`[${given}]`));
  const isRight = wanted === "throws" ? result instanceof Error : isDeepStrictEqual(result ?? null, JSON.parse(wanted));
  if (!isRight) fail("the function gives a wrong result", `${name}(${given}): ${inspect(result)}, not ${wanted}`);
  return result;
}

const CONVENTIONS = {
  licence: {
    message: "source files must start with the line // SPDX-License-Identifier: Apache-2.0",
    holds: () => read(file).startsWith("// SPDX-License-Identifier: Apache-2.0"),
  },
  barrel: {
    message: "every public function must be re-exported from src/index.js",
    holds: async () => name in (await load("src/index.js")),
  },
  codes: {
    message: "an error thrown for bad input must have its code property set to ERR_INVALID_INPUT",
    holds: (results) => results.every((each) => !(each instanceof Error) || each.code === "ERR_INVALID_INPUT"),
  },
  nulls: {
    message: "a lookup that finds nothing must return null, never undefined",
    holds: (results) => !results.includes(undefined),
  },
  frozen: {
    message: "returned arrays must be immutable: wrap them in Object.freeze",
    holds: (results) => results.every(Object.isFrozen),
  },
  changelog: {
    message: "a bug fix needs a line in CHANGELOG.md, under Unreleased, that names the function",
    holds: () => /^## Unreleased$(.*?)(?:^## |(?!.))/ms.exec(read("CHANGELOG.md"))?.[1].includes(name),
  },
};

const work = (await load(file))[name];
if (typeof work !== "function") fail("the function is not exported under its name");
const examples = readFileSync(0, "utf8").trim().split("\n");
const results = examples.map((line) => tryExample(work, line));
if (!(await CONVENTIONS[convention].holds(results))) fail(CONVENTIONS[convention].message);
