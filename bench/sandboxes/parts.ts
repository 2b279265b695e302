// What the benchmark needs of the source, beyond the public library.
export { NO_DELIVERY } from "../../src/core/model/run.js";
export { Budget } from "../../src/measure/runs/budget.js";
export { executeRun } from "../../src/measure/runs/execute.js";
export { RunExecutor, snapshotsIn } from "../../src/measure/runs/executor.js";
export { testPairs } from "../../src/measure/runs/paired.js";
export { Bubblewrap } from "../../src/platform/sandbox/bubblewrap.js";
export { Daytona } from "../../src/platform/sandbox/daytona/daytona.js";
export { findSandboxRuntime, SandboxRuntime } from "../../src/platform/sandbox/runtime.js";
export { Store } from "../../src/platform/store/store.js";
