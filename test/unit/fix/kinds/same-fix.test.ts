import { expect, test } from "vitest";
import { isSameFix } from "../../../../src/fix/kinds/list.js";

const inProject = (root) => ({ scope: { kind: "project", root } });
const to = (program) => ({ command: ["python"], change: { kind: "prefix", from: ["python"], to: [program] } });
const causedBy = (cause) => ({ criterion: { signature: { cause } } });
const NOTE = {
  kind: "note",
  source: "recoveries",
  advice: "Use `python3`.",
  correction: to("python3"),
  ...inProject("/a"),
};
const GUARD = { ...NOTE, kind: "guard" };
const STOCK = { ...NOTE, source: "stock", correction: null, ...causedBy("stale-edit") };

test.each([
  ["derived advice in other words", NOTE, { advice: "Run `python3 …`." }, true],
  ["another correction", NOTE, { advice: "Use `py`.", correction: to("py") }, false],
  ["stock advice in other words", STOCK, { advice: "Read it again." }, true],
  ["stock advice on another cause", STOCK, { advice: "List it.", ...causedBy("read-directory") }, false],
  ["a writer's note in the same words", NOTE, { source: "model", advice: " use  `Python3`." }, true],
  ["a person's own words for the correction", NOTE, { source: "person", advice: "Always `python3`." }, false],
  ["a guard that was seen in more places", GUARD, { correction: { ...to("python3"), despite: ["-u"] } }, true],
  ["another kind", NOTE, { kind: "guard" }, false],
  ["the whole machine", NOTE, { scope: { kind: "machine" } }, true],
  ["a project inside it", NOTE, inProject("/a/b"), true],
  ["another project", NOTE, inProject("/ab"), false],
])("%s", (_name, fix, changes, isSame) => {
  const other = { ...fix, ...changes };
  expect([isSameFix(fix, other), isSameFix(other, fix)]).toEqual([isSame, isSame]);
});
