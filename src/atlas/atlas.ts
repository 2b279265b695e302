import type { Workspace } from "../store/workspace.js";
import type { ServeOptions } from "./live.js";
import type { AtlasServer } from "./site.js";
import type { AtlasFile, AtlasOptions } from "./write.js";

/** Everything in the store, as one page. */
export class Atlas {
  readonly #workspace: () => Workspace;

  constructor(workspace: () => Workspace) {
    this.#workspace = workspace;
  }

  /** One HTML file that makes no request. */
  async write(options: AtlasOptions = {}): Promise<AtlasFile> {
    const { writeAtlas } = await import("./write.js");
    return writeAtlas(this.#workspace(), options);
  }

  /** The same page, live, on loopback, where fixes can be decided on. Close the server before the `Flywheel`. */
  async serve(options: ServeOptions = {}): Promise<AtlasServer> {
    const { serveAtlas } = await import("./live.js");
    return serveAtlas(this.#workspace(), options);
  }
}
