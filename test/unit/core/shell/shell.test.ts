import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { correctCommandLine } from "../../../../src/core/shell/correct.js";
import { guardStops } from "../../../../src/core/shell/guard.js";
import { parseCommandLine } from "../../../../src/core/shell/parse.js";
import { jobOf } from "../../../../src/core/shell/programs.js";

const invocations = (source) => parseCommandLine(source).invocations;
const HERE = { directory: "/app", project: "/app" };

describe("parsing", () => {
  test.each([
    ["cd x && A=1 timeout -s KILL 5 npm test 2>&1 | tail", ["cd", "timeout", "npm", "tail"]],
    ["echo 'python x' \"a | b\"", ["echo"]],
    ["cat <<'EOF'\npython x\nEOF", ["cat"]],
    ["echo $(git log) `date`", ["git", "date", "echo"]],
    ["bash -lc 'make && ./run'", ["bash", "make", "run"]],
    ["command -v python", ["command"]],
    ["for f in *.py; do black $f; done # python", ["black"]],
  ])("%j runs %j", (source, programs) => {
    expect(invocations(source).map(({ program }) => program)).toEqual(programs);
  });

  test.each([
    ["a && b", []],
    ["a | b", ["a"]],
    ["a; b", ["a"]],
    ["a && b || c", ["a", "b"]],
    ["a || b && c", ["a"]],
    ["(a && b) | c", ["a", "b"]],
    ["a &", ["a"]],
  ])("%j hides the exit codes of %j", (source, hidden) => {
    expect(invocations(source).flatMap(({ program, masked }) => (masked ? program : []))).toEqual(hidden);
  });

  test.each([
    ["cd web && cd ../api && x", "api"],
    ["(cd web); x", "."],
    ["cd /srv; x", "/srv"],
    ["cd $DIR && x", null],
  ])("%j ends up in %j", (source, directory) => {
    expect(invocations(source).at(-1).directory).toBe(directory);
  });

  test.each([
    ["git -C /x push origin main", "git push"],
    ["uv run pytest -x", "pytest"],
    ["npm run lint -- --fix", "npm run lint"],
    ["python3 tools/build.py now", "python3 build.py"],
  ])("the job of %j is %j", (source, job) => {
    expect(jobOf(invocations(source)[0])).toBe(job);
  });

  test("any text parses, and a plain word's span holds that word", () => {
    const token = fc.constantFrom(
      "a",
      "bash -c",
      "env",
      "cd",
      " ",
      " ",
      "|",
      "&&",
      ";",
      "$(",
      ")",
      "(",
      "`",
      "'",
      '"',
      "<<E\n",
      "E\n",
      "\\",
      "é",
    );
    fc.assert(
      fc.property(fc.array(token, { maxLength: 25 }), (tokens) => {
        const source = tokens.join("");
        for (const { words, spans } of invocations(source)) {
          const typed = spans && source.slice(...spans[0]);
          if (/^\w+$/.test(typed ?? "")) expect(typed).toBe(words[0]);
        }
      }),
    );
  });

  test("the deepest nesting that fits in a stored command does not overflow the stack", () => {
    for (const opener of ["(", "$(", "{ ", "env ", "a|", "if a; then "]) {
      expect(invocations(`x; ${opener.repeat(16_000 / opener.length)}`)[0].program).toBe("x");
    }
  });
});

describe("corrections", () => {
  const python = { command: ["python"], change: { kind: "prefix", from: ["python"], to: ["python3"] } };
  const cases = [
    [
      python,
      "cd a && X=1 python 'a b.py' | tee python; python -V2",
      "cd a && X=1 python3 'a b.py' | tee python; python3 -V2",
    ],
    [python, "timeout 5 python - <<E\npython\nE", "timeout 5 python3 - <<E\npython\nE"],
    [{ command: ["timeout"], change: { kind: "unwrap", wrapper: "timeout" } }, "timeout -k 1 30 make all", "make all"],
    [
      { command: ["npm", "test"], change: { kind: "flags", drop: [], add: ["--ci"], after: "end" } },
      "npm test 2>&1",
      "npm test --ci 2>&1",
    ],
    [{ command: ["node"], change: { kind: "flags", drop: [], add: ["--x"], after: 1 } }, "node a.js", "node --x a.js"],
    [{ command: ["cat"], change: { kind: "flags", drop: ["-A"], add: ["-e"], after: "end" } }, "cat -A f", "cat -e f"],
    [
      { command: ["go"], change: { kind: "variables", assignments: ["GOCACHE=/tmp/c"] } },
      "time go vet",
      "time GOCACHE=/tmp/c go vet",
    ],
    [
      { command: ["pytest"], change: { kind: "source", script: "v/activate" } },
      "yes | pytest",
      "source v/activate && yes | pytest",
    ],
    [
      { command: ["make"], change: { kind: "directory", from: ".", to: "web" } },
      "CC=x make",
      "cd /app/web && CC=x make",
    ],
  ];

  test.each(cases)("%j puts %j right, and its guard then lets it through", (correction, wrong, right) => {
    expect(correctCommandLine(correction, parseCommandLine(wrong), HERE)).toBe(right);
    expect(guardStops(correction, parseCommandLine(wrong), HERE)).toBe(true);
    expect(guardStops(correction, parseCommandLine(right), HERE)).toBe(false);
  });

  test.each([
    "echo python",
    "git commit -m 'python a.py'",
    "which python",
    "python3 a.py || python a.py",
    "source .venv/bin/activate && python a.py",
    "PATH=.venv/bin:$PATH python a.py",
    ".venv/bin/python a.py",
    "uv run python a.py",
    "docker exec box python a.py",
    "if command -v python; then python a.py; fi",
  ])("a guard on python lets %j through", (source) => {
    expect(guardStops(python, parseCommandLine(source), HERE)).toBe(false);
  });

  test.each([
    ["make", true],
    ["make -j 4 all", true],
    ["cd build && make", false],
    ["make -Cbuild", false],
    ["make --directory=build", false],
  ])("a guard that wants `make -C build` at the root judges %j", (source, stops) => {
    const correction = {
      command: ["make"],
      change: { kind: "flags", drop: [], add: ["-C", "build"], after: "end" },
      place: ".",
      despite: ["-j"],
    };
    expect(guardStops(correction, parseCommandLine(source), HERE)).toBe(stops);
  });

  test("a guard on a directory holds back when it cannot tell where the command runs", () => {
    const [correction] = cases.at(-1);
    expect(guardStops(correction, parseCommandLine("make"), { directory: null, project: "/app" })).toBe(false);
    expect(guardStops(correction, parseCommandLine("make"), { directory: "/app/api", project: "/app" })).toBe(false);
  });
});
