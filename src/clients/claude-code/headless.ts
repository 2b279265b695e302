import { asNumber, parseObject } from "../../core/model/json.js";
import { type HeadlessCommand, type HeadlessMode, type HeadlessSession, OWN_FOLDER } from "../shared/headless.js";

const SETTINGS = `${OWN_FOLDER}/settings.json`;
const HISTORY = `${OWN_FOLDER}/history.jsonl`;

const QUIET = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  DISABLE_AUTOUPDATER: "1",
  // Unattended, it would wait for a command that it had moved to the background.
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
  CLAUDE_CODE_MAX_RETRIES: "4",
  // Without this it will not skip its permission prompts as root.
  IS_SANDBOX: "1",
};

function start({ address, key, isSubscription, model, history }: HeadlessSession): HeadlessCommand {
  const env = {
    ...QUIET,
    ANTHROPIC_BASE_URL: address,
    [isSubscription ? "CLAUDE_CODE_OAUTH_TOKEN" : "ANTHROPIC_API_KEY"]: key,
  };
  // Given by a flag, these outrank the project's own settings. Its sandbox cannot start inside ours.
  const settings = { env, sandbox: { enabled: false } };
  return {
    env,
    words: [
      ...["-p", "--permission-mode", "bypassPermissions", "--settings", SETTINGS],
      ...["--strict-mcp-config", "--disallowedTools", "WebSearch,WebFetch"],
      ...(model ? [`--model=${model}`] : []),
      ...(history ? ["--resume", HISTORY, "--fork-session"] : []),
    ],
    files: [{ path: SETTINGS, text: JSON.stringify(settings) }, ...(history ? [{ path: HISTORY, text: history }] : [])],
  };
}

function costIn(transcript: string): number | null {
  const state = parseObject(transcript.match(/^\{"type":"cost-state".*/gm)?.at(-1) ?? "");
  return state?.hasUnknownModelCost === false ? asNumber(state.totalCostUSD) : null;
}

export const HEADLESS: HeadlessMode = {
  vendor: "anthropic",
  npmPackage: "@anthropic-ai/claude-code",
  instructionFile: "CLAUDE.md",
  hasPricedDefault: true,
  start,
  costIn,
};
