// A suite's tasks slip only in their last step, so the benchmark plants its runs below the public interface.

export { NO_DELIVERY } from "../../src/core/model/run.js";
export { beliefFrom } from "../../src/core/stats/bisection.js";
export { seededRandom } from "../../src/core/stats/random.js";
export { Flywheel } from "../../src/index.js";
export { withExecutor } from "../../src/measure/runs/executor.js";
export { Store } from "../../src/platform/store/store.js";
