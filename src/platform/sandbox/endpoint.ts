import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { messageOf } from "../../core/model/errors.js";
import { notStarted, type SandboxJob, type SandboxOutcome } from "./sandbox.js";

/** Runs inside the sandbox. It listens before it starts the command, so that the first request finds it there. */
const FORWARDER = `
const net = require("node:net");
const [socket, port, program, ...args] = process.argv.slice(1);
net.createServer((client) => {
  const target = net.connect(socket);
  client.on("error", () => target.destroy()).pipe(target.on("error", () => client.destroy())).pipe(client);
}).listen(Number(port), "127.0.0.1", () => {
  require("node:child_process").spawn(program, args, { stdio: "inherit" })
    .on("exit", (code, signal) => process.exit(code ?? 128 + require("node:os").constants.signals[signal]));
});`;

/** The words that run `inner` with the job's endpoint in reach. The sandbox must show the socket and our own Node. */
export function behindForwarder({ endpoint }: SandboxJob, inner: readonly string[]): readonly string[] {
  return endpoint ? [process.execPath, "-e", FORWARDER, "--", endpoint.socket, String(endpoint.port), ...inner] : inner;
}

/** For a sandbox that shares this machine's loopback: serves the job's endpoint at its port while `work` lasts. */
export async function withBridge(
  { endpoint }: SandboxJob,
  work: () => Promise<SandboxOutcome>,
): Promise<SandboxOutcome> {
  if (!endpoint) return work();
  const open = new Set<Socket>();
  const server = createServer((client) => {
    const target = connect(endpoint.socket);
    open.add(client);
    client.on("error", () => target.destroy()).on("close", () => open.delete(client) && target.destroy());
    client.pipe(target.on("error", () => client.destroy())).pipe(client);
  });
  try {
    await once(server.listen(endpoint.port, "127.0.0.1"), "listening");
  } catch (error) {
    return notStarted(messageOf(error));
  }
  try {
    return await work();
  } finally {
    server.close();
    for (const client of open) client.destroy();
  }
}
