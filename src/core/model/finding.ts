import type { RunCall } from "./run.js";

/** Where a failed run went wrong. Steps are counted from 1. */
export interface Finding {
  readonly run: string;
  readonly task: string;
  /** The agent was simulated, so this says nothing about a real one. */
  readonly simulated: boolean;
  /**
   * The likeliest account. `step`: the agent can pass from before this step, and not from after it. `never_passes`: it
   * cannot even from the start. `still_passes`: it can even after the last step, so it only stopped too soon.
   */
  readonly outcome: "step" | "never_passes" | "still_passes";
  readonly step: number | null;
  readonly call: RunCall | null;
  /** Of that account, given the rollouts. */
  readonly probability: number;
  /** Whether that is as high as was asked for. If not, the rollouts or the budget ran out. */
  readonly decided: boolean;
  /** Holds the step with a probability of 95%. 0 stands for `never_passes`, and `steps + 1` for `still_passes`. */
  readonly range: readonly [first: number, last: number];
  readonly steps: number;
  readonly rollouts: number;
  /** The states that were tried, each by the number of steps that it came after. */
  readonly probes: readonly { readonly after: number; readonly passed: number; readonly failed: number }[];
}
