import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { AtlasCluster, AtlasData } from "../../src/report/atlas/data.js";
import type { Action, ActionResult } from "../../src/report/atlas/site.js";
import type { Figures } from "./figures.js";
import type { Query } from "./route.js";
import type { Timeline } from "./timeline.js";

export type Act = (action: Action, fix: string, reason?: string) => Promise<ActionResult>;

/** What every view draws from. */
export interface Scene {
  readonly data: AtlasData;
  readonly query: Query;
  readonly figures: Figures;
  readonly timeline: Timeline;
  readonly clusters: ReadonlyMap<string, AtlasCluster>;
  /** Short names, by path. */
  readonly projects: ReadonlyMap<string, string>;
  /** Null in a file, which can change nothing. */
  readonly act: Act | null;
  /** A link that keeps the filters. */
  href(path: string): string;
}

export const SceneContext = createContext<Scene | null>(null);

export function useScene(): Scene {
  return useContext(SceneContext) as Scene;
}
