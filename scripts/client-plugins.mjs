// esbuild plugins that keep the parts of the clients' descriptions out of the bundles that never use them.
import { existsSync } from "node:fs";
import { build } from "esbuild";

async function hookedClientNames() {
  const { outputFiles } = await build({
    entryPoints: ["src/clients/registry.ts"],
    write: false,
    bundle: true,
    platform: "node",
    format: "esm",
    mainFields: ["module", "main"],
  });
  const { HOOKED_CLIENTS } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
  return HOOKED_CLIENTS.map(({ name }) => name);
}

/** Derives the hook program's list of clients from the registry, with only their names and hook protocols. */
export const onlyHookProtocols = {
  name: "only-hook-protocols",
  setup(bundler) {
    bundler.onLoad({ filter: /[\\/]hook-clients\.ts$/ }, async () => {
      const names = await hookedClientNames();
      const missing = names.find((name) => !existsSync(`src/clients/${name}/hooks.ts`));
      if (missing)
        throw new Error(`${missing} has hooks, so src/clients/${missing}/hooks.ts must export them as HOOKS.`);
      const imports = names.map((name, index) => `import { HOOKS as hooks${index} } from "./${name}/hooks.ts";`);
      const clients = names.map((name, index) => `{ name: "${name}", hooks: hooks${index} }`);
      return { contents: `${imports.join("")} export const HOOK_CLIENTS = [${clients}];`, resolveDir: "src/clients" };
    });
  },
};

/** Leaves out what each client's `index.ts` imports from these files, so those parts are undefined in the bundle. */
export const withoutClientFiles = (...names) => ({
  name: "without-client-files",
  setup(bundler) {
    const imports = new RegExp(`^\\./(?:${names.join("|")})\\.js$`);
    bundler.onResolve({ filter: imports }, ({ importer }) =>
      /[\\/]clients[\\/][^\\/]+[\\/]index\.ts$/.test(importer) ? { path: "part", namespace: "left-out" } : null,
    );
    // As CommonJS, it may lack names.
    bundler.onLoad({ filter: /^/, namespace: "left-out" }, () => ({ contents: "module.exports = {};" }));
  },
});
