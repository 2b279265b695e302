import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { CLI, ROOT } from "./world.js";

const PORT = 4555;
const CLIENTS = join(ROOT, "test/clients/node_modules/.bin");
const NAMESPACE = ["--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"];

export const ADDRESS = `http://127.0.0.1:${PORT}`;
const CLAUDE_ENV = {
  ANTHROPIC_BASE_URL: ADDRESS,
  ANTHROPIC_API_KEY: "made-up-key",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
  DISABLE_AUTOUPDATER: "1",
};
export const CODEX_CONFIG = [
  'model_provider = "scripted"',
  'approval_policy = "never"',
  "check_for_update_on_startup = false",
  "analytics.enabled = false",
  "features = { plugins = false, apps = false }",
  "[model_providers.scripted]",
  'name = "scripted"',
  `base_url = "${ADDRESS}/v1"`,
  'env_key = "SCRIPTED_KEY"',
  'wire_api = "responses"',
].join("\n");

const GEMINI_SETTINGS = {
  security: { auth: { selectedType: "gemini-api-key" } },
  privacy: { usageStatisticsEnabled: false },
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
};

/** The words that start one session of each client, to which the prompt is added. */
export const SESSION = {
  claude: ["claude", "--permission-mode", "dontAsk", "--allowedTools", "Bash", "-p"],
  // The only hook in this scratch home is the one under test.
  codex: ["codex", "exec", "-s", "workspace-write", "--dangerously-bypass-hook-trust"],
  gemini: ["gemini", "-m", "gemini-2.5-pro", "--skip-trust", "--approval-mode", "yolo", "-p"],
};

/** The variables that put the real clients on a world's PATH, with a made-up key for trials. */
export function trialEnv(world) {
  return { PATH: `${CLIENTS}:${world.env.PATH}`, FLYWHEEL_TRIAL_KEY: "made-up-key" };
}

/** Points Codex and Gemini CLI in a world's home at the scripted model. Call it before installing a hook. */
export function configureClients(world) {
  world.write(join(world.home, ".codex/config.toml"), CODEX_CONFIG);
  world.write(join(world.home, ".gemini/settings.json"), JSON.stringify(GEMINI_SETTINGS));
}

/**
 * Runs any program in the project, with the real clients on its PATH and a model at `ADDRESS` that follows `script`
 * (see `serveScript`). Returns `{status, stdout, stderr, sessions, requests}`.
 */
export function runBesideModel(world, script, words, extraEnv = {}) {
  const env = {
    ...CLAUDE_ENV,
    SCRIPTED_KEY: "made-up-key",
    GEMINI_API_KEY: "made-up-key",
    GOOGLE_GEMINI_BASE_URL: ADDRESS,
    GEMINI_CLI_NO_RELAUNCH: "true",
    ...trialEnv(world),
    ...extraEnv,
  };
  return inNamespace(world, env, "scripted-model.mjs", [JSON.stringify(script), ...words]);
}

/** So many sessions of one client, one after another, beside one model. */
export function runSessions(world, client, script, count = 1, prompt = "Say hello.") {
  const repeat = ["sh", "-c", 'for _ in $(seq "$0"); do "$@" || exit; done', String(count)];
  const ended = runBesideModel(world, script, [...repeat, ...SESSION[client], prompt]);
  if (ended.status !== 0) throw new Error(`${client} exited with ${ended.status}:\n${ended.stdout}${ended.stderr}`);
  return ended;
}

/** One session of the real Claude Code, whose model runs `commands`. Returns the requests that the model got. */
export function runClaudeCode(world, commands) {
  return runSessions(world, "claude", commands).requests;
}

export function runCodex(world, commands) {
  world.write(join(world.home, ".codex/config.toml"), CODEX_CONFIG);
  return runSessions(world, "codex", commands).requests;
}

/** Runs the built CLI with the real clients on its PATH and a model that gives `answers`. See `serveAnswers`. */
export function runWithClients(world, answers, args) {
  const env = {
    ...CLAUDE_ENV,
    SCRIPTED_KEY: "made-up-key",
    GOOGLE_GEMINI_BASE_URL: ADDRESS,
    PATH: `${CLIENTS}:${world.env.PATH}`,
  };
  return inNamespace(world, env, "answering-model.mjs", [JSON.stringify(answers), process.execPath, CLI, ...args]);
}

function inNamespace(world, env, model, args) {
  const temp = join(world.root, "tmp");
  mkdirSync(temp, { recursive: true });
  const session = [process.execPath, join(import.meta.dirname, model), PORT, ...args];
  // Codex keeps a socket at this fixed path, whatever its home, so each session gets a folder of its own there.
  const privateSockets = "mkdir -p -m 700 /tmp/codex-daemon-0 && mount -t tmpfs -o mode=700 none /tmp/codex-daemon-0";
  const prepare = [
    "sh",
    "-c",
    `(PATH=$PATH:/usr/sbin:/sbin; ip link set lo up) && ${privateSockets} && exec "$@"`,
    "sh",
  ];
  const { status, stdout, stderr } = spawnSync("unshare", [...NAMESPACE, ...prepare, ...session], {
    cwd: world.project,
    env: { ...world.env, ...env, SHELL: "/bin/bash", TMPDIR: temp, CLAUDE_CODE_TMPDIR: temp },
    encoding: "utf8",
    maxBuffer: 256 * 1024 * 1024,
  });
  if (status !== 0) throw new Error(`${args[1]} exited with ${status}:\n${stderr}`);
  return JSON.parse(stdout);
}
