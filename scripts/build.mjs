// Bundles the CLI, the library, the hook and the skimmer into dist/, with type declarations and the bundled packages' licences.
import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import asc from "assemblyscript/asc";
import { build } from "esbuild";
import { buildAtlas } from "./build-atlas.mjs";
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

/** For `runBundle` in src/platform/system/bundle.ts: one function, and V8's code for all of it. */
async function buildCompiled(entry, outfile, options = {}) {
  const result = await build({
    ...shared,
    entryPoints: [entry],
    outfile,
    format: "cjs",
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "__url" },
    banner: { js: '(function (require, __url, __filename) { "use strict";' },
    footer: { js: "})" },
    ...options,
  });
  setFlagsFromString("--no-lazy");
  const script = new Script(readFileSync(outfile, "utf8"), { filename: outfile });
  setFlagsFromString("--lazy");
  writeFileSync(`${outfile}.compiled`, script.createCachedData());
  return result;
}

const results = await Promise.all([
  build({
    ...shared,
    entryPoints: ["src/index.ts"],
    outdir: "dist",
    format: "esm",
    splitting: true,
    // What the bundled CommonJS packages expect to find.
    banner: {
      js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url), __filename = import.meta.url;',
    },
  }),
  // CommonJS starts sooner. The hook starts before every shell command, and harvest waits for its worker.
  build({
    ...shared,
    entryPoints: ["src/hook/start.ts"],
    outfile: "dist/flywheel-hook.cjs",
    format: "cjs",
  }),
  build({
    ...shared,
    entryPoints: ["src/diagnose/harvest/start-worker.ts"],
    outfile: "dist/harvest-worker.cjs",
    format: "cjs",
    define: { "import.meta.url": "__url" },
    banner: { js: '"use strict"; const __url = require("node:url").pathToFileURL(__filename);' },
  }),
  // Each of these packages is large, and only one command needs it.
  build({
    ...shared,
    entryPoints: { "ai-sdk": "src/fix/writers/ai-sdk.ts", http: "src/cli/serve/http.ts", mcp: "src/cli/serve/mcp.ts" },
    outdir: "dist",
    outExtension: { ".js": ".cjs" },
    format: "cjs",
    minify: true,
  }),
  build({
    ...shared,
    entryPoints: ["src/hook/labeller.ts"],
    outfile: "dist/hook-labeller.cjs",
    format: "cjs",
    minify: true,
  }),
  buildAtlas(),
  buildPlayground(),
  build({ ...shared, entryPoints: ["src/cli/start.ts"], outfile: "dist/cli.js", format: "esm" }),
  buildCompiled("src/cli/main.ts", "dist/cli.bundle"),
  // Not as for Node, so that `#sha256` is the one in JavaScript: loading `node:crypto` takes longer than a few hashes.
  buildCompiled("src/hook/main.ts", "dist/hook.bundle", { platform: "neutral", external: ["node:*"], minify: true }),
  buildCompiled("src/diagnose/harvest/worker.ts", "dist/harvest-worker.bundle"),
]);
const skimmer = await asc.main(
  "wasm/skim.ts -o dist/skim.wasm -O3 --enable simd --runtime stub --initialMemory 8 --noAssert".split(" "),
  { stderr: process.stderr },
);
if (skimmer.error) throw skimmer.error;
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc"], { stdio: ["ignore", 2, 2] });

const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(inputs.flatMap((path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
const notices = [...packages].sort().map((folder) => {
  const { name, version, license, author } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  return `${name} ${version}\n\n${file ? readFileSync(join(folder, file), "utf8") : `${license}, by ${author?.name ?? author}\n`}`;
});
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", notices.join(`\n${"-".repeat(80)}\n`));
chmodSync("dist/cli.js", 0o755);
