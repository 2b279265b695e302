// Bundles the hook, which starts before every shell command, and whose time goes mostly into parsing its own code.
import { existsSync } from "node:fs";
import { build } from "esbuild";

/** The large files in src/fix/delivery/hook/, which few events need. Each is a script of its own, loaded by `import()`. */
const PARTS = ["matcher", "labeller"];

/** Takes esbuild's options for a script, and gives one build for each of the hook's files. */
export function buildHook(options) {
  const part = (name) =>
    build({ ...options, entryPoints: [`src/fix/delivery/hook/${name}.ts`], outfile: `dist/hook-${name}.cjs` });
  const main = build({
    ...options,
    entryPoints: ["src/hook/main.ts"],
    outfile: "dist/flywheel-hook.cjs",
    // Not as for Node, so that `#sha256` is the one in JavaScript: loading `node:crypto` takes longer than a few hashes.
    platform: "neutral",
    external: ["node:*"],
    supported: { "dynamic-import": false },
    define: { "import.meta.url": "__filename" },
    plugins: [withoutParts, onlyHookProtocols(options)],
  });
  return [main, ...PARTS.map(part)];
}

const withoutParts = {
  name: "without-parts",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/\w+\.js$/ }, ({ kind, path }) => {
      const name = PARTS.find((each) => kind === "dynamic-import" && path === `./${each}.js`);
      return name ? { path: `./hook-${name}.cjs`, external: true } : null;
    });
  },
};

/** Derives the hook's list of clients from the registry, with only their names and their `hooks.ts`. */
const onlyHookProtocols = (options) => ({
  name: "only-hook-protocols",
  setup(bundler) {
    bundler.onLoad({ filter: /[\\/]hook-clients\.ts$/ }, async () => {
      const names = await listHookedClients(options);
      const missing = names.find((name) => !existsSync(`src/clients/${name}/hooks.ts`));
      if (missing)
        throw new Error(`${missing} has hooks, so src/clients/${missing}/hooks.ts must export them as HOOKS.`);
      const imports = names.map((name, index) => `import { HOOKS as hooks${index} } from "./${name}/hooks.ts";`);
      const clients = names.map((name, index) => `{ name: "${name}", hooks: hooks${index} }`);
      return { contents: `${imports.join("")} export const HOOK_CLIENTS = [${clients}];`, resolveDir: "src/clients" };
    });
  },
});

async function listHookedClients(options) {
  const entryPoints = ["src/clients/registry.ts"];
  const { outputFiles } = await build({ ...options, entryPoints, format: "esm", write: false });
  const { HOOKED_CLIENTS } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
  return HOOKED_CLIENTS.map(({ name }) => name);
}
