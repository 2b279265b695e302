import fc from "fast-check";
import { test } from "vitest";
import { safeName } from "../../../../src/core/redact/excerpt.js";
import { safeHookName } from "../../../../src/core/redact/names.js";

test("the hook's quick redaction of a name is the same as the full one", () => {
  const words =
    "ghp_ sk- xoxb- eyJ AKIA token password _KEY _PAT secret api_key bearer hooks.slack.com/services/ -p / . - _ = : @ //";
  const piece = fc.oneof(fc.constantFrom(...words.split(" "), " "), fc.stringMatching(/^[A-Za-z\d]{1,40}$/));
  fc.assert(
    fc.property(
      fc.array(piece, { maxLength: 6 }),
      (pieces) => safeHookName(pieces.join("")) === safeName(pieces.join("")),
    ),
    { seed: 1, numRuns: 2000 },
  );
});
