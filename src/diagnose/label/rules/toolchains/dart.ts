import type { Rulebook } from "../../../../core/model/rule.js";
import * as cause from "./causes.js";

/** Dart and Flutter. */
export const DART: Partial<Rulebook> = {
  reports: [{ ...cause.FAILING_TESTS, patterns: [/^\d+:\d\d \+\d+(?: ~\d+)? -\d+: Some tests failed\./m] }],
};
