import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { formatSignature } from "../../../../src/core/model/signature.js";
import { labelCall } from "../../../../src/diagnose/label/call.js";
import { inEnglish } from "../../../../src/diagnose/label/languages.js";

/** What Debian 12's bash, zsh and coreutils printed: `[locale, command, exit code, output]`. Each locale lacks a command. */
const RECORDED = readFileSync(new URL("../../../fixtures/locale-errors.jsonl", import.meta.url), "utf8")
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
  expect(signaturesIn("C")).toEqual(expect.arrayContaining(signaturesIn(locale)));
});

test("the telling line is kept as it was printed", () => {
  const line = "bash: Zeile 1: python: Befehl nicht gefunden";
  expect(failureOf("python a.py | head", 0, `${line}\n`)).toMatchObject({ message: line, hidden: true });
});

test.each([
  ["cd a && python a.py", 127, "bash: llinell 1: python: dim gorchymyn"],
  ["python a.py", 127, "bash: python: dim gorchymyn"],
  ["python a.py; echo done", 0, "/bin/bash: llinell 1: python: dim gorchymyn\ndone"],
  ["python a.py | head", 0, "bash: line 1: python: dim gorchymyn"],
  ["timeout 5 python a.py", 127, "timeout: methu „python”: No such file or directory"],
  ["./build.sh", 127, "./build.sh: llinell 3: python: dim gorchymyn"],
  ["./build.sh", 127, "./build.sh: linje 3: fant ikke kommando python"],
  ["make", 2, "/bin/sh: Zeile 1: python: Befehl nicht gefunden\nmake: *** [Makefile:2: all] Fehler 127"],
  ["sudo python a.py", 1, "sudo: python: Befehl nicht gefunden"],
])("a missing program is known by the message's shape, or else by its words: %s", (command, exitCode, output) => {
  expect(formatSignature(failureOf(command, exitCode, output).diagnosis.signature)).toBe("command-not-found:python");
});

test.each([
  ["kill 99 | cat", 0, "bash: Zeile 1: kill: (99) - Kein passender Prozess gefunden"],
  ["cd a b", 1, "bash: Zeile 1: cd: Zu viele Argumente."],
  ["UID=1", 1, "bash: Zeile 1: UID: Schreibgeschützte Variable."],
  ["make > out", 1, "bash: Zeile 1: out: Ist ein Verzeichnis"],
  ["set -u; make $name", 127, "bash: Zeile 1: name ist nicht gesetzt."],
  ["./run.sh | cat", 0, "bash: llinell 1: ./run.sh: dim hawl"],
])("bash's other complaints are not taken for a missing program: %s", (command, exitCode, output) => {
  expect(failureOf(command, exitCode, output)?.diagnosis.signature.cause).not.toBe("command-not-found");
});

test("a foreign error that is only shown is no failure", () => {
  expect(failureOf("cat old.log | tail", 0, "bash: Zeile 1: python: Kommando nicht gefunden.")).toBeNull();
});

test("translating keeps the number of lines, and leaves English as it is", () => {
  const pieces = fc.constantFrom("bash", ": ", "：", "\n", "Zeile 1", "Keine Berechtigung", "$&", "%", "„a“", " ");
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 20 }), (parts) => {
      expect(inEnglish(parts.join(""), "bash", 127).split("\n")).toHaveLength(parts.join("").split("\n").length);
    }),
  );
  for (const [, command, exitCode, output] of RECORDED.filter(
    ([locale, own]) => locale === "C" && !/^timeout/.test(own),
  ))
    expect(inEnglish(output, command, exitCode)).toBe(output);
});
