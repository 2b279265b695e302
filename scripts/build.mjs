// Bundles the CLI, the library, the hook and the skimmer into dist/, with type declarations and the bundled packages' licences.
import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import asc from "assemblyscript/asc";
import { build } from "esbuild";
import { buildAtlas } from "./build-atlas.mjs";
import { buildHook } from "./build-hook.mjs";
import { buildPlayground } from "./build-playground.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
rmSync("dist", { recursive: true, force: true });

const shared = {
  bundle: true,
  platform: "node",
  target: "node20",
  mainFields: ["module", "main"],
  external: ["bullmq", "ioredis", "@daytona/sdk"],
  metafile: true,
  logLevel: "warning",
};

/** A script that loads without the module loader, which starts sooner. */
const script = { ...shared, format: "cjs", minify: true };

const results = await Promise.all([
  // The library and the CLI share their chunks. What is imported lazily gets a chunk of its own.
  build({
    ...shared,
    entryPoints: { index: "src/index.ts", cli: "src/cli/start.ts" },
    outdir: "dist",
    format: "esm",
    splitting: true,
    // What the bundled CommonJS packages expect to find.
    banner: {
      js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url), __filename = import.meta.url;',
    },
  }),
  ...buildHook(script),
  build({
    ...script,
    entryPoints: ["src/diagnose/harvest/worker.ts"],
    outfile: "dist/harvest-worker.cjs",
    define: { "import.meta.url": "__url" },
    banner: { js: '"use strict"; const __url = require("node:url").pathToFileURL(__filename);' },
  }),
  buildAtlas(),
  buildPlayground(),
]);
const skimmer = await asc.main(
  "wasm/skim.ts -o dist/skim.wasm -O3 --enable simd --runtime stub --initialMemory 8 --noAssert".split(" "),
  { stderr: process.stderr },
);
if (skimmer.error) throw skimmer.error;
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "--noCheck"], { stdio: ["ignore", 2, 2] });

const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(inputs.flatMap((path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
const notices = [...packages].sort().map((folder) => {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  return `${name} ${version}\n\n${file ? readFileSync(join(folder, file), "utf8") : `${license}, by ${author?.name ?? author}\n`}`;
});
notices.push(readFileSync("data/prices.LICENSE", "utf8"));
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", notices.join(`\n${"-".repeat(80)}\n`));
chmodSync("dist/cli.js", 0o755);
