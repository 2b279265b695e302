import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";

const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** The exports of these TypeScript files. They are bundled under dist/, from where the packages and the page are found. */
export async function importSource(...files) {
  mkdirSync(join(ROOT, "dist"), { recursive: true });
  const folder = mkdtempSync(join(ROOT, "dist/bench-"));
  const outfile = join(folder, "source.mjs");
  const stdin = { contents: files.map((file) => `export * from "./${file}";`).join("\n"), resolveDir: ROOT };
  await build({ stdin, outfile, bundle: true, platform: "node", format: "esm", packages: "external" });
  return import(pathToFileURL(outfile)).finally(() => rmSync(folder, { recursive: true }));
}
