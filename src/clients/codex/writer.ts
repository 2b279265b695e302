import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { asObject, asObjects, asString, parseObject } from "../../core/model/json.js";
import { clientFailed, failed } from "../../core/model/writer-errors.js";
import { type ClientWriteRequest, describeEnd, type ProgramResult } from "../shared/writer.js";
import { asFlags } from "./headless.js";

/** Set through `-c`, because `--disable` fails on a name that this version of Codex does not know. */
const FEATURES_OFF =
  `hooks shell_tool shell_snapshot unified_exec view_image image_generation multi_agent goals sleep_tool
  apps plugins tool_suggest browser_use computer_use memories code_mode js_repl unbounded_connection_retries`
    .split(/\s+/)
    .map((name) => `features.${name}=false`);

const SETTINGS = [
  'web_search="disabled"',
  'approval_policy="never"',
  'history.persistence="none"',
  "agents.enabled=false",
  "tools.experimental_request_user_input.enabled=false",
  "skills.include_instructions=false",
  "project_doc_max_bytes=0",
  "notify=[]",
];

/** A model's entry in the catalogue brings tools that no setting takes away. */
const WITHOUT_TOOLS = {
  tool_mode: null,
  apply_patch_tool_type: null,
  experimental_supported_tools: [],
  supports_search_tool: false,
  multi_agent_version: null,
};

/** The user's own settings stay in force, since they name the provider and the model. */
export async function write({ brief, systemPrompt, model, folder, run }: ClientWriteRequest): Promise<string> {
  const fileSetting = (key: string, content: string): string => {
    writeFileSync(join(folder, key), content);
    return `${key}=${JSON.stringify(join(folder, key))}`;
  };
  const settings = [
    ...FEATURES_OFF,
    ...SETTINGS,
    await disableServers(run),
    fileSetting("model_catalog_json", await readCatalogueWithoutTools(run)),
    fileSetting("model_instructions_file", systemPrompt),
  ];
  const args = ["exec", "--json", "--ephemeral", "--skip-git-repo-check", "-s", "read-only", ...asFlags(settings)];
  return replyIn(await run([...args, ...(model ? [`--model=${model}`] : []), "-"], { input: brief }));
}

async function readCatalogueWithoutTools(run: ClientWriteRequest["run"]): Promise<string> {
  const ended = await run(["debug", "models", "--bundled"]);
  const models = asObjects(parseObject(ended.stdout)?.models);
  if (models.length === 0) throw cannotRemoveTools("models", ended);
  return JSON.stringify({ models: models.map((model) => ({ ...model, ...WITHOUT_TOOLS })) });
}

/** Tables are merged with the user's, so each MCP server has to be switched off by name. */
async function disableServers(run: ClientWriteRequest["run"]): Promise<string> {
  const ended = await run(["mcp", "list", "--json", ...asFlags(FEATURES_OFF)]);
  const servers = parseObject(`{"servers": ${ended.stdout}}`)?.servers;
  if (ended.exitCode !== 0 || !Array.isArray(servers)) throw cannotRemoveTools("MCP servers", ended);
  return `mcp_servers={${asObjects(servers).map(({ name }) => `${JSON.stringify(name)}={enabled=false}`)}}`;
}

function cannotRemoveTools(what: string, ended: ProgramResult): Error {
  const said = `it did not list its ${what}, so their tools cannot be taken away: ${describeEnd(ended)}`;
  return failed("codex", said, "Update Codex, or choose another writer with --llm. Nothing was sent.");
}

function replyIn(ended: ProgramResult): string {
  const events = ended.stdout.split("\n").map((line) => parseObject(line) ?? {});
  const failure = asString(asObject(events.findLast(({ type }) => type === "turn.failed")?.error).message);
  if (failure !== null || ended.exitCode !== 0) throw clientFailed("codex", failure ?? describeEnd(ended));
  const message = events.map(({ item }) => asObject(item)).findLast(({ type }) => type === "agent_message");
  return asString(message?.text) ?? "";
}
