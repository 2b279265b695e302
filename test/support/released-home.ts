import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CLI, createWorld, ROOT } from "./world.js";

const FIXTURE = join(ROOT, "test/fixtures/home-968cbec");

/** What the release printed of the home. `names` holds the ids of the fixes that the fixture's README describes. */
export const SHOWN = JSON.parse(readFileSync(join(FIXTURE, "shown.json"), "utf8"));

/** Made-up secrets that the release stored. */
export const MISSED_SECRETS = [
  "Vt7qLm2Xw9Rk",
  "Hn4cPz8sKd1yWq6bTg3mVx7e",
  "Jb5rNc8Yh2Ls",
  "Fm3wQz6Kp9Dt",
  "Rx8vGs4Bn7Uc",
];

/**
 * A world whose home is the one that 968cbec wrote. Paths are hashed into ids and signed in the ledger, so `run` and
 * `json` mount it where it was written, at /home/dev. `open` reads it where it lies, and finds no project there.
 */
export function releasedHome(fixture = FIXTURE) {
  const world = createWorld();
  execFileSync("tar", ["-xzf", join(fixture, "home.tar.gz"), "--no-same-owner", "-C", world.home]);
  const project = join(world.home, "shop");
  const mounts = [
    ["--dev-bind", "/", "/"],
    ["--tmpfs", "/home"],
    ["--bind", world.home, "/home/dev"],
    // The checkout and Node may lie under /home themselves.
    ["--bind", ROOT, ROOT],
    ["--bind", process.execPath, process.execPath],
    ["--chdir", "/home/dev/shop"],
  ].flat();
  const env = { HOME: "/home/dev", PATH: "/home/dev/tools/bin:/usr/bin:/bin", LANG: "C.UTF-8", SHELL: "/bin/bash" };
  /** Runs a program of the build: the CLI, unless another is named. */
  const run = (args, { program = CLI, input = "" } = {}) =>
    spawnSync("bwrap", [...mounts, process.execPath, program, ...args], { env, input, encoding: "utf8" });

  return Object.assign(world, {
    project,
    read: (path) => readFileSync(join(project, path), "utf8"),
    run,
    json(args) {
      const { status, stdout, stderr } = run([...args, "--json"]);
      if (status !== 0) throw new Error(`flywheel ${args.join(" ")} exited with ${status}: ${stderr}`);
      return JSON.parse(stdout);
    },
  });
}
