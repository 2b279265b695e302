import { asObject, asString, parseObject } from "../../core/model/json.js";
import type { TextFile } from "../../core/model/run.js";
import type { HeadlessCommand, HeadlessMode, HeadlessSession, HistoryFormat } from "../shared/headless.js";
import { entryOf } from "./records.js";

const KEY_VARIABLE = "FLYWHEEL_GATEWAY_KEY";

/** A resumed session keeps to the provider that it recorded, whatever the settings say. */
const PROVIDER = /([{,]\s*"model_provider(?:_id)?":\s*)"[^"\\]*"/g;

const SETTINGS = [
  'model_provider="flywheel"',
  'web_search="disabled"',
  "check_for_update_on_startup=false",
  "analytics.enabled=false",
  "feedback.enabled=false",
  // A login shell would start from the system's PATH, in a home that has none of the user's profile to mend it.
  "allow_login_shell=false",
  ...["apps", "plugins", "image_generation", "shell_snapshot", "unbounded_connection_retries"].map(
    (name) => `features.${name}=false`,
  ),
];

/** Its own sandbox cannot start inside ours, and nobody is there to trust our hook. */
const FLAGS = [
  "--dangerously-bypass-approvals-and-sandbox",
  "--dangerously-bypass-hook-trust",
  "--skip-git-repo-check",
];

/** Settings are flags, which outrank the project's own and the user's. */
export function asFlags(settings: readonly string[]): string[] {
  return settings.flatMap((setting) => ["-c", setting]);
}

function start({ address, key, model, history }: HeadlessSession): HeadlessCommand {
  const provider = `{name="flywheel",base_url="${address}/v1",env_key="${KEY_VARIABLE}",wire_api="responses",request_max_retries=2,stream_max_retries=2}`;
  const rollout = history ? rolloutOf(history) : null;
  return {
    env: { [KEY_VARIABLE]: key },
    words: [
      // Left to itself, a resumed session goes back to the folder that it recorded.
      ...(rollout ? ["exec", "--cd", ".", "resume", rollout.id] : ["exec"]),
      ...FLAGS,
      ...asFlags([...SETTINGS, `model_providers.flywheel=${provider}`]),
      ...(model ? [`--model=${model}`] : []),
      "-",
    ],
    files: rollout ? [rollout] : [],
  };
}

/** Codex finds a session by the id in its file's name. With no id in the header, it says that there is none. */
function rolloutOf(history: string): TextFile & { readonly id: string } {
  const header = parseObject(history.split("\n", 1)[0] ?? "");
  const named = asString(asObject(header?.payload ?? header).id) ?? "";
  const id = /^[\da-f][\da-f-]{35}$/.test(named) ? named : "00000000-0000-0000-0000-000000000000";
  return {
    id,
    path: `~/.codex/sessions/2025/01/01/rollout-2025-01-01T00-00-00-${id}.jsonl`,
    text: history.replace(PROVIDER, '$1"flywheel"'),
  };
}

export const HEADLESS: HeadlessMode = {
  vendor: "openai",
  npmPackage: "@openai/codex",
  instructionFile: "AGENTS.md",
  hasPricedDefault: true,
  installationMarker: "codex-package.json",
  start,
};

/** To cut anywhere else could leave reasoning without its call. */
const PROMPT_OR_RESULT = /^(?:event_msg\/user_message|item\/UserMessage|response_item\/\w+_call_output)$/;

export const HISTORY: HistoryFormat = {
  awaitsReply: (record) => PROMPT_OR_RESULT.test(entryOf(record).kind),
  startingCommit: (header) => asString(asObject(entryOf(header).body.git).commit_hash),
  // A fork may hold only a pointer to its parent's records.
  isWhole: (header) => !entryOf(header).body.history_base,
};
