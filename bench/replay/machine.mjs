import { execFile, execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));
const SESSIONS = 3;

/** A version manager's shim looks for its settings in the home, which is a scratch one here. */
function pythonFolder() {
  const { stdout } = spawnSync("python3", ["-c", "import sys; print(sys.executable)"], { encoding: "utf8" });
  return stdout ? [dirname(stdout.trim())] : [];
}
export const PATH = [...pythonFolder(), process.env.PATH].join(delimiter);

/** A scratch user with one project, who runs the built CLI with a cleared environment. */
export class ScratchMachine {
  constructor(folder, files, goCache) {
    this.folder = folder;
    this.home = join(folder, "home");
    this.project = join(folder, "project");
    this.env = {
      HOME: this.home,
      FLYWHEEL_HOME: join(folder, "flywheel"),
      PATH: join(this.home, ".local/bin") + delimiter + PATH,
      RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
      GOCACHE: goCache,
      LANG: "C.UTF-8",
      NO_COLOR: "1",
      npm_config_update_notifier: "false",
    };
    mkdirSync(join(this.home, ".local/bin"), { recursive: true });
    for (const [path, text] of Object.entries(files)) write(join(this.project, path), text);
    execFileSync("git", ["init", "-q", this.project], { env: this.env });
  }

  /** Runs a command for real, as the agent did. */
  run(command) {
    const options = { cwd: this.project, env: this.env, encoding: "utf8" };
    const { status, stdout } = spawnSync("bash", ["-c", `exec 2>&1; ${command}`], options);
    return { command, exit: status, output: stdout };
  }

  /** Writes the steps as Claude Code sessions, harvests them, and gives the cluster of their failure. */
  async harvest(steps) {
    for (let day = 1; day <= SESSIONS; day++)
      write(join(this.folder, `transcripts/${day}.jsonl`), transcript(steps, this.project, day));
    await this.flywheel("harvest", join(this.folder, "transcripts"));
    const [cluster] = await this.flywheel("clusters");
    if (!cluster) throw new Error(`No failure was found in:\n${steps.at(-1).output}`);
    return cluster;
  }

  /** Has a scripted writer give this reply. */
  propose(cluster, draft) {
    const reply = join(this.folder, "reply.json");
    write(reply, JSON.stringify(draft));
    const writer = `cat > /dev/null; cat '${reply}'`;
    return this.flywheel(
      "propose",
      "--cluster",
      cluster.id,
      "--kind",
      "environment",
      "--force-demo",
      "--llm-command",
      writer,
    );
  }

  async measure(fix) {
    return (await this.flywheel("measure", fix.id)).evidence[0];
  }

  async flywheel(...args) {
    const options = { cwd: this.project, env: this.env, maxBuffer: 2 ** 26 };
    return JSON.parse((await promisify(execFile)(process.execPath, [CLI, ...args, "--json"], options)).stdout);
  }

  /** A hash of every file in the project and the home. */
  fingerprint() {
    const hash = createHash("sha256");
    for (const root of [this.project, this.home]) {
      for (const path of readdirSync(root, { recursive: true })
        .sort()
        .map((name) => join(root, name))) {
        const stats = statSync(path);
        hash.update(`${path} ${stats.mode}`).update(stats.isFile() ? readFileSync(path) : "");
      }
    }
    return hash.digest("hex");
  }
}

export function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

function transcript(steps, cwd, day) {
  const messages = steps.flatMap(({ command, exit, output }, index) => {
    const id = `toolu_session${day}step${index}`;
    const result = {
      type: "tool_result",
      tool_use_id: id,
      content: exit ? `Exit code ${exit}\n${output}` : output,
      is_error: exit !== 0,
    };
    return [
      { id: `msg_${id}`, role: "assistant", content: [{ type: "tool_use", id, name: "Bash", input: { command } }] },
      { role: "user", content: [result] },
    ];
  });
  const records = [{ role: "user", content: "Get it working" }, ...messages].map((message, index) => {
    const timestamp = new Date(Date.UTC(2026, 2, day, 10, 0, index)).toISOString();
    return { type: message.role, uuid: `${day}-${index}`, sessionId: `session-${day}`, timestamp, cwd, message };
  });
  return records.map((record) => `${JSON.stringify(record)}\n`).join("");
}
