import fc from "fast-check";
import { expect, test } from "vitest";
import { salvageRecords } from "../../../../src/diagnose/harvest/records.js";

const record = fc.jsonValue().map((body) => JSON.parse(JSON.stringify({ mark: "record", body })));
const isRecord = ({ mark }) => mark === "record";
const tear = (whole, at) => JSON.stringify(whole).slice(0, 1 + (at % (JSON.stringify(whole).length - 1)));

test("the whole records of a line are found before, between and after torn ones", () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(record, fc.option(fc.nat())), { maxLength: 4 }), (parts) => {
      const line = parts.map(([each, at]) => (at === null ? JSON.stringify(each) : tear(each, at))).join("");
      expect(salvageRecords(line, isRecord).records).toEqual(
        parts.flatMap(([each, at]) => (at === null ? [each] : [])),
      );
    }),
  );
});

test("a record that is still being written never seems to end in a whole one", () => {
  fc.assert(
    fc.property(record, fc.nat(), (whole, at) => {
      expect(salvageRecords(tear(whole, at), () => false)).toEqual({ records: [], endsWhole: false });
    }),
  );
});

test("a record after the zeros that a crash leaves is found", () => {
  expect(salvageRecords('\0\0\0{"a":1}', () => false).records).toEqual([{ a: 1 }]);
});
