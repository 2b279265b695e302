// Bundles the playground into one file, dist/web/playground.html. Run by itself, it builds only that.

import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const WITHOUT_NODE = "./web/playground/without-node.ts";

/** A client's folder also has code for the user's machine, which the page never calls. As CommonJS, it may lack names. */
const withoutNode = {
  name: "without-node",
  setup(bundler) {
    bundler.onResolve({ filter: /^node:/ }, ({ path }) =>
      path === "node:path" ? null : { path: "node", namespace: "without-node" },
    );
    bundler.onLoad({ filter: /^/, namespace: "without-node" }, () => ({
      contents: `module.exports = require("${WITHOUT_NODE}");`,
      resolveDir: ".",
    }));
  },
};

const sourceOf = (inline) => `'sha256-${createHash("sha256").update(inline).digest("base64")}'`;

/** Resolves to esbuild's result, whose `metafile` names the packages to credit. */
export async function buildPlayground() {
  const result = await build({
    entryPoints: ["web/playground/main.tsx"],
    outdir: "dist/web",
    write: false,
    bundle: true,
    minify: true,
    format: "iife",
    target: ["chrome123", "firefox120", "safari17.5"],
    alias: { "node:path": "pathe" },
    inject: [WITHOUT_NODE],
    loader: { ".jsonl": "text" },
    plugins: [withoutNode],
    metafile: true,
    logLevel: "warning",
    logOverride: { "empty-import-meta": "silent" },
  });
  const [code, style] = [".js", ".css"].map((end) => result.outputFiles.find(({ path }) => path.endsWith(end)).text);
  // To an HTML parser, `<!--` in a script may hide the script's end. The code has it only in strings and patterns.
  const script = code.replaceAll("<!--", "\\x3C!--");
  const parts = { script, style, scriptHash: sourceOf(script), styleHash: sourceOf(style), credits: creditsOf(result) };
  const html = readFileSync("web/playground/page.template", "utf8").replace(/\{\{(\w+)\}\}/g, (_, name) => parts[name]);
  mkdirSync("dist/web", { recursive: true });
  writeFileSync("dist/web/playground.html", html);
  return result;
}

/** The file is passed on by itself, so it names what is in it. */
function creditsOf({ metafile }) {
  const used = Object.values(metafile.outputs).flatMap(({ inputs }) =>
    Object.keys(inputs).filter((path) => inputs[path].bytesInOutput > 0),
  );
  const folders = new Set(used.flatMap((path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const credits = [...folders].sort().map((folder) => {
    const { name, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
    return `${name} (${license})`;
  });
  return credits.join(", ");
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await buildPlayground();
