import { availableParallelism } from "node:os";
import { relative } from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

/** These replace modules, so each needs a process of its own. The others share one, and its warm code. */
const MOCKING = ["test/integration/diagnose/harvest/relabel.test.ts"];

/** The files that start real programs take longest. Left until last, one of them would run alone. */
const SLOW = /e2e|durability|replay|sandbox|queue|conformance/;

class SlowFirst extends BaseSequencer {
  async sort(files) {
    const isSlow = ({ moduleId }) => SLOW.test(relative(import.meta.dirname, moduleId));
    return (await super.sort(files)).sort((a, b) => isSlow(b) - isSlow(a));
  }
}

export default defineConfig({
  test: {
    sequence: { sequencer: SlowFirst },
    setupFiles: ["test/support/isolate.ts"],
    // Many tests wait for another process, so one worker for each core would leave the cores idle.
    maxWorkers: availableParallelism() + 1,
    // Only there to end a hang. Speed is no business of the tests.
    testTimeout: 420_000,
    hookTimeout: 240_000,
    projects: [
      {
        extends: true,
        test: {
          name: "shared",
          include: ["test/**/*.test.ts"],
          exclude: [...MOCKING, "**/node_modules"],
          isolate: false,
        },
      },
      { extends: true, test: { name: "alone", include: MOCKING } },
    ],
  },
});
