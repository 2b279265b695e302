import fc from "fast-check";
import { expect, test } from "vitest";
import { applyInsertion, revertInsertion } from "../../../../src/core/text-edit/insertion.js";
import { applyReplacement } from "../../../../src/core/text-edit/replacement.js";
import { noteLines, placeNote } from "../../../../src/fix/propose/note.js";

const piece = fc
  .constantFrom("# Title", "text", "text", " ", "\n", "\n", "\n", "\r\n", "\r", "é", "```\n", "<!-- ", "-->")
  .map((text) => Buffer.from(text));
const latin1 = fc.constant(Buffer.from([0xe9]));
const file = fc
  .tuple(fc.constantFrom("", "\uFEFF"), fc.array(fc.oneof({ arbitrary: piece, weight: 12 }, latin1), { maxLength: 14 }))
  .map(([mark, pieces]) => new Uint8Array(Buffer.concat([Buffer.from(mark), ...pieces])));
const note = (bytes, name, limit = null) => placeNote("/a.md", bytes, noteLines(name, `Advice ${name}.`), limit);
const text = (bytes) => new TextDecoder().decode(bytes);
const bytesOf = (content) => new TextEncoder().encode(content);

test("a note stands on lines of its own, and every other byte stays", () => {
  fc.assert(
    fc.property(file, fc.constantFrom(null, 10), (before, limit) => {
      const edit = note(before, "a", limit);
      const after = applyInsertion(before, edit);
      expect(
        text(after)
          .split(/\r\n?|\n/)
          .join("\n"),
      ).toMatch(new RegExp(`^${edit.lines.join("\n")}$`, "m"));
      const added = after.length - before.length;
      const isInsertionAt = (at) => Buffer.concat([after.subarray(0, at), after.subarray(at + added)]).equals(before);
      expect([...Array(before.length + 1).keys()].some(isInsertionAt)).toBe(true);
    }),
  );
});

test("several notes, taken out in any order, leave the bytes that were there", () => {
  fc.assert(
    fc.property(file, fc.shuffledSubarray([0, 1, 2], { minLength: 3 }), (original, order) => {
      let bytes = original;
      const edits = ["a", "b", "c"].map((name) => {
        const edit = note(bytes, name);
        bytes = applyInsertion(bytes, edit);
        return edit;
      });
      for (const index of order) bytes = revertInsertion(bytes, edits[index]);
      expect(bytes).toEqual(original);
    }),
    { numRuns: 2000 },
  );
});

test.each(["\r\n", "\r"])("a note takes the file's own line ending, %j", (eol) => {
  const before = bytesOf(`a${eol}b${eol}`);
  expect(text(applyInsertion(before, note(before, "x")))).toBe(
    ["a", "b", "", "<!-- flywheel:begin x -->", "- Advice x.", "<!-- flywheel:end x -->", ""].join(eol),
  );
});

test.each([
  ["an open code fence", "a\n```sh\nls\n", null],
  ["an open comment", "a\n<!-- draft\n", null],
  ["the client's size limit", "a\n".repeat(100), 200],
])("a note goes to the top rather than after %s", (_what, content, limit) => {
  expect(text(applyInsertion(bytesOf(content), note(bytesOf(content), "x", limit)))).toMatch(
    /^<!-- flywheel:begin x -->/,
  );
});

test("an anchor that is absent, repeated or only part of a line gives no edit", () => {
  const edit = note(bytesOf("last\n"), "x");
  for (const changed of ["other\n", "last\nlast\n", "last word\n"])
    expect(applyInsertion(bytesOf(changed), edit)).toBeNull();
});

test("an edit finds its lines in a file with CR line ends and keeps them, but spreads no stray CR", () => {
  const swap = { path: "/a", find: "a\nb", replace: "a\nx\nb" };
  expect(text(applyReplacement(bytesOf("a\rb\rc\r"), swap))).toBe("a\rx\rb\rc\r");
  expect(text(applyReplacement(bytesOf("a\rb\na\nb\n"), swap))).toBe("a\rb\na\nx\nb\n");
});
