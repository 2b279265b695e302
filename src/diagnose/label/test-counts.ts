import { sum } from "../../core/model/collections.js";

/** What test runners said of a run. Go prints no counts, so there a package counts as one test. */
export interface TestCounts {
  readonly passed: number;
  readonly failed: number;
  readonly skipped: number;
}

const NONE: TestCounts = { passed: 0, failed: 0, skipped: 0 };
const LONGEST_SUMMARY = 300;

/** Lines that count in words: pytest, Jest, Vitest, Cargo, Mocha and Bun. */
const TALLY =
  /^(?:=+ )?\d+ (?:passed|failed|skipped|deselected|x(?:pass|fail)ed|errors?|warnings?)\b.* in [\d.]+s|^\s*Tests:?\s+\d+ [a-z]|^test result: |^\s*\d+ (?:passing|failing|pending|pass|fail|skip|todo)(?: \(.*\))?$/;
const NOTHING_RAN =
  /^(?:=+ )?no tests ran\b|^No tests? (?:files )?found|^\?\s+\S+\s+\[no test files\]|^ok\s.*\[no tests to run\]|^1\.\.0\b/;

/** Adds up every runner's summary in the output. Null if it has none. */
export function countTests(output: string): TestCounts | null {
  const lines = output.split(/\r?\n/).filter((line) => line.length <= LONGEST_SUMMARY);
  const summaries = lines.flatMap((line) => summaryIn(line) ?? []);
  const counts = summaries.length > 0 ? summaries : lines.flatMap((line) => tapResultIn(line) ?? []);
  if (counts.length === 0) return null;
  const total = (kind: keyof TestCounts): number =>
    Math.max(
      0,
      sum(counts, (each) => each[kind]),
    );
  return { passed: total("passed"), failed: total("failed"), skipped: total("skipped") };
}

function summaryIn(line: string): TestCounts | null {
  const amount = (pattern: RegExp): number => sum([...line.matchAll(pattern)], ([, digits]) => Number(digits));
  const outOf = (all: number, failed: number, skipped: number): TestCounts => ({
    passed: all - failed - skipped,
    failed,
    skipped,
  });
  if (NOTHING_RAN.test(line)) return NONE;
  if (TALLY.test(line)) {
    return {
      passed: amount(/\b(\d+) (?:pass|xpassed)/g),
      failed: amount(/\b(\d+) (?:fail|error)/g),
      skipped: amount(/\b(\d+) (?:skip|ignored|pending|todo|xfailed)/g),
    };
  }
  // Node's runner.
  if (/^[#ℹ] (?:pass|fail|cancelled|skipped|todo) \d+$/.test(line)) {
    return {
      passed: amount(/pass (\d+)/g),
      failed: amount(/(?:fail|cancelled) (\d+)/g),
      skipped: amount(/(?:skipped|todo) (\d+)/g),
    };
  }
  // Python's unittest gives the total on one line, and what did not pass on another.
  if (/^Ran \d+ tests? in /.test(line)) return outOf(amount(/^Ran (\d+)/g), 0, 0);
  if (/^(?:OK|FAILED) \([a-z ]+=\d/.test(line))
    return outOf(0, amount(/(?:[(,] ?failures|errors)=(\d+)/g), amount(/(?:skipped|expected failures)=(\d+)/g));
  if (/^ok\s+\S+\s+(?:[\d.]+s|\(cached\))/.test(line)) return outOf(1, 0, 0);
  if (/^FAIL\s+\S+\s+(?:[\d.]+s|\[\w+ failed\])/.test(line)) return outOf(1, 1, 0);
  // RSpec and Minitest.
  if (/^\d+ (?:examples?|runs?), /.test(line))
    return outOf(amount(/^(\d+)/g), amount(/\b(\d+) (?:failure|error)/g), amount(/\b(\d+) (?:pending|skip)/g));
  // Maven's total. Its lines for single classes end in a time.
  if (/\bTests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+$/.test(line))
    return outOf(amount(/run: (\d+)/g), amount(/(?:Failures|Errors): (\d+)/g), amount(/Skipped: (\d+)/g));
  return null;
}

function tapResultIn(line: string): TestCounts | null {
  if (!/^(?:not )?ok \d+\b/.test(line)) return null;
  if (/# (?:skip|todo)/i.test(line)) return { ...NONE, skipped: 1 };
  return line.startsWith("ok") ? { ...NONE, passed: 1 } : { ...NONE, failed: 1 };
}
