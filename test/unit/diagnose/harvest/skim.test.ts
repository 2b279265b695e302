import fc from "fast-check";
import { expect, test } from "vitest";
import { isObject, parseObject } from "../../../../src/core/model/json.js";
import { sha256Hex as portableSha256 } from "../../../../src/core/model/sha256.js";
import { Skimmer } from "../../../../src/diagnose/harvest/skim.js";
import { sha256Hex as nativeSha256 } from "../../../../src/platform/system/sha256.js";

const FIELDS = { a: "whole", é: "whole", later: "deferred", inner: { a: "whole", inner: { later: "deferred" } } };
const OUTLINE = { fields: FIELDS, ignored: { field: "type", values: new Set(["noise"]) } };
const skimmer = new Skimmer();

/** Null if the skimmer leaves the line to a full parse. */
function skim(line) {
  skimmer.widen(Buffer.byteLength(line) + 1);
  const length = skimmer.window.write(`${line}\n`);
  const end = skimmer.skim(0, OUTLINE);
  if (end === null) return null;
  expect(end).toBe(length - 1);
  const record = skimmer.record();
  return { record: record && outlined(record, { ...FIELDS, type: "whole" }, skimmer.fetch) };
}

function outlined(value, fields, fetch) {
  if (fields === "deferred") return fetch(value);
  if (fields !== "whole" && Array.isArray(value)) return value.map((item) => outlined(item, fields, fetch));
  if (fields === "whole" || !isObject(value)) return value;
  const wanted = Object.entries(value).filter(([key]) => Object.hasOwn(fields, key));
  return Object.fromEntries(wanted.map(([key, inner]) => [key, outlined(inner, fields[key], fetch)]));
}

const parsed = (record) => ({
  record: record.type === "noise" ? null : outlined(record, { ...FIELDS, type: "whole" }, (value) => value),
});

const key = fc.constantFrom("a", "é", "later", "inner", "type", "other", "");
const { object: record } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom("noise", true, false, null),
    fc.string({ unit: "binary", maxLength: 40 }),
    fc.string({ unit: fc.constantFrom('"', "\\", "\n", "}", "x"), maxLength: 40 }),
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    fc.array(tie("value"), { maxLength: 3 }),
    tie("object"),
  ),
  object: fc.dictionary(key, tie("value"), { maxKeys: 5 }),
}));
const line = fc
  .tuple(record, fc.constantFrom("", " ", "\t"))
  .map(([value, space]) => JSON.stringify(value, null, space).replaceAll("\n", space));

test("skimming gives what parsing would", () => {
  fc.assert(fc.property(line, (text) => void expect(skim(text)).toEqual(parsed(JSON.parse(text)))));
});

test("a damaged line is never skimmed into something that parsing would not give", () => {
  const damage = fc.constantFrom(
    "",
    '"',
    "\\",
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    "0",
    "-",
    ".",
    "e",
    "\\u00",
    "\u0001",
    "\r",
  );
  fc.assert(
    fc.property(line, fc.nat(), fc.nat(2), damage, (text, place, cut, inserted) => {
      const at = place % text.length;
      const damaged = (text.slice(0, at) + inserted + text.slice(at + cut)).toWellFormed();
      const whole = parseObject(damaged);
      expect([null, whole && parsed(whole)]).toContainEqual(skim(damaged));
    }),
    { numRuns: 3000 },
  );
});

test("what is too deep or too large to skim is left to a full parse", () => {
  expect(skim(`{"a":${"[".repeat(5000)}${"]".repeat(5000)}}`)).toBeNull();
  expect(skim(JSON.stringify({ a: "x".repeat(2_000_000) }))).toBeNull();
  expect(skim(JSON.stringify({ a: 1, other: "x".repeat(2_000_000) }))).toEqual({ record: { a: 1 } });
});

test("ids are the same in Node and in a browser", () => {
  const content = fc.oneof(fc.string({ unit: "binary" }), fc.uint8Array(), fc.constant("\ud800"));
  fc.assert(fc.property(content, (each) => void expect(nativeSha256(each)).toBe(portableSha256(each))));
});
