import { COMMAND_TIMED_OUT, CONNECTION_REFUSED, CRASH, NETWORK_UNREACHABLE } from "../../../core/model/causes.js";
import type { Cause } from "../../../core/model/rule.js";

const NOT_FOUND: Cause = {
  cause: "command-not-found-silently",
  class: "command_not_found",
  nature: "friction",
  title: "`{program}`, or a program that it runs, is not on the PATH",
};

/** What shells mean by these codes. From 129 on, they are 128 and a signal's number. The long ones are Windows's. */
export const EXIT_CODE_CAUSES: ReadonlyMap<number, Cause> = new Map([
  [
    126,
    { cause: "cannot-execute", class: "permission", nature: "friction", title: "The shell cannot execute `{program}`" },
  ],
  [127, NOT_FOUND],
  [9009, NOT_FOUND],
  [
    137,
    {
      cause: "killed",
      class: "runtime_error",
      nature: "friction",
      title: "`{program}` is killed, as happens when memory or time runs out",
      per: "job",
    },
  ],
  [134, CRASH],
  [136, CRASH],
  [139, CRASH],
  [-1073741819, CRASH],
]);

/** Programs that are often told to be silent, and whose own codes then say what went wrong. */
export const OWN_EXIT_CODE_CAUSES: readonly (readonly [program: string, codes: readonly number[], cause: Cause])[] = [
  ["curl", [6], NETWORK_UNREACHABLE],
  ["curl", [7], CONNECTION_REFUSED],
  ["curl", [28], COMMAND_TIMED_OUT],
  ["wget", [4], NETWORK_UNREACHABLE],
];
