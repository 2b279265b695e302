import { join } from "node:path";
import { expect, test } from "vitest";
import { describeExports } from "../support/declared-types.js";

test("the library's exported types are as recorded (if you meant to change them: npm run types:update)", async () => {
  const entry = join(import.meta.dirname, "../../dist/types/index.d.ts");
  await expect(describeExports(entry)).toMatchFileSnapshot("exported-types.snap");
});
