export type { Atlas } from "./atlas.js";
export type { ServeOptions } from "./live.js";
export type { AtlasServer } from "./site.js";
export type { AtlasFile, AtlasOptions } from "./write.js";
