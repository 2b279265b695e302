// Larger inputs, made from a folder of Claude Code transcripts.
import { randomUUID } from "node:crypto";
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { listFilesUnder } from "../census/files.mjs";

const SESSION = "00000000-0000-4000-8000-000000000000";
const ID_START = /\b(?:toolu_|msg_)|"agentId":"/g;
const UUID_START = /\b[\da-f]{4}(?=[\da-f]{4}-[\da-f]{4}-[\da-f]{4}-)/g;

export function transcriptsIn(folder) {
  return listFilesUnder(folder, /\.jsonl$/);
}

/** A transcript's bytes, as text, with ids that no other copy has. */
function copyOf(path, copy) {
  return readFileSync(path, "latin1")
    .replace(ID_START, (start) => `${start}${copy}x`)
    .replace(UUID_START, (digits) => (Number.parseInt(digits, 16) ^ copy).toString(16).padStart(4, "0"));
}

export function writeCopies(folder, copies, destination) {
  for (let copy = 0; copy < copies; copy++) {
    for (const path of transcriptsIn(folder)) {
      const target = join(destination, String(copy), relative(folder, path));
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(target, copyOf(path, copy), "latin1");
    }
  }
}

/** One session of at least so many bytes: the folder's transcripts end to end, over and over. */
export function writeOneSession(folder, bytes, target) {
  const paths = transcriptsIn(folder);
  mkdirSync(dirname(target), { recursive: true });
  for (let written = 0, index = 0; written < bytes; index++) {
    const copy = copyOf(paths[index % paths.length], Math.floor(index / paths.length));
    const text = `${copy.replace(/"sessionId":"[^"]*"/g, `"sessionId":"${SESSION}"`).replace(/\n$/, "")}\n`;
    appendFileSync(target, text, "latin1");
    written += text.length;
  }
}

/** A prompt, a command, and its failure. */
export function appendTurn(path) {
  const call = `toolu_${randomUUID()}`;
  const failure = "Exit code 127\nbash: python: command not found";
  const messages = [
    { role: "user", content: "Run the tests." },
    {
      role: "assistant",
      id: `msg_${randomUUID()}`,
      content: [{ type: "tool_use", id: call, name: "Bash", input: { command: "python -m pytest" } }],
    },
    { role: "user", content: [{ type: "tool_result", tool_use_id: call, is_error: true, content: failure }] },
  ];
  for (const message of messages) {
    const record = { type: message.role, sessionId: SESSION, uuid: randomUUID(), timestamp: new Date(), message };
    appendFileSync(path, `${JSON.stringify({ ...record, cwd: "/srv/app" })}\n`);
  }
}
