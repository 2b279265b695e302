import fc from "fast-check";
import { expect, test } from "vitest";
import { editorFor } from "../../../../src/core/text-edit/editor.js";
import { applyReplacement, revertReplacement, siteOf } from "../../../../src/core/text-edit/replacement.js";

const SEEDED = { seed: 5, numRuns: 1000 };
const bytes = (...parts) => new Uint8Array(Buffer.concat(parts.map((part) => Buffer.from(part))));
const textOf = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => parts.join(""));
const noise = fc
  .array(fc.constantFrom("a", "b", " ", "é", "\n", "\r\n", [0xe9], [0xff]), { maxLength: 12 })
  .map((parts) => bytes(...parts));
const mark = fc.constantFrom("", "\uFEFF");

test("only the found text changes, whatever the encoding and line endings around it", () => {
  fc.assert(
    fc.property(mark, noise, noise, textOf("a", "$&", "é", "😀"), (bom, head, tail, replace) => {
      const after = applyReplacement(bytes(bom, head, "«x»", tail), { find: "«x»", replace });
      expect(after).toEqual(bytes(bom, head, replace, tail));
    }),
    SEEDED,
  );
});

test("an edit is made exactly when its text occurs once, and takes the file's line endings", () => {
  const text = textOf("a", "b", "\n");
  fc.assert(
    fc.property(
      text,
      textOf("a", "\n").filter(Boolean),
      text,
      fc.constantFrom("\n", "\r\n"),
      (rest, find, replace, eol) => {
        const file = `x\n${rest}`;
        const places = [...file].flatMap((_each, at) => (file.startsWith(find, at) ? at : []));
        const expected = file.slice(0, places[0]) + replace + file.slice(places[0] + find.length);
        const after = applyReplacement(bytes(file.replaceAll("\n", eol)), { find, replace });
        expect(after).toEqual(places.length === 1 ? bytes(expected.replaceAll("\n", eol)) : null);
      },
    ),
    SEEDED,
  );
});

test("undo keeps what the user added around the edit, or refuses: it never guesses", () => {
  const text = textOf("a", "b", "\n", "\n");
  let undone = 0;
  fc.assert(
    fc.property(
      mark,
      text,
      text,
      textOf("a", "N", "\n"),
      fc.constantFrom("OLD", "OLD\n", "OL\nD"),
      fc.constantFrom("\n", "\r\n"),
      (bom, head, tail, replace, find, eol) => {
        const file = (middle, top = "", end = "") =>
          bytes(`${bom}${top}first\n${head}${middle}${tail}\nlast${end}`.replaceAll("\n", eol));
        const site = siteOf(file(find), file(replace), { find, replace });
        const mine = [`${replace}\nmine\n`, "\nmine"];
        const reverted = revertReplacement(file(replace, ...mine), { find, replace }, site);
        if (reverted === null) return;
        undone++;
        expect(reverted).toEqual(file(find, ...mine));
      },
    ),
    SEEDED,
  );
  expect(undone).toBeGreaterThan(SEEDED.numRuns * 0.95);
});

test("an empty text creates a file, and never replaces one", () => {
  expect(editorFor({ find: "", replace: "a" }).apply(null)).toEqual(bytes("a"));
  expect(editorFor({ find: "", replace: "a" }).apply(bytes(""))).toBeNull();
  expect(editorFor({ find: "b", replace: "a" }).apply(null)).toBeNull();
});
