import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { labelCall } from "../src/label/call.js";
import { inEnglish } from "../src/label/languages.js";
import { formatSignature } from "../src/model/signature.js";

/** What Debian 12's bash, zsh and coreutils printed: `[locale, command, exit code, output]`, the same for each locale. */
const RECORDED = readFileSync(new URL("fixtures/locale-errors.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const LOCALES = [...new Set(RECORDED.map(([locale]) => locale))];

function failureOf(input, exitCode, output) {
  const request = { tool: "Bash", kind: "shell", input, directory: "/app" };
  return labelCall(request, { output, exitCode, flagged: false, excuse: null }).failure;
}

function signaturesIn(locale) {
  return RECORDED.filter(([own]) => own === locale).map(([, command, exitCode, output]) => {
    const failure = failureOf(command, exitCode, output);
    return [command, failure && formatSignature(failure.diagnosis.signature)];
  });
}

test("the recorded errors are all known in English", () => {
  for (const [, signature] of signaturesIn("C")) expect(signature).toMatch(/^(?!unrecognised)/);
});

test.each(LOCALES.slice(1))("errors in %s have the signatures of the English ones", (locale) => {
  expect(signaturesIn(locale)).toEqual(signaturesIn("C"));
});

test("the telling line is kept as it was printed", () => {
  const line = "bash: Zeile 1: python: Befehl nicht gefunden";
  expect(failureOf("python a.py | head", 0, `${line}\n`)).toMatchObject({ message: line, hidden: true });
});

test("with exit code 127, a missing program is known in words that no catalogue has", () => {
  const { diagnosis } = failureOf("cd a && python a.py", 127, "bash: llinell 1: python: dim gorchymyn");
  expect(formatSignature(diagnosis.signature)).toBe("command-not-found:python");
});

test("a foreign error that is only shown is no failure", () => {
  expect(failureOf("cat old.log | tail", 0, "bash: Zeile 1: python: Kommando nicht gefunden.")).toBeNull();
});

test("translating keeps the number of lines, and leaves English as it is", () => {
  const pieces = fc.constantFrom("bash", ": ", "：", "\n", "Zeile 1", "Keine Berechtigung", "$&", "%", "„a“", " ");
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 20 }), (parts) => {
      expect(inEnglish(parts.join("")).split("\n")).toHaveLength(parts.join("").split("\n").length);
    }),
  );
  for (const [, , , output] of RECORDED.filter(([locale]) => locale === "C")) expect(inEnglish(output)).toBe(output);
});
