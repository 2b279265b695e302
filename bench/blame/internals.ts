// A suite's tasks slip only in their last step, so the benchmark plants its runs below the public interface.
export { Flywheel } from "../../src/index.js";
export { NO_DELIVERY } from "../../src/model/run.js";
export { withLab } from "../../src/run/lab.js";
export { beliefFrom } from "../../src/stats/bisection.js";
export { seededRandom } from "../../src/stats/random.js";
export { Store } from "../../src/store/store.js";
