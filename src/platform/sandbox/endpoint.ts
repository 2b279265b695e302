import type { SandboxJob } from "./sandbox.js";

/** Runs inside the sandbox. It listens before it starts the command, so that the first request finds it there. */
const FORWARDER = `
const net = require("node:net");
const [socket, port, program, ...args] = process.argv.slice(1);
net.createServer((near) => {
  const far = net.connect(socket);
  near.on("error", () => far.destroy()).pipe(far.on("error", () => near.destroy())).pipe(near);
}).listen(Number(port), "127.0.0.1", () => {
  require("node:child_process").spawn(program, args, { stdio: "inherit" })
    .on("exit", (code, signal) => process.exit(code ?? 128 + require("node:os").constants.signals[signal]));
});`;

/** The words that run `inner` with the job's endpoint in reach. The sandbox must show the socket and our own Node. */
export function behindForwarder({ endpoint }: SandboxJob, inner: readonly string[]): readonly string[] {
  return endpoint ? [process.execPath, "-e", FORWARDER, "--", endpoint.socket, String(endpoint.port), ...inner] : inner;
}
