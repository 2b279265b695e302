import { expect, test } from "vitest";
import { fails, ok } from "../../../support/transcripts.js";
import { createWorld } from "../../../support/world.js";

const missingScript = (script) => [fails("npm run test", 'npm error Missing script: "test"'), ok(`npm run ${script}`)];
const missingModule = (name) => [
  fails("python3 a.py", `ModuleNotFoundError: No module named '${name}'`),
  ok("uv run python3 a.py"),
];

async function rejectFirstFix(world) {
  const { flywheel, fix } = await world.proposed();
  flywheel.review.reject(fix.id);
  const { steps } = await flywheel.loop({ dryRun: true });
  return { proposable: flywheel.status().proposable, offered: steps.filter(({ plan }) => plan).length };
}

test("status counts another project's fix after one was rejected, as the loop offers it", async () => {
  const world = createWorld();
  world.repeat(missingScript("test:unit"), 4);
  world.repeat(missingScript("tests"), 3, { cwd: "/other" });
  expect(await rejectFirstFix(world)).toEqual({ proposable: 1, offered: 1 });
});

test("status counts no advice that was rejected for another cluster, as the loop offers none", async () => {
  const world = createWorld();
  for (const name of ["yaml", "requests"]) world.repeat(missingModule(name));
  expect((await world.harvested()).status().proposable).toBe(2);
  expect(await rejectFirstFix(world)).toEqual({ proposable: 0, offered: 0 });
});
