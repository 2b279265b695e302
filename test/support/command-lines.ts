import { spawn } from "node:child_process";
import { once } from "node:events";
import { parse } from "shell-quote";
import { buildProgram } from "../../src/cli/program.js";
import { captureOutput, inside } from "./in-process.js";
import { CLI } from "./world.js";

/** These run until they are stopped, so each needs a process of its own. */
const SERVERS = ["serve", "worker", "mcp"];

/** A shell line's leading variables, its words, and the file that it redirects to. */
export function readLine(line, home = "~") {
  const tokens = parse(line).filter((token) => token.comment === undefined);
  const arrow = tokens.findIndex((token) => token.op === ">");
  const all = (arrow < 0 ? tokens : tokens.slice(0, arrow)).map((word) => word.replace(/^~(?=\/)/, home));
  const start = [...all, ""].findIndex((word) => word !== "export" && !/^[A-Z_]+=/.test(word));
  const variables = all.slice(0, start).filter((word) => word !== "export");
  return {
    env: Object.fromEntries(variables.map((variable) => variable.split(/=(.*)/, 2))),
    words: all.slice(start),
    output: arrow < 0 ? undefined : tokens[arrow + 1],
  };
}

/** Runs a `flywheel …` line as if it were typed in the world's project. What the command throws is thrown. */
export async function runLine(world, line) {
  const { env, words, output } = readLine(line, world.home);
  const args = words.slice(1);
  const ended = SERVERS.includes(args[0])
    ? await startAndStop(world, args, env)
    : await inside(world, () => captureOutput(() => parseAndRun(args)), env);
  if (output) world.write(output, ended.stdout);
  return ended;
}

async function parseAndRun(args) {
  try {
    await buildProgram().parseAsync(args, { from: "user" });
  } catch (error) {
    // Help and the version end in this way.
    if (error.exitCode !== 0) throw error;
  }
}

/** Stops a server as soon as it has said something. MCP's says nothing, and ends with its input. */
async function startAndStop(world, args, env) {
  const server = spawn(process.execPath, [CLI, ...args], { cwd: world.project, env: { ...world.env, ...env } });
  const printed = { stdout: "", stderr: "" };
  for (const name of Object.keys(printed)) {
    server[name].on("data", (text) => {
      printed[name] += text;
      if (!server.killed) server.kill("SIGTERM");
    });
  }
  server.stdin.end();
  const [status] = await once(server, "close");
  return { status, ...printed };
}

/** It keeps the loaded job in the home folder. */
export const LAUNCHCTL = `case $1 in bootstrap) [ ! -e "$HOME/loaded" ] && /bin/cp "$3" "$HOME/loaded";;
  bootout) /bin/rm "$HOME/loaded";; print) [ -e "$HOME/loaded" ];; esac`;

/** Stand-ins for the programs that would reach out of a world. */
export function installStandIns(world) {
  for (const name of ["systemctl", "crontab", "xdg-open", "open"]) world.installTool(name, "exit 0");
  world.installTool("launchctl", LAUNCHCTL);
  world.env.BROWSER = `${world.tools}/open`;
}
