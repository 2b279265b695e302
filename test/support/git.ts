import { execFileSync } from "node:child_process";

/** Runs git in a world's project, as a made-up author. */
export const gitIn =
  ({ project, env }) =>
  (...args) =>
    execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], {
      cwd: project,
      env,
      stdio: "pipe",
    });
