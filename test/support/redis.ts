import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";

export const PASSWORD = "made-up p@ss/word";

/** A real Redis on a free loopback port, with a password and nothing on disk. */
export async function startRedis() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  const args = ["--port", port, "--bind", "127.0.0.1", "--save", "", "--requirepass", PASSWORD];
  const server = spawn("redis-server", args, { stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(server, "close");
  await new Promise((resolve, reject) => {
    createInterface(server.stdout).on("line", (line) => line.includes("Ready to accept") && resolve());
    ended.then(() => reject(new Error("redis-server ended")), reject);
  });
  return {
    port,
    url: `redis://:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}`,
    async stop() {
      server.kill("SIGKILL");
      await ended;
    },
  };
}
