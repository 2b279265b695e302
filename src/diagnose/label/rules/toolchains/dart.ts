import type { Rulebook } from "../../../../core/model/rule.js";
import { FAILING_TESTS } from "./causes.js";

/** Dart and Flutter. */
export const DART: Partial<Rulebook> = {
  reports: [{ ...FAILING_TESTS, patterns: [/^\d+:\d\d \+\d+(?: ~\d+)? -\d+: Some tests failed\./m] }],
};
