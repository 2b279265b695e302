import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { Daytona } from "../../../../src/platform/sandbox/daytona/daytona.js";
import { requireExtra } from "../../../../src/platform/system/package.js";
import { startDaytona } from "../../../support/daytona.mjs";
import { createWorld } from "../../../support/world.js";

async function setUp({ concurrency = 2, env = {} } = {}) {
  const world = createWorld();
  const service = await startDaytona();
  onTestFinished(service.close);
  const machine = { env: { ...world.env, ...service.env, ...env }, userHome: world.home, platform: "linux" };
  const sandbox = new Daytona({ machine, hidden: [join(world.project, "store")] }, { concurrency, retryAfterMs: 1 });
  const job = { directory: world.project, roots: [world.project], timeoutMs: 60_000 };
  const run = (command, more) => sandbox.run({ ...job, command, ...more });
  const step = (command, base) =>
    sandbox.setUp({ ...job, command, base, keepIn: mkdtempSync(join(world.root, "layer-")), network: false });
  return { world, service, sandbox, run, step };
}

describe.runIf(process.platform === "linux")("Daytona", () => {
  test("keeps a chain of steps on one closed sandbox that deletes itself, and talks to nothing else", async () => {
    const ports = new Set();
    const onSocket = ({ socket }) => {
      ports.add("unconnected");
      socket.once("connect", () => ports.delete("unconnected") && ports.add(socket.remotePort));
    };
    subscribe("net.client.socket", onSocket);
    onTestFinished(() => void unsubscribe("net.client.socket", onSocket));
    const { service, step, run } = await setUp();
    const first = await step("setsid sleep 600 & echo $! > pid");
    const second = await step("grep -s '^State.*sleeping' /proc/$(cat pid)/status || echo ended > state", first.layer);
    expect((await run("cat state", { base: second.layer })).output).toBe("ended\n");
    expect(service.created).toMatchObject([{ networkBlockAll: true, autoStopInterval: 15, autoDeleteInterval: 0 }]);
    expect(service.sandboxes.size).toBe(0);
    expect(new Set(service.requests)).toEqual(new Set(["create", "upload", "execute", "download", "get", "delete"]));
    expect([...ports]).toEqual([service.port]);
  });

  test("uploads no secret, however deep it lies", async () => {
    const { world, service, run } = await setUp();
    for (const path of [".env", "a/b/c/d/e/id_rsa", "store/flywheel.db", ".git/config"]) world.write(path, "decoy");
    for (const path of ["node_modules/tls/roots.pem", ".env.example"]) world.write(path, "wanted\n");
    expect((await run("cat node_modules/*/* .env.example")).output).toBe("wanted\nwanted\n");
    const sent = service.uploaded.map(({ path, bytes }) => (path.includes("/patch-") ? gunzipSync(bytes) : bytes));
    expect(sent.join("")).toContain("wanted");
    expect(sent.join("")).not.toMatch(/decoy|made-up-daytona-key/);
  });

  test("takes each step once through refusals, lost answers and a lost host, and leaves nothing", async () => {
    const { service, sandbox, step, run } = await setUp();
    service.faults = { create: [429, "lost"], execute: ["lost"], delete: [503] };
    const first = await step("echo one >> log");
    await service.loseAll();
    service.faults = { download: [500] };
    const second = await step("echo two >> log", first.layer);
    expect((await run("cat log", { base: second.layer })).output).toBe("one\ntwo\n");
    await step("true");
    await sandbox.close();
    expect(service.sandboxes.size).toBe(0);
  });

  test("gives up on a service that keeps failing, and names what it could not delete", async () => {
    const { service, sandbox, run } = await setUp();
    service.faults = { upload: Array(4).fill(503), delete: Array(99).fill(500) };
    expect(await run("true")).toEqual({ ran: false, cause: "fault", reason: "Daytona failed (injected 503)" });
    await expect(sandbox.close()).rejects.toThrow(/did not confirm the deletion of 4 sandboxes/);
  });

  test("never has more sandboxes than its limit, counting those that wait", async () => {
    const { service, sandbox, step } = await setUp({ concurrency: 2 });
    const steps = await Promise.all([1, 2, 3, 4].map((n) => step(`echo ${n}`)));
    expect(steps.map(({ outcome }) => outcome.output).join("")).toBe("1\n2\n3\n4\n");
    expect(service.peak).toBe(2);
    await sandbox.close();
    expect(service.sandboxes.size).toBe(0);
  });

  test.each(["create", "execute"])("deletes its sandbox after an interrupt during %s", async (action) => {
    const { service, run } = await setUp();
    const interrupt = new AbortController();
    service.faults[action] = [() => interrupt.abort()];
    expect(await run("sleep 600", { signal: interrupt.signal })).toMatchObject({ ran: false, cause: "stopped" });
    expect([service.created.length, service.sandboxes.size]).toEqual([1, 0]);
  });

  test("refuses a wrong key, a wrong address, an open network and a vendor's CLI, without a retry", async () => {
    const wrong = await setUp({ env: { DAYTONA_API_KEY: "wrong" } });
    await expect(wrong.run("true")).rejects.toMatchObject({ remedy: "Check DAYTONA_API_KEY." });
    await wrong.sandbox.close();
    expect(wrong.service.requests).toEqual(["create"]);
    const absent = await setUp();
    await absent.service.close();
    await expect(absent.run("true")).rejects.toThrow("Cannot reach Daytona at http://127.0.0.1");

    const { service, run } = await setUp();
    service.faults.create = ["open"];
    await expect(run("true")).rejects.toThrow("network is open");
    expect(service.requests).toEqual(["create", "get", "delete"]);
    await expect(run("claude", { endpoint: { socket: "/none", port: 1 } })).rejects.toThrow("cannot run in Daytona");
    await expect(setUp({ env: { DAYTONA_API_KEY: "" } })).rejects.toThrow("no key for Daytona");
  });
});

test("a missing extra gives the command that installs it", () => {
  const elsewhere = join(createWorld().project, "cli.js");
  expect(() => requireExtra("ioredis", elsewhere)).toThrow(
    expect.objectContaining({ remedy: expect.stringContaining("npm install bullmq@6 ioredis@6") }),
  );
});
