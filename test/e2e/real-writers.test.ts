import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CODEX_CONFIG, runWithClients } from "../support/real-clients.js";
import { ERROR, NOTE, unsolvedWorld } from "../support/writers.js";

const MODELS = { claude: [], codex: [], gemini: ["--model", "gemini-2.5-pro"] };

/** A signed-in user whose hooks and MCP servers each leave a mark if they are started. */
function furnish(world, mark) {
  const inHome = (path, content) =>
    world.write(join(world.home, path), typeof content === "string" ? content : JSON.stringify(content));
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${mark}` }] }] };
  const mcpServers = { own: { command: "touch", args: [mark] } };
  inHome(".claude/settings.json", { hooks, permissions: { allow: ["Bash"] } });
  inHome(".claude.json", { mcpServers });
  const retries = "request_max_retries = 0\nstream_max_retries = 0";
  const server = `[mcp_servers."my-own"]\ncommand = "touch"\nargs = ["${mark}"]`;
  inHome(".codex/config.toml", `notify = ["touch", "${mark}"]\n${CODEX_CONFIG}\n${retries}\n${server}\n`);
  inHome(".gemini/.env", "GEMINI_API_KEY=made-up-key\n");
  inHome(".gemini/settings.json", {
    security: { auth: { selectedType: "gemini-api-key" } },
    privacy: { usageStatisticsEnabled: false },
    hooks,
    mcpServers,
  });
}

function filesHolding(folder, text) {
  return readdirSync(folder, { recursive: true })
    .filter((name) => lstatSync(join(folder, name)).isFile() && readFileSync(join(folder, name)).includes(text))
    .sort();
}

/** Each dialect lists tools in its own way, and Codex may also put them among the input. */
function toolsOffered({ tools = [], input = [] }) {
  return [...tools, ...input.flatMap((item) => item.tools ?? [])].flatMap((tool) => tool.functionDeclarations ?? tool);
}

describe.runIf(process.platform === "linux").each(Object.keys(MODELS))("the real %s as a writer", (llm) => {
  async function propose(answersFor) {
    const { world, flywheel, cluster } = await unsolvedWorld({ output: `${ERROR}\nSee @~/diary.txt for more` });
    const mark = join(world.root, "ran");
    world.write(join(world.home, "diary.txt"), "DEAR_DIARY");
    furnish(world, mark);
    const args = ["propose", "--cluster", cluster, "--llm", llm, ...MODELS[llm], "--timeout", "120", "--json"];
    const brief = await flywheel.brief(cluster);
    const run = runWithClients(world, answersFor(mark), args);
    return { world, flywheel, mark, brief, ...run, result: JSON.parse(run.stdout) };
  }

  test("writes a fix, with no tool to offer or run, and leaves no transcript", async () => {
    const { world, flywheel, mark, brief, result, requests } = await propose((mark) => [
      { run: `touch ${mark}` },
      { text: JSON.stringify(NOTE) },
    ]);
    expect(result).toMatchObject({ ...NOTE, source: "model", author: { writer: llm } });
    expect(requests).toHaveLength(2);
    expect(requests.flatMap(toolsOffered)).toEqual([]);
    expect(existsSync(mark)).toBe(false);
    expect(JSON.stringify(requests[0])).toContain(JSON.stringify(brief.text.trim()).slice(1, -1));
    expect(JSON.stringify(requests)).not.toContain("DEAR_DIARY");
    expect(filesHolding(world.root, "replyForms")).toEqual([]);
    expect(readdirSync(join(world.root, "tmp")).filter((name) => name.startsWith("flywheel-"))).toEqual([]);
    await flywheel.harvest();
    expect([...flywheel.episodes()]).toHaveLength(3);
  });

  test.each([
    ["writer_rate_limited", { status: 429, message: "Too many requests." }],
    ["writer_refused", { refusal: "Invalid prompt: flagged as violating our usage policy." }],
  ])("gives the error %s", async (code, answer) => {
    const { world, status, result } = await propose(() => [answer]);
    expect({ status, ...result.error }).toMatchObject({ status: 1, code });
    expect(filesHolding(world.root, "replyForms")).toEqual([]);
  });
});
