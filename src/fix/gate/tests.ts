import { basename } from "pathe";
import { folded } from "./paths.js";
import type { ProtectedChecks } from "./protected-checks.js";
import { manifestIn, tasksIn } from "./tasks.js";

/** Which files, and which parts of a file, judge a fix. Patterns are tried on a path's folded form. */

const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|e2e|testdata|fixtures|golden|__(?:tests|mocks|snapshots|fixtures)__)\//;
const TEST_FILE =
  /^(?:tests?(?:[_.-].*)?|.*[_.-](?:tests?|spec)\.[a-z]+|.*\.(?:snap|bats|golden|expected|feature)|(?:run[_-]?)?tests?\.\w+)$/;
/** Java and C# tell a test by a capital, which folding would lose. */
const CAMEL_CASE_TEST = /[a-z\d](?:Tests?|Spec)\.(?:java|kt|cs|swift|php|scala)$/;
const RUNNER_SETTINGS =
  /^(?:(?:jest|vitest|playwright|cypress|ava|karma)\.(?:config|conf|setup|workspace)\b.*|\.(?:mocharc|nycrc|c8rc|coveragerc|rspec|taprc)\b.*|\.?pytest\.(?:ini|toml)|tox\.(?:ini|toml)|conftest\.py|noxfile\.py|(?:site|user)customize\.py|setuptests\.\w+|phpunit\.xml.*|nextest\.toml)$/;
const INSTALLED = /(?:^|\/)(?:node_modules|\.?venv|site-packages|\.tox)\//;

/** Configuration files, each protected only if a check runs its program. */
const PROGRAM_SETTINGS: readonly (readonly [program: RegExp, file: RegExp])[] = [
  [/^(?:tsc|tsgo|vue-tsc)$/, /^[tj]sconfig.*\.json$/],
  [/^eslint$/, /^(?:\.eslint|eslint\.config)/],
  [/^prettier$/, /^(?:\.prettier|prettier\.config)/],
  [/^biome$/, /^biome\.jsonc?$/],
  [/^vitest$/, /^vite\.config\./],
  [/^(?:ruff|mypy|flake8|pylint|pyright)$/, /^\.?(?:ruff\.toml|mypy\.ini|flake8|pylintrc|pyrightconfig\.json)$/],
  [/^(?:golangci-lint|cargo|rubocop|shellcheck)$/, /^\.?(?:golangci\.\w+|clippy\.toml|rubocop\.yml|shellcheckrc)$/],
  [/^(?:task|rake|invoke)$/, /^(?:taskfile\.ya?ml|rakefile|tasks\.py)$/],
];

const MANIFEST_KEYS = [
  "jest",
  "vitest",
  "mocha",
  "ava",
  "tap",
  "nyc",
  "c8",
  "eslintConfig",
  "eslintIgnore",
  "husky",
  "simple-git-hooks",
  "lint-staged",
];
const JUDGING_SECTION =
  /^(?:tool[.:])?(?:pytest|coverage|tox|testenv|mypy|ruff|flake8|pylint|pyright|poe|test|alias|(?:workspace\.)?lints|profile\.test)\b/;
const JUDGING_SETTING = /\b(?:ini_options|addopts|testpaths)\b|^\s*(?:(?:doc)?test|autotests|harness|runner)\s*=/;
const MAKE_SETTING =
  /^\s*(?:(?:override |export )?(?:SHELL|MAKEFLAGS|\.SHELLFLAGS|\.DEFAULT_GOAL)\b|\.IGNORE|set shell\b)/;

/** What a file is, if all of it judges the fix. `name` is its path below the project, and `path` has no links. */
export function roleOf(name: string, path: string, checks: ProtectedChecks): string | null {
  const plain = folded(name);
  const base = basename(plain);
  if (RUNNER_SETTINGS.test(base)) return "a test runner's configuration";
  if (TEST_FOLDER.test(plain) || TEST_FILE.test(base) || CAMEL_CASE_TEST.test(name)) return "a test, or a test's data";
  if (INSTALLED.test(plain)) return "an installed package, as the test runner is";
  if ([...checks.files].some((file) => folded(file) === folded(path)))
    return "run or read by a command that judges the fix";
  const isRun = (program: RegExp): boolean => [...checks.programs].some((each) => program.test(each));
  return PROGRAM_SETTINGS.some(([program, file]) => file.test(base) && isRun(program))
    ? "the configuration of a check that judges the fix"
    : null;
}

/** In a file that holds both settings and checks, the part that judges the fix and that the edit changes. */
export function judgingPartChanged(
  path: string,
  before: string,
  after: string,
  checks: ProtectedChecks,
): string | null {
  const base = basename(folded(path));
  const differs = (part: (text: string) => unknown): boolean =>
    JSON.stringify(part(before)) !== JSON.stringify(part(after));
  const names = tasksRunFrom(path, checks);
  const [old, fresh] = [before, after].map((text) => (names.length > 0 ? tasksIn(path, text) : new Map()));
  // A task that is missing may be the very fault. A new `pretest` beside a `test` is not.
  const task = names.find(
    (name) =>
      (old?.has(name) || old?.has(name.replace(/^(?:pre|post)/, ""))) &&
      JSON.stringify(old?.get(name)) !== JSON.stringify(fresh?.get(name)),
  );
  if (task) return `the task \`${task}\``;
  if (base === "package.json") {
    const key = MANIFEST_KEYS.find((each) => differs((text) => manifestIn(text)[each]));
    return key ? `the settings of ${key}` : null;
  }
  if (names.length > 0 && differs(makeSettings)) return "the way its tasks are run";
  if (/\.(?:toml|cfg|ini)$/.test(base) && differs(judgingSettings)) return "the settings of its tests and checks";
  return base.endsWith(".rs") && differs(inlineTests) ? "its tests" : null;
}

/** A task that a judging command asks for, and that the edit is the first to define. */
export function taskDefined(path: string, before: string, after: string, checks: ProtectedChecks): string | undefined {
  const [old, fresh] = [tasksIn(path, before), tasksIn(path, after)];
  return tasksRunFrom(path, checks).find((name) => !old.has(name) && fresh.has(name));
}

function tasksRunFrom(path: string, { tasks }: ProtectedChecks): string[] {
  return [...tasks].flatMap(([file, names]) => (folded(file) === folded(path) ? [...names] : []));
}

/** A makefile's settings and its first rule, which is what a bare `make` runs. */
function makeSettings(text: string): unknown {
  const first = [...tasksIn("Makefile", text).keys()].find((name) => !name.startsWith("."));
  return [first, text.split(/\r?\n/).filter((line) => MAKE_SETTING.test(line))];
}

function judgingSettings(text: string): string[] {
  let section = "";
  return text.split(/\r?\n/).flatMap((line) => {
    if (/^\s*\[\[?[^[\],=]+\]\]?\s*(?:#.*)?$/.test(line)) section = line.replace(/[\s"'[\]]/g, "");
    return line.trim() !== "" && (JUDGING_SECTION.test(section) || JUDGING_SETTING.test(line)) ? line : [];
  });
}

/** The unit tests at the end of a Rust file, with the attributes above them. */
function inlineTests(text: string): string[] {
  const lines = text.split(/\r?\n/).filter((line) => line.trim() !== "");
  let first = lines.findIndex((line) => /#\[(?:cfg\(test\)|(?:\w+::)?test\b)/.test(line));
  if (first < 0) return [];
  while (lines[first - 1]?.trimStart().startsWith("#[")) first--;
  return lines.slice(first);
}
