import { join } from "node:path";
import { skipStoreCopies } from "./store-copies.js";
import { contentsOf, createWorld, tokensIn } from "./world.js";

/** Harvests files that belong in no client's folder. `again` writes more and harvests into the same store. */
export function harvested(files) {
  skipStoreCopies();
  const world = createWorld();
  const folder = join(world.root, "runs");
  const flywheel = world.open();
  const again = async (more) => {
    for (const [name, content] of Object.entries(more))
      world.write(join(folder, name), typeof content === "string" ? content : JSON.stringify(content, null, 2));
    const report = await flywheel.harvest({ paths: [folder] });
    const stored = contentsOf(flywheel);
    return {
      ...stored,
      tokens: tokensIn(flywheel),
      statuses: stored.calls.map(({ status }) => status),
      prompts: stored.episodes.map(({ prompt }) => prompt),
      sessions: [...new Set(stored.episodes.map(({ session }) => session))].sort(),
      signatures: stored.clusters.map(({ signature }) => signature).sort(),
      report,
      flywheel,
      folder,
      again,
    };
  };
  return again(files);
}
