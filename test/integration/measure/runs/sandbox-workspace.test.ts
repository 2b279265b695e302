import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { withWorkspace } from "../../../../src/measure/runs/sandbox-workspace.js";
import { Snapshots } from "../../../../src/measure/runs/snapshots.js";
import { findSandboxRuntime, SandboxRuntime } from "../../../../src/platform/sandbox/runtime.js";
import { createWorld } from "../../../support/world.js";

async function listening(...place) {
  const server = createServer((_, response) => response.end("served")).listen(...place);
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return server;
}

test("the sandbox runtime stacks a workspace's steps, and gives a step its variables, tools and endpoint", async () => {
  const world = createWorld();
  const machine = { env: world.env, userHome: world.home, platform: process.platform };
  const sandbox = new SandboxRuntime(findSandboxRuntime(), { machine, hidden: [] });
  const snapshots = new Snapshots(join(world.root, "snapshots"));
  const tool = world.write(join(world.home, "agent/run"), '#!/bin/sh\necho "$WORD"\n');
  chmodSync(tool, 0o755);
  const socket = join(world.root, "socket");
  await listening(socket);
  const spare = await listening(0, "127.0.0.1");
  const { port } = spare.address();
  spare.close();
  const other = (await listening(0, "127.0.0.1")).address().port;
  const get = (port) => `curl -s -m 20 http://127.0.0.1:${port}/ || printf ' refused'`;

  const job = {
    task: { workspace: snapshots.addFiles([]) },
    delivery: { files: [{ path: "~/note", text: "noted\n" }] },
  };
  await withWorkspace(job, { sandbox, snapshots, machine }, new AbortController().signal, async (workspace) => {
    const timeoutMs = 60_000;
    const first = { command: `pwd > place; ${tool} > word`, env: { WORD: "it's $HOME" }, tools: [tool], timeoutMs };
    expect(await workspace.step(first)).toMatchObject({ exitCode: 0, output: "" });
    // On Linux the runtime has a network of its own, and shows the port under another number.
    const inside = process.platform === "linux" ? "$(echo $HTTP_PROXY | sed 's/.*://')" : port;
    const command = `[ "$(pwd)" = "$(cat place)" ] && cat word ~/note; ${get(inside)}; ${get(other)}`;
    expect(await workspace.step({ command, endpoint: { socket, port }, timeoutMs })).toMatchObject({
      output: "it's $HOME\nnoted\nserved refused",
    });
    expect(await workspace.inspect({ command: "cat word; ls ~", timeoutMs })).toMatchObject({
      output: "it's $HOME\ntools\n",
    });
    expect(await workspace.step({ command: "true", signal: AbortSignal.abort(), timeoutMs })).toMatchObject({
      ran: false,
    });
  });
});
