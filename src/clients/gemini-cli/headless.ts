import { type HeadlessCommand, type HeadlessMode, type HeadlessSession, OWN_FOLDER } from "../shared/headless.js";

const HISTORY = `${OWN_FOLDER}/history.jsonl`;

export const NO_UPDATES = { enableAutoUpdate: false, enableAutoUpdateNotification: false };

const SETTINGS = {
  security: { auth: { selectedType: "gemini-api-key" } },
  privacy: { usageStatisticsEnabled: false },
  general: { ...NO_UPDATES, maxAttempts: 4 },
  tools: { exclude: ["google_web_search", "web_fetch"] },
};

function start({ address, key, model, history }: HeadlessSession): HeadlessCommand {
  return {
    env: {
      GEMINI_API_KEY: key,
      GOOGLE_GEMINI_BASE_URL: address,
      GEMINI_SANDBOX: "false",
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      // It would load itself twice, to ask for a larger heap.
      GEMINI_CLI_NO_RELAUNCH: "true",
    },
    words: [
      ...["--approval-mode", "yolo"],
      ...(model ? [`--model=${model}`] : []),
      ...(history ? ["--session-file", HISTORY] : []),
    ],
    files: [
      { path: "~/.gemini/settings.json", text: JSON.stringify(SETTINGS) },
      ...(history ? [{ path: HISTORY, text: history }] : []),
    ],
  };
}

export const HEADLESS: HeadlessMode = {
  vendor: "google",
  npmPackage: "@google/gemini-cli",
  instructionFile: "GEMINI.md",
  start,
};
