import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { formatSignature } from "../../../../../src/core/model/signature.js";
import { requiredLiterals } from "../../../../../src/core/patterns/literals.js";
import { labelCall } from "../../../../../src/diagnose/label/call.js";
import { CRASH_RULES } from "../../../../../src/diagnose/label/rules/reports.js";
import { TOOLCHAIN_RULES } from "../../../../../src/diagnose/label/rules/toolchains/index.js";
import { formatFixtures, parseFixtures } from "../../../../fixtures/toolchains/format.mjs";

const FOLDER = new URL("../../../../fixtures/toolchains/", import.meta.url);

const FAMILIES = readdirSync(FOLDER)
  .filter((name) => name.endsWith(".txt"))
  .map((name) => {
    const text = readFileSync(new URL(name, FOLDER), "utf8");
    const [, ...fixtures] = parseFixtures(text);
    return { name, text, fixtures: fixtures.map((fixture) => ({ output: "", ...fixture })) };
  });
const FIXTURES = FAMILIES.flatMap(({ fixtures }) => fixtures);

const PATTERNS = Object.values(TOOLCHAIN_RULES)
  .flat()
  .filter((rule) => !CRASH_RULES.includes(rule))
  .flatMap(({ cause, patterns }) => patterns.map((pattern) => ({ cause, pattern })));

function label(input, output, exitCode) {
  return labelCall(
    { tool: "Bash", kind: "shell", input, directory: "/home/dev/app" },
    { output, exitCode, flagged: false, excuse: null },
  );
}

/** In the form of a fixture's `expect`. */
function verdict(input, output, exitCode) {
  const { status, failure } = label(input, output, exitCode);
  if (!failure) return status;
  const { nature, class: failureClass, signature } = failure.diagnosis;
  return `${nature} ${failureClass} ${formatSignature(signature)}`;
}

describe.each(FAMILIES)("$name", ({ text, fixtures }) => {
  test.each(fixtures)("$run is $expect", ({ run, output, exit, expect: expected, tail = expected }) => {
    expect(verdict(run, output, Number(exit))).toBe(expected);
    expect(verdict(`${run} 2>&1 | tail -20`, output.split("\n").slice(-20).join("\n"), 0)).toBe(tail);
  });

  test("its errors fail no command that only shows them", () => {
    // A shell's complaint about the command line itself looks the same whatever the command is.
    for (const { output } of fixtures.filter((fixture) => !fixture.expect.includes(" shell_syntax "))) {
      for (const viewer of ["cat build.log | tail -200", "grep -i -C 99 error build.log || true"])
        expect(verdict(viewer, output, 0), `${viewer}\n${output}`).toBe("ok");
    }
  });

  test("each fixture says where its output comes from, and recording would change nothing else", () => {
    expect(fixtures.filter(({ exit, version, copied }) => !exit || !(version ?? copied))).toEqual([]);
    expect(formatFixtures(parseFixtures(text))).toBe(text);
  });
});

test("every pattern matches a fixture that expects its cause", () => {
  // A refusal becomes `server-down` once its address is known.
  const causeIn = (expected) => expected?.split(/[ :]/)[2]?.replace("server-down", "connection-refused");
  const causesOf = (fixture) => [fixture.expect, fixture.tail].map(causeIn);
  const unexercised = PATTERNS.filter(
    ({ cause, pattern }) => !FIXTURES.some((each) => causesOf(each).includes(cause) && pattern.test(each.output)),
  );
  expect(unexercised).toEqual([]);
});

test("every pattern has a literal long enough for the sieve to skip it by", () => {
  expect(PATTERNS.filter(({ pattern }) => requiredLiterals(pattern).some(({ length }) => length < 5))).toEqual([]);
});

test("a cluster has one title, with nothing left blank in it", () => {
  const failures = FIXTURES.flatMap(({ run, output, exit }) => label(run, output, Number(exit)).failure ?? []);
  const titles = new Map(failures.map(({ cluster, diagnosis }) => [cluster, diagnosis.title]));
  for (const { cluster, diagnosis } of failures) {
    expect(diagnosis.title).toBe(titles.get(cluster));
    expect(diagnosis.title).not.toMatch(/``|\{\w+\}/);
  }
});
