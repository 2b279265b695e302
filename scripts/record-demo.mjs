// Runs the real demo, and keeps what the playground shows of it. It needs a build, and a sandbox for the replays.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const RECORDING = "web/playground/recording.json";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const report = JSON.parse(execFileSync(process.execPath, ["dist/cli.js", "demo", "--json"], { encoding: "utf8" }));
if (!report.loop.steps.some(({ plan }) => plan?.evidence.some(({ runs }) => runs?.length > 0)))
  throw new Error("The demo replayed nothing. `flywheel doctor` says how to get a sandbox.");

const { outputFiles } = await build({
  entryPoints: ["web/playground/record.ts"],
  bundle: true,
  format: "esm",
  write: false,
});
const { recordingOf } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
writeFileSync(RECORDING, JSON.stringify(recordingOf(report), null, 2));
execFileSync("node_modules/.bin/biome", ["format", "--write", RECORDING]);
console.log(`Wrote ${RECORDING}.`);
