import type { ServeOptions } from "../../report/atlas/live.js";
import { serveAtlas } from "../../report/atlas/live.js";
import type { AtlasServer } from "../../report/atlas/site.js";
import type { AtlasFile, AtlasOptions } from "../../report/atlas/write.js";
import { writeAtlas } from "../../report/atlas/write.js";
import { Section } from "./section.js";

/** Everything in the store, as one page. */
export class Atlas extends Section {
  /** One HTML file that makes no request. */
  async write(options: AtlasOptions = {}): Promise<AtlasFile> {
    return writeAtlas(this.context(), options);
  }

  /** The same page, live, on loopback, where fixes can be decided on. Close the server before the `Flywheel`. */
  async serve(options: ServeOptions = {}): Promise<AtlasServer> {
    return serveAtlas(this.context(), options);
  }
}
