// A loopback stand-in for Daytona, with the routes and shapes that @daytona/sdk and its two API clients use.
// Each sandbox is a bubblewrap process with a disk of its own, in which commands really run and processes stay.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";

const KEY = "made-up-daytona-key";
const SYSTEM = ["/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64"];
const DAEMON = "while read -r _; do bash /.daemon/command < /dev/null > /.daemon/output 2>&1; echo $?; done";

class Computer {
  constructor(settings, programs) {
    this.disk = mkdtempSync(join(tmpdir(), "flywheel-daytona-"));
    for (const folder of [".daemon", "tmp", "var/tmp"]) mkdirSync(join(this.disk, folder), { recursive: true });
    const node = realpathSync(process.execPath);
    const args = [
      ...["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"],
      ...(settings.networkBlockAll ? [] : ["--share-net"]),
      ...["--bind", this.disk, "/", "--dev", "/dev", "--proc", "/proc"],
      ...[...SYSTEM, node].flatMap((path) => ["--ro-bind-try", path, path]),
      ...(programs ? ["--ro-bind", programs, "/opt/image"] : []),
      ...["--setenv", "PATH", `/opt/image:${dirname(node)}:/usr/bin:/bin`, "bash", "-c", DAEMON],
    ];
    this.daemon = spawn("bwrap", args, { env: { PATH: process.env.PATH }, stdio: ["pipe", "pipe", "inherit"] });
    this.ended = once(this.daemon, "close");
    this.codes = createInterface(this.daemon.stdout)[Symbol.asyncIterator]();
  }

  async execute(command) {
    writeFileSync(join(this.disk, ".daemon/command"), command);
    this.daemon.stdin.write("\n");
    const { value, done } = await this.codes.next();
    return done ? null : { exitCode: Number(value), result: readFileSync(join(this.disk, ".daemon/output"), "utf8") };
  }

  async destroy() {
    this.daemon.kill("SIGKILL");
    await this.ended;
    rmSync(this.disk, { recursive: true, force: true, maxRetries: 3 });
  }
}

const json = (body, status = 200) => Response.json(body, { status });
const failure = (status, message) => json({ statusCode: status, message }, status);

/**
 * `programs` is a folder that the image has on its PATH. `faults` maps an action (create, get, delete, upload, execute,
 * download) to what its next requests meet: a status, "lost" (done, but never answered), "open" (a sandbox with a
 * network), or a function to await first.
 */
export async function startDaytona({ programs } = {}) {
  const sandboxes = new Map();
  const state = { created: [], requests: [], uploaded: [], faults: {}, peak: 0, sandboxes };
  const find = (key) => [...sandboxes.values()].find(({ record }) => record.id === key || record.name === key);

  const actions = {
    async create(request, _sandbox, fault) {
      const settings = await request.json();
      const record = { ...settings, id: randomUUID(), state: "started", toolboxProxyUrl: `${address}/toolbox` };
      if (fault === "open") record.networkBlockAll = false;
      sandboxes.set(record.id, { record, computer: new Computer(settings, programs) });
      state.created.push(settings);
      state.peak = Math.max(state.peak, sandboxes.size);
      return json(record);
    },
    get: (_request, { record }) => json(record),
    touch: () => json({}),
    async delete(_request, { record, computer }) {
      sandboxes.delete(record.id);
      await computer.destroy();
      return json({ ...record, state: "destroying" });
    },
    async execute(request, { computer }) {
      const result = await computer.execute((await request.json()).command);
      return result ? json(result) : failure(502, "the sandbox is gone");
    },
    async upload(request, { computer }) {
      const form = await request.formData();
      for (let index = 0; form.has(`files[${index}].path`); index++) {
        const path = join(computer.disk, form.get(`files[${index}].path`));
        const bytes = Buffer.from(await form.get(`files[${index}].file`).arrayBuffer());
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, bytes);
        state.uploaded.push({ path, bytes });
      }
      return json({});
    },
    async download(request, { computer }) {
      const form = new FormData();
      for (const path of (await request.json()).paths)
        form.append("file", new Blob([readFileSync(join(computer.disk, path))]), path);
      return new Response(form);
    },
  };
  const routes = [
    ["create", /^POST \/api\/sandbox$/],
    ["get", /^GET \/api\/sandbox\/([^/]+)$/],
    ["delete", /^DELETE \/api\/sandbox\/([^/]+)$/],
    ["touch", /^POST \/api\/sandbox\/([^/]+)\/last-activity$/],
    ["execute", /^POST \/toolbox\/([^/]+)\/process\/execute$/],
    ["upload", /^POST \/toolbox\/([^/]+)\/files\/bulk-upload$/],
    ["download", /^POST \/toolbox\/([^/]+)\/files\/bulk-download$/],
  ];

  async function answer(incoming) {
    const line = `${incoming.method} ${new URL(incoming.url, address).pathname}`;
    const [action, pattern] = routes.find(([, each]) => each.test(line)) ?? [];
    const request = new Response(await buffer(incoming), { headers: incoming.headers });
    state.requests.push(action ?? line);
    if (incoming.headers.authorization !== `Bearer ${KEY}`) return failure(401, "Invalid credentials");
    if (!action) return failure(404, `Cannot ${line}`);
    const fault = state.faults[action]?.shift();
    if (typeof fault === "number") return failure(fault, `injected ${fault}`);
    if (typeof fault === "function") await fault();
    const sandbox = find(pattern.exec(line)[1]);
    if (action !== "create" && !sandbox) return failure(404, "Sandbox not found");
    const response = await actions[action](request, sandbox, fault);
    return fault === "lost" ? null : response;
  }

  const server = createServer(async (incoming, outgoing) => {
    const response = await answer(incoming).catch((error) => failure(500, error.message));
    if (response === null) return outgoing.destroy();
    outgoing.writeHead(response.status, Object.fromEntries(response.headers));
    outgoing.end(Buffer.from(await response.arrayBuffer()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = `http://127.0.0.1:${server.address().port}`;

  /** Every sandbox vanishes, as when Daytona loses a host. */
  async function loseAll() {
    const lost = [...sandboxes.values()];
    sandboxes.clear();
    await Promise.all(lost.map(({ computer }) => computer.destroy()));
  }

  return Object.assign(state, {
    port: server.address().port,
    env: { DAYTONA_API_URL: `${address}/api`, DAYTONA_API_KEY: KEY },
    loseAll,
    async close() {
      await loseAll();
      server.closeAllConnections();
      server.close();
    },
  });
}
