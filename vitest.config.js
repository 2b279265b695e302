import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** These replace modules, so each needs a process of its own. The others share one, and its warm code. */
const MOCKING = ["test/relabel.test.ts"];

export default defineConfig({
  test: {
    setupFiles: ["test/support/isolate.ts"],
    // Many tests wait for another process, so one worker for each core would leave the cores idle.
    maxWorkers: availableParallelism() + 1,
    // Only there to end a hang. Speed is no business of the tests.
    testTimeout: 240_000,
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
