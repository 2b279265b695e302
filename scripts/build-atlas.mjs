// Bundles the atlas's page into dist/web/atlas.{js,css}. Run by itself, it builds only that.
import { resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

/** No module of the product does anything as it loads, so what the page does not call can go, with its imports. */
const onlyWhatIsCalled = {
  name: "only-what-is-called",
  setup(bundler) {
    bundler.onResolve({ filter: /^\..*\.js$/ }, ({ path, resolveDir }) => {
      const source = resolve(resolveDir, path.replace(/js$/, "ts"));
      return source.startsWith(resolve("src") + sep) ? { path: source, sideEffects: false } : null;
    });
  },
};

/** Resolves to esbuild's result, whose `metafile` names the packages to credit. */
export function buildAtlas() {
  return build({
    entryPoints: { atlas: "web/atlas/main.tsx" },
    outdir: "dist/web",
    bundle: true,
    minify: true,
    format: "iife",
    target: ["chrome123", "firefox120", "safari17.5"],
    // Each file is passed on by itself, so it carries these credits.
    banner: {
      js: "/*! Flywheel, Preact (c) Jason Miller, uPlot (c) Leon Sorokin, pathe (c) Pooya Parsa. MIT licence. */",
    },
    plugins: [onlyWhatIsCalled],
    metafile: true,
    logLevel: "warning",
  });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await buildAtlas();
