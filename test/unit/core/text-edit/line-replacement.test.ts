import fc from "fast-check";
import { expect, test } from "vitest";
import { editorFor } from "../../../../src/core/text-edit/editor.js";
import { lineReplacement } from "../../../../src/core/text-edit/line-replacement.js";
import { linesOf } from "../../../../src/core/text-edit/lines.js";

const SEEDED = { seed: 20260301, numRuns: 3000 };
const bytesOf = (text) => new TextEncoder().encode(text);
const textOf = (bytes) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
const textsIn = (bytes) => linesOf(bytes).map(({ text }) => text);
const editorOf = (bytes, first, count, lines) => editorFor(lineReplacement("/a.md", bytes, { first, count }, lines));

/** Few different lines, so that most have copies; every line ending, and bytes that are not UTF-8. */
const untidyFile = fc
  .tuple(
    fc.constantFrom("", "\xef\xbb\xbf"),
    fc.array(fc.constantFrom("a", "a", "b", " ", "\xe9", "\n", "\n", "\n", "\r\n", "\r"), {
      minLength: 1,
      maxLength: 20,
    }),
  )
  .map(([mark, pieces]) => new Uint8Array(Buffer.from(mark + pieces.join(""), "latin1")));

/** Every line differs, and all end alike. */
const tidyFile = fc
  .tuple(fc.integer({ min: 1, max: 12 }), fc.constantFrom("\n", "\r\n", "\r"))
  .map(([length, eol]) => bytesOf(Array.from({ length }, (_, at) => `rule ${at}${eol}`).join("")));

const editsOf = (files, line) =>
  fc
    .tuple(files, fc.nat(), fc.nat(), fc.array(line, { maxLength: 3 }))
    .map(([before, start, length, lines]) => {
      const old = textsIn(before);
      const first = start % old.length;
      const count = 1 + (length % Math.min(old.length - first, 3));
      return { before, first, count, lines, wanted: old.toSpliced(first, count, ...lines) };
    })
    .filter(({ before, wanted }) => JSON.stringify(wanted) !== JSON.stringify(textsIn(before)));

const untidyEdits = editsOf(untidyFile, fc.constantFrom("a", "b", "new", ""));
const tidyEdits = editsOf(tidyFile, fc.constantFrom("new", "newer"));

test("only the chosen lines change, and every byte around them stays", () => {
  fc.assert(
    fc.property(untidyEdits, ({ before, first, count, lines, wanted }) => {
      const after = editorOf(before, first, count, lines).apply(before);
      expect(textsIn(after)).toEqual(wanted);
      const old = linesOf(before);
      const head = before.subarray(0, old[first].start);
      const tail = before.subarray(old[first + count]?.start ?? before.length);
      expect([after.subarray(0, head.length), after.subarray(after.length - tail.length)]).toEqual([head, tail]);
    }),
    SEEDED,
  );
});

test("an edit is in its file after it was made, and not before", () => {
  fc.assert(
    fc.property(untidyEdits, ({ before, first, count, lines }) => {
      const editor = editorOf(before, first, count, lines);
      expect([editor.isIn(before), editor.isIn(editor.apply(before))]).toEqual([false, true]);
    }),
    SEEDED,
  );
});

test("reverting gives the old lines or nothing, never other lines", () => {
  fc.assert(
    fc.property(untidyEdits, ({ before, first, count, lines }) => {
      const editor = editorOf(before, first, count, lines);
      expect(textsIn(editor.revert(editor.apply(before)) ?? before)).toEqual(textsIn(before));
    }),
    SEEDED,
  );
});

test("reverting keeps, to the byte, what was added at either end since", () => {
  fc.assert(
    fc.property(tidyEdits, ({ before, first, count, lines, wanted }) => {
      fc.pre(wanted.length > 0);
      const eol = /\r?\n|\r/.exec(textOf(before))[0];
      const extended = (bytes) => bytesOf(`top${eol}${textOf(bytes)}bottom${eol}`);
      const editor = editorOf(before, first, count, lines);
      expect(editor.apply(extended(before))).toEqual(extended(editor.apply(before)));
      expect(editor.revert(extended(editor.apply(before)))).toEqual(extended(before));
    }),
    SEEDED,
  );
});

test("of two copies of a line, the chosen one goes, and the other is not taken for it", () => {
  const before = bytesOf("same\nx\ny\nsame\n");
  const editor = editorOf(before, 3, 1, []);
  const after = editor.apply(before);
  expect([textOf(after), editor.action, editor.apply(after)]).toEqual(["same\nx\ny\n", "delete", null]);
});

test("lines that are gone, repeated or only part of a line give no edit", () => {
  const editor = editorOf(bytesOf("a\nold\nb\n"), 1, 1, ["new"]);
  for (const changed of ["a\nb\n", "old\nold\n", "a\nold one\nb\n"]) expect(editor.apply(bytesOf(changed))).toBeNull();
});

test("deleted lines go back beside whichever neighbour is left, and nowhere if neither is", () => {
  const editor = editorOf(bytesOf("a\nold\nb\n"), 1, 1, []);
  expect(textOf(editor.revert(bytesOf("A\nb\n")))).toBe("A\nold\nb\n");
  expect(textOf(editor.revert(bytesOf("a")))).toBe("a\nold\n");
  expect(editor.revert(bytesOf("A\nB\n"))).toBeNull();
  expect(editor.conflictIn(bytesOf("A\nB\n"), "/a.md").remedy).toContain("edit.oldLines");
  expect(editor.conflictIn(bytesOf("A\nold\nB\n"), "/a.md")).toBeNull();
});

test("old lines that redaction has changed are never written back", () => {
  const edit = lineReplacement("/a.md", bytesOf("a\nkey 123\n"), { first: 1, count: 1 }, []);
  expect(editorFor({ ...edit, oldLines: ["key [REDACTED]"] }).revert(bytesOf("a\n"))).toBeNull();
});

test("lines that the file does not have cannot be chosen", () => {
  expect(() => editorOf(bytesOf("a\n"), 1, 1, [])).toThrow("no such lines");
});
