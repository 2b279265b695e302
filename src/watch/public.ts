export type { Rechecked } from "./recheck.js";
export type {
  ObservedChange,
  Offer,
  Recheck,
  Recurrence,
  WatchedFix,
  WatchedSpan,
  WatchFinding,
  WatchPoint,
} from "./record.js";
export type { Retirement } from "./retire.js";
export type { Watch } from "./watch.js";
