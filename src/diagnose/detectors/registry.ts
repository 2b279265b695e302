import type { Call } from "../../core/model/call.js";
import type { Episode } from "../../core/model/episode.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { NewObservation } from "../../core/model/observation.js";
import { declined } from "./declined.js";
import { type Detector, type History, toObservations } from "./detector.js";
import { failure } from "./failure.js";

/** Every detector. The types that the CLI and the library take follow from this list. */
export const DETECTORS = [failure, declined] as const satisfies readonly Detector[];

export type ObservationType = (typeof DETECTORS)[number]["type"];

export const OBSERVATION_TYPES: readonly ObservationType[] = DETECTORS.map(({ type }) => type);

export function detectorFor(type: string): Detector {
  const detector = DETECTORS.find((each) => each.type === type);
  if (detector) return detector;
  const remedy = `The types are ${OBSERVATION_TYPES.join(", ")}.`;
  throw new FlywheelError("bad_input", `There is no type of observation called "${type}".`, remedy);
}

/** What the detectors see in an episode. `calls` are its own, in order. */
export function observe(
  episode: Episode,
  calls: readonly Call[],
  history: History,
  detectors: readonly Detector[] = DETECTORS,
): NewObservation[] {
  return detectors.flatMap((each) => toObservations(each.type, episode, each.detect(episode, calls, history)));
}
