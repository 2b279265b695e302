import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "jsonc-parser";
import { asObject, asString, type JsonObject, parseObject } from "../../core/model/json.js";
import { clientFailed, rateLimited } from "../../core/model/writer-errors.js";
import { readSmallText } from "../../platform/system/files.js";
import { type ClientWriteRequest, describeEnd, type ProgramResult } from "../shared/writer.js";
import { FOLDERS } from "./files.js";
import { NO_UPDATES } from "./headless.js";

/** Where it keeps a log-in or a key, under its home. They are linked, so Flywheel neither reads nor copies them. */
const CREDENTIAL_FILES = [
  ".gemini/oauth_creds.json",
  ".gemini/google_accounts.json",
  ".gemini/gemini-credentials.json",
  ".gemini/.env",
  ".env",
];

/** Gemini CLI has no way not to save a session, so it gets a home inside the run folder, which goes with it. */
export async function write({ brief, systemPrompt, model, folder, machine, run }: ClientWriteRequest): Promise<string> {
  const [home, work, systemFile] = [join(folder, "home"), join(folder, "home/work"), join(folder, "system.md")];
  prepareHome(home, dirname(FOLDERS.config(machine)));
  mkdirSync(work);
  writeFileSync(systemFile, systemPrompt);
  // On an error it writes a report, with the whole conversation, to the temporary folder.
  const own = { GEMINI_CLI_HOME: home, GEMINI_SYSTEM_MD: systemFile, GEMINI_SANDBOX: "false", TMPDIR: folder };
  const env = { ...machine.env, ...own, GEMINI_CLI_TRUST_WORKSPACE: "true", NO_BROWSER: "true" };
  const args = ["--output-format", "json", ...(model ? [`--model=${model}`] : [])];
  return replyIn(await run(args, { input: brief, folder: work, env }));
}

function prepareHome(home: string, realHome: string): void {
  mkdirSync(join(home, ".gemini"), { recursive: true });
  for (const file of CREDENTIAL_FILES) {
    if (existsSync(join(realHome, file))) symlinkSync(join(realHome, file), join(home, file));
  }
  // It takes the first `.env` above its working folder, and anyone can put one in /tmp.
  if (!existsSync(join(home, ".env"))) writeFileSync(join(home, ".env"), "");
  const theirs = readSmallText(join(realHome, ".gemini/settings.json")) ?? "";
  writeFileSync(join(home, ".gemini/settings.json"), JSON.stringify(settingsFrom(asObject(parse(theirs)))));
}

/** Of the user's settings, only how they sign in, their model and their privacy. */
function settingsFrom({ security, model, privacy }: JsonObject): JsonObject {
  return {
    security: { auth: asObject(security).auth },
    model: { name: asObject(model).name, maxSessionTurns: 2 },
    privacy,
    tools: { core: [] },
    skills: { enabled: false },
    hooksConfig: { enabled: false },
    general: { ...NO_UPDATES, maxAttempts: 2 },
  };
}

function replyIn(ended: ProgramResult): string {
  // A failure is the last thing on standard error, after whatever it logged.
  const outcome = parseObject(ended.stdout) ?? parseObject(ended.stderr.slice(ended.stderr.lastIndexOf("\n{\n") + 1));
  const failure = asString(asObject(outcome?.error).message);
  if (failure !== null && /\wQuotaError\b/.test(ended.stderr)) throw rateLimited("gemini", failure);
  const response = asString(outcome?.response);
  if (ended.exitCode === 0 && failure === null && response !== null) return response;
  throw clientFailed("gemini", failure ?? describeEnd(ended));
}
