import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { messageOf } from "../../core/model/errors.js";
import type { SandboxJob, SandboxOutcome } from "./sandbox.js";
import { notStarted } from "./sandbox.js";

/** For a sandbox that shares this machine's loopback: serves the job's endpoint at its port while `work` lasts. */
export async function withBridge(
  { endpoint }: SandboxJob,
  work: () => Promise<SandboxOutcome>,
): Promise<SandboxOutcome> {
  if (!endpoint) return work();
  const open = new Set<Socket>();
  const server = createServer((near) => {
    const far = connect(endpoint.socket);
    open.add(near);
    near.on("error", () => far.destroy()).on("close", () => open.delete(near) && far.destroy());
    near.pipe(far.on("error", () => near.destroy())).pipe(near);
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
    for (const near of open) near.destroy();
  }
}
