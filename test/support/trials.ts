import { execFileSync } from "node:child_process";
import { prompt } from "./transcripts.js";
import { createWorld, GREET_SCRIPT, SCRIPT_MISTAKE } from "./world.js";

/** Commits the whole project at a given time, and gives the commit. */
export function commit(world, date) {
  const env = { ...world.env, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  const script = "git add -A && git -c user.name=a -c user.email=a@b commit -qm work && git rev-parse HEAD";
  return execFileSync("sh", ["-c", script], { cwd: world.project, env, encoding: "utf8" }).trim();
}

/** A project whose script is not executable, and so many sessions, each with a prompt of its own, that ran it. */
export function greetingWorld(sessions, client = "claude") {
  const world = createWorld();
  world.write("greet.sh", GREET_SCRIPT);
  world.write(client === "claude" ? "CLAUDE.md" : "AGENTS.md", "# Greeter\n");
  const first = commit(world, "2026-01-01T00:00:00Z");
  for (let index = 0; index < sessions; index++) world[client]([prompt(`Greet guest ${index}.`), ...SCRIPT_MISTAKE]);
  return { ...world, first };
}
