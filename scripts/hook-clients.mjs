// An esbuild plugin that derives the hook program's list of clients from the registry, with only their hook protocols.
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
