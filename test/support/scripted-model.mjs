// Runs a program beside a scripted model, and prints how it ended and what the model saw, as JSON. See `serveScript`.
// It is started inside a network namespace that has only loopback.
// usage: node scripted-model.mjs PORT SCRIPT_AS_JSON PROGRAM [ARGUMENTS…]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { serveScript } from "./script-server.mjs";

const [port, script, program, ...args] = process.argv.slice(2);
const { sessions, requests, close } = await serveScript(JSON.parse(script), Number(port));
const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"], timeout: 600_000 });
const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
close();
console.log(JSON.stringify({ status, stdout, stderr, sessions, requests: requests.map((request) => request.text) }));
