import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createWorld, ROOT } from "../../support/world.js";

function check(files) {
  const world = createWorld();
  for (const [name, source] of Object.entries(files)) world.write(`src/${name}`, source);
  return spawnSync(process.execPath, [join(ROOT, "scripts/check-layers.mjs")], {
    cwd: world.project,
    encoding: "utf8",
  });
}

test.each([
  ["may not import measure/", { "fix/a.ts": 'import "../measure/b.js";' }],
  ["may not import hook/", { "cli/a.ts": 'import "../hook/b.js";' }],
  ["may not import cli/", { "index.ts": 'export * from "./cli/b.js";' }],
  [
    "fix/a.ts → fix/b.ts → fix/a.ts",
    { "fix/a.ts": 'import type { B } from "./b.js";', "fix/b.ts": 'import("./a.js");' },
  ],
  ["must be pure", { "fix/gate/a.ts": 'import fs from "node:fs";' }],
  ["must be pure", { "diagnose/label/a.ts": 'import "../harvest/b.js";' }],
  ["must be pure", { "core/a.ts": "Date.now();" }],
  ["may import libsql", { "report/a.ts": 'import "libsql";' }],
  ["in none of the folders", { "misc/a.ts": "" }],
])("the check of the layers reports %j", (fault, files) => {
  expect(check(files)).toMatchObject({ status: 1, stdout: expect.stringContaining(fault) });
});

test("it accepts imports of an earlier folder", () => {
  expect(check({ "core/a.ts": "", "cli/b.ts": 'import "../core/a.js";' }).status).toBe(0);
});
