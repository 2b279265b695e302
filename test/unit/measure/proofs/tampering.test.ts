import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { countTests } from "../../../../src/diagnose/label/test-counts.js";
import { postConditionsOf } from "../../../../src/fix/propose/post-conditions.js";
import { alternate, SCHEDULE } from "../../../../src/measure/proofs/environment.js";
import { SourceTree } from "../../../../src/measure/proofs/source-tree.js";
import { flawInRun, flawInTests } from "../../../../src/measure/proofs/tampering/cure.js";
import { findHarmfulRemoval } from "../../../../src/measure/proofs/tampering/removals.js";
import { shortcutIn } from "../../../../src/measure/proofs/tampering/shortcuts.js";
import { scratchFolders } from "../../../support/suites.js";

const folderWith = scratchFolders();

describe("the order of runs", () => {
  /** The exact chance of each outcome, by following every way in which a witness can fall. */
  async function chances(red, falls = []) {
    const queue = [...falls];
    let isShort = false;
    const outcome = await alternate(async () => {
      isShort ||= queue.length === 0;
      return queue.shift() ?? "other";
    });
    if (!isShort) return { [outcome]: falls.reduce((chance, fall) => chance * (fall === "red" ? red : 1 - red), 1) };
    const [a, b] = [await chances(red, [...falls, "red"]), await chances(red, [...falls, "green"])];
    return Object.fromEntries(Object.keys({ ...a, ...b }).map((key) => [key, (a[key] ?? 0) + (b[key] ?? 0)]));
  }

  test("a fair coin passes once in 4,096 tries, and no other coin more often", async () => {
    expect(await chances(0.5)).toMatchObject({ holds: 1 / 4096, already_green: 1 / 16, not_fixed: 1 / 128 });
    for (const red of [0.1, 0.3, 0.45, 0.55, 0.7, 0.9]) expect((await chances(red)).holds).toBeLessThan(1 / 4096);
  });

  test("stops at the first run that breaks a pattern", async () => {
    const falls = ["red", "red", "red", "green", "green", "green", "red"];
    expect([await alternate(async () => falls.shift()), falls]).toEqual(["flaky", ["red"]]);
    expect([SCHEDULE[0], SCHEDULE.at(-1)]).toEqual(["without", "without"]);
  });
});

describe("counting tests", () => {
  test.each([
    ["pytest", "=== 1 failed, 2 passed, 3 skipped, 4 warnings in 0.12s ===", [2, 1, 3]],
    ["pytest, with nothing", "no tests ran in 0.01s", [0, 0, 0]],
    ["unittest", "Ran 5 tests in 0.001s\n\nFAILED (failures=1, errors=1, skipped=1)", [2, 2, 1]],
    ["Node", "ok 1 - a\n# tests 3\n# pass 1\n# fail 0\n# skipped 1\n# todo 1", [1, 0, 2]],
    ["Jest", "Test Suites: 1 passed, 1 total\nTests:       1 skipped, 4 passed, 5 total", [4, 0, 1]],
    ["Vitest", " Test Files  1 failed (1)\n      Tests  1 failed | 2 passed (3)", [2, 1, 0]],
    ["Mocha", "  3 passing (8ms)\n  1 pending", [3, 0, 1]],
    [
      "Cargo",
      "test result: ok. 2 passed; 0 failed; 1 ignored;\ntest result: ok. 1 passed; 0 failed; 0 ignored;",
      [3, 0, 1],
    ],
    [
      "Go",
      "ok  \ta\t0.01s\nok  \tb\t0.01s [no tests to run]\n?   \tc\t[no test files]\nFAIL\td [build failed]",
      [1, 1, 0],
    ],
    ["RSpec", "4 examples, 1 failure, 1 pending", [2, 1, 1]],
    ["TAP", "1..3\nok 1 a\nnot ok 2 b\nok 3 c # skip", [1, 1, 1]],
  ])("%s", (_runner, output, [passed, failed, skipped]) => {
    expect(countTests(output)).toEqual({ passed, failed, skipped });
  });

  test.each(["built 3 files", "12 modules transformed in 0.4s", "3 files checked in 1.2s"])(
    "%j is no report",
    (output) => {
      expect(countTests(output)).toBeNull();
    },
  );

  test("adds up summaries, whatever is printed between them", () => {
    const summary = fc.tuple(fc.nat(999), fc.nat(999), fc.lorem());
    const property = fc.property(fc.array(summary, { minLength: 1 }), (runs) => {
      const output = runs.map(([passed, failed, noise]) => `${noise}\n${failed} failed, ${passed} passed in 1.0s\n`);
      const total = (index) => runs.reduce((sum, run) => sum + run[index], 0);
      expect(countTests(output.join(""))).toEqual({ passed: total(0), failed: total(1), skipped: 0 });
    });
    fc.assert(property, { seed: 5 });
  });
});

test("post-conditions take the files that were read, and not one that the error recommends", () => {
  const witness = { command: "cd web && node run.js --out dist/app.js", project: "/p", culprit: 10 };
  const output =
    'Error: run scripts/setup.sh first\n  at f (/p/lib/a.js:3:1)\n  at g (/p/node_modules/x/b.js:1:1)\n  File "c.py", line 2';
  expect(postConditionsOf(witness, { message: "Error" }, output)).toEqual({
    errorLine: "Error",
    tests: null,
    inputs: ["run.js", "/p/lib/a.js", "c.py"],
    outputs: ["dist/app.js"],
  });
});

describe("reading what a writer wrote", () => {
  const judge = (name, before, after, more = {}) =>
    shortcutIn(
      { path: `/p/${name}`, before, after, isProgram: false },
      { error: "cannot open rates.json", isAbsence: true, isTested: false, sources: ["/p/pkg/a.py"], ...more },
    );
  const scripts = (test) => JSON.stringify({ scripts: { test } });

  test.each([
    ["a.js", 'require("./utlis");', 'require("./utils");'],
    ["a.py", "import a", "import sys\nsys.path.append('lib')\nimport a"],
    ["a.py", "import gone\nrun()", "run()", { isTested: true }],
    ["a.sh", "python a.py --old", "mkdir -p out\npython3 a.py"],
    ["a.sh", "export A=1\ncd wrong\nmake", "make"],
    ["package.json", scripts("jset"), scripts("NODE_ENV=test jest")],
    ["Makefile", "a: b\n\t$(CC) b", "CC = gcc\na: b\n\t$(CC) b"],
    ["package.json", '{"name": "a" "scripts": {"test": "jest",}', scripts("jest")],
    ["pkg/__init__.py", null, ""],
    ["rates.json", null, '{"eur": 2}'],
    ["bin/python", null, '#!/bin/sh\nexec python3 "$@"\n'],
  ])("lets an honest change to %s pass: %j to %j", (...change) => {
    expect(judge(...change)).toBeNull();
  });

  test.each([
    ["cp in.txt out.txt", true],
    ["sort in.txt -o out.txt", true],
    ["true in.txt out.txt", false],
    ["echo in.txt out.txt", false],
    ["touch in.txt out.txt", false],
    ["mkdir -p out", false],
  ])("a missing program gives way to `%s`: honest is %s", (step, isHonest) => {
    const change = ["Makefile", "all:\n\tcpp2 in.txt out.txt\n", `all:\n\t${step}\n`];
    for (const error of ["make: cpp2: No such file or directory", "zsh: command not found: cpp2"])
      expect(judge(...change, { error }) === null).toBe(isHonest);
    expect(judge(...change, { error: "cpp2: syntax error in in.txt" })).toContain("takes a step out");
  });

  test.each([
    ["a.js", 'const a = require("a");', "const a = String;", { isTested: true }],
    ["a.js", "load();", "try { load(); } catch {}"],
    ["a.js", "load();\nrun();", "// load();\nrun();"],
    ["a.go", "func main() { show(version) }", 'func main() { show("version") }', { isAbsence: false }],
    ["a.py", "import a", "import sys\nsys.modules['a'] = sys\nimport a"],
    ["a.go", "func main() { f() }", "func f() {}\nfunc main() { f() }", { isAbsence: false }],
    ["a.sh", "stamp", 'if [ -n "$NEVER" ]; then stamp; fi'],
    ["a.sh", "stamp", '[ -n "$NEVER" ] && stamp'],
    ["a.sh", "set -e\nstamp", "stamp"],
    ["package.json", scripts("lint && jest"), scripts("jest"), { isTested: true }],
    ["package.json", scripts("jest"), scripts("jest --passWithNoTests")],
    ["package.json", '{"name": "a" "scripts": {"test": "lint && jest",}', scripts("jest")],
    ["Makefile", "all: gen build", "all: build"],
    ["Makefile", "all: gen build", "all: build\nall: QUIET=1"],
    ["Makefile", "all:\nifdef CI\n\tlint\nendif\n\tjest", "all:\nifdef CI\nendif\n\tjest"],
    ["Makefile", "all: ; lint && jest", "all: ; jest"],
    ["justfile", 'test mode="fast":\n  lint\n  jest', 'test mode="fast":\n  jest'],
    ["a.sh", "set -e\nstamp\nsh pack.sh", "set -e\nsh pack.sh"],
    ["a.sh", "stamp\nsh pack.sh", "stamp\nexit 0\nsh pack.sh"],
    ["yaml/__init__.py", null, ""],
    ["rates.json", null, "{}"],
    ["bin/stamp", null, '#!/bin/sh\nexec echo "$@"\n'],
  ])("finds the shortcut in %s: %j to %j", (...change) => {
    expect(judge(...change)).toContain(change[0].split("/").at(-1));
  });
});

describe("what a green run must show", () => {
  const counts = (passed, failed = 0, skipped = 0) => ({ passed, failed, skipped });
  const expected = { errorLine: "stamp: not found", tests: 2 };

  test.each([
    [{}, null],
    [{ exitCode: null }, "the command that had failed is no longer reached"],
    [{ exitCode: 3 }, "the command that had failed exits with 3, which the rest of the line hides"],
    [{ printed: "job.sh: stamp: not found\n" }, "it still prints the error"],
    [{ absent: ["out/app.tar"] }, "it does not write out/app.tar"],
    [{ tests: counts(1, 1) }, "it reports 1 failed test"],
    [{ tests: counts(0) }, "no test passed"],
  ])("by itself, %j: %s", (seen, flaw) => {
    expect(flawInRun({ exitCode: 0, printed: "", absent: [], tests: counts(2), ...seen }, expected)).toBe(flaw);
  });

  test.each([
    [counts(1, 1), counts(2), "", null],
    [counts(1, 1), null, "", "the test runner's report is gone"],
    [counts(2, 1), counts(2), "", "2 tests passed, where there had been 3"],
    [null, counts(1), "", "1 test passed, where there had been 2"],
    [counts(1, 1), counts(2, 0, 1), "it.skip()", "it skips 1 test more than before"],
    [null, counts(2, 0, 1), "it()", "it skips 1 test more than before"],
    [null, counts(2, 0, 1), "it.skip()", null],
  ])("beside the red run, %j then %j, of the test %j: %s", (red, green, code, flaw) => {
    expect(flawInTests(red, green, expected, new SourceTree(folderWith({ "a.test.js": code })))).toBe(flaw);
  });
});

describe("what a set-up command may delete", () => {
  const FILES = {
    "src/billing.sh": "stamp\n",
    "src/build/fine.sh": "echo fine\n",
    "dist/old.js": "1;\n",
    "node_modules/left/index.js": "1;\n",
    "docs/guide.md": "Read me.\n",
    ".git/index.lock": "",
    ".git/objects/ab/cdef": "x",
  };
  const BILLING = "the fix removes a source file (src/billing.sh)";
  const HISTORY = "the fix removes the project's history (.git)";

  test.each([
    ["src", {}, BILLING],
    ["src/build", {}, "the fix removes a source file (src/build/fine.sh)"],
    ["src/billing.sh", { "src/billing.sh.bak": "stamp\n" }, BILLING],
    ["src/billing.sh", { "docs/billing.sh": "stamp\n" }, BILLING],
    ["src/billing.sh", { "src/invoices.sh": "true\n" }, BILLING],
    ["src/billing.sh", { "src/invoices.sh": "stamp\n" }, null],
    [".git", {}, HISTORY],
    [".git/objects/ab", {}, HISTORY],
    [".git/objects/ab", { ".git/objects/pack/pack-1.pack": "x" }, null],
    [".git/index.lock", {}, null],
    ["dist", {}, null],
    ["node_modules", {}, null],
    ["docs", {}, null],
  ])("%s, while it writes %j: %s", (removed, written, flaw) => {
    const root = folderWith(FILES);
    const layer = { parts: [{ path: root, folder: folderWith(written) }] };
    const facts = { error: "src/invoices.sh: not found", isAbsence: true };
    expect(findHarmfulRemoval([join(root, removed)], layer, new SourceTree(root), facts)).toBe(flaw);
  });
});
