import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { measureEnvironment } from "../../src/measure/proofs/environment.js";
import { Store } from "../../src/platform/store/store.js";
import { createWorld } from "./world.js";

export const edit = (path, find, replace) => ({ kind: "environment", advice: "Change a file.", path, find, replace });
export const setup = (command) => ({ kind: "environment", advice: "Set it up.", setup: command });

/** A project whose commands were really run by three sessions. The last of them fails. */
export function brokenProject(files, ...commands) {
  const world = createWorld();
  for (const [path, text] of Object.entries(files)) world.write(path, text);
  const steps = commands.map((command) => {
    if (typeof command !== "string") return command;
    const options = { cwd: world.project, env: world.env, encoding: "utf8" };
    const { status, stdout } = spawnSync("bash", ["-c", `exec 2>&1; ${command}`], options);
    return { command, exit: status, output: stdout };
  });
  world.repeat(steps);

  async function propose(draft) {
    const reply = world.write(join(world.root, "reply.json"), JSON.stringify(draft));
    return world.proposed({ kind: "environment", force: true, llmCommand: `cat > /dev/null; cat '${reply}'` });
  }
  async function measure(draft, options = {}) {
    const { flywheel, fix } = await propose(draft);
    return (await flywheel.measure(fix.id, options))[0];
  }
  /** The same proof with one run in each arm in place of six, for a test of what follows the alternation. */
  async function measureBriefly(draft, { platform, ...options } = {}) {
    const { fix } = await propose(draft);
    return measureEnvironment(contextOn(platform), fix, options, ["without", "with"]);
  }
  function contextOn(platform = process.platform) {
    const store = new Store(world.env.FLYWHEEL_HOME);
    onTestFinished(() => store.close());
    return { store, machine: { env: world.env, userHome: world.home, platform }, now: Date.now };
  }
  return { ...world, propose, measure, measureBriefly, contextOn };
}
