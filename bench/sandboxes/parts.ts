// What the benchmark needs of the source, beyond the public library.
export { NO_DELIVERY } from "../../src/model/run.js";
export { Budget } from "../../src/run/budget.js";
export { executeRun } from "../../src/run/execute.js";
export { Lab, snapshotsIn } from "../../src/run/lab.js";
export { testPairs } from "../../src/run/paired.js";
export { Bubblewrap } from "../../src/sandbox/bubblewrap.js";
export { Daytona } from "../../src/sandbox/daytona/daytona.js";
export { findSandboxRuntime, SandboxRuntime } from "../../src/sandbox/runtime.js";
export { Store } from "../../src/store/store.js";
