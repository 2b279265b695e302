/** The program that a client runs before each shell command. It is bundled alone, so that it starts quickly. */
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { messageOf } from "../model/errors.js";
import { asObject } from "../model/json.js";
import { respond } from "./respond.js";

const [home = "", directory] = process.argv.slice(2);
try {
  const event = asObject(JSON.parse(readFileSync(0, "utf8")));
  const reply = respond(event, { home, userHome: homedir(), seesDirectory: directory === "command-cwd" });
  if (reply) process.stdout.write(JSON.stringify(reply));
} catch (error) {
  // A broken hook must never hold the agent up: say so, and let the call through.
  process.stderr.write(`flywheel hook: ${messageOf(error)}\n`);
}
