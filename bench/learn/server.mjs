import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";

/** The address is part of every run's id, so a benchmark can be resumed only on the same port. */
const PORT = 18472;
const SAMPLING = "--temp 0.2 --top-p 0.9 --n-predict 32";
/** From 32 tokens up llama.cpp would hand a batch to BLAS, which is slower here than its own kernels. */
const BATCHING = "--ubatch-size 31 --cache-ram 0";

/** Serves the model on loopback while `work` runs. */
export async function withServer({ folder, model, threads, slots }, work) {
  const flags = `--host 127.0.0.1 --port ${PORT} -t ${threads} -np ${slots} -c ${slots * 1024} ${SAMPLING} ${BATCHING}`;
  const server = spawn(join(folder, "llama/bin/llama-server"), ["-m", `${model}.gguf`, ...flags.split(" ")], {
    cwd: folder,
    env: { LD_PRELOAD: "./kernels/bin/libggml-cpu.so" },
    stdio: ["ignore", "ignore", "pipe"],
  });
  const ended = once(server, "close");
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
  process.once("exit", () => server.kill());
  try {
    await untilListening(server.stderr);
    return await work(`http://127.0.0.1:${PORT}/v1`);
  } finally {
    server.kill();
    await ended;
  }
}

async function untilListening(log) {
  const lines = [];
  for await (const line of createInterface({ input: log })) {
    lines.push(line);
    if (line.includes("is listening on")) break;
  }
  if (!lines.at(-1)?.includes("is listening on"))
    throw new Error(`llama-server did not start:\n${lines.slice(-10).join("\n")}`);
  log.resume();
}
