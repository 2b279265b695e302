import { availableParallelism } from "node:os";
import { relative } from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";

/** The files that start real programs take longest. Left until last, one of them would run alone. */
const SLOW = /e2e|integration.*(?:durability|meaning|repair|replay|sandbox|queue|conformance)/;

class SlowFirst extends BaseSequencer {
  async sort(files) {
    const isSlow = ({ moduleId }) => SLOW.test(relative(import.meta.dirname, moduleId));
    return (await super.sort(files)).sort((a, b) => isSlow(b) - isSlow(a));
  }
}

const project = (name) => ({
  test: {
    name,
    include: [`test/${name}/**/*.test.ts`],
    setupFiles: ["test/support/isolate.ts"],
    // A worker keeps its modules, and their optimised code, from one file to the next.
    isolate: false,
    // Only there to end a hang. Speed is no business of the tests.
    testTimeout: 420_000,
    hookTimeout: 240_000,
  },
});

export default defineConfig({
  test: {
    projects: ["unit", "integration", "e2e"].map(project),
    // Each project would otherwise transform all of src/ again.
    experimental: { fsModuleCache: true },
    sequence: { sequencer: SlowFirst },
    // Many tests wait for another process, so one worker for each core would leave the cores idle.
    maxWorkers: availableParallelism() + 2,
  },
});
