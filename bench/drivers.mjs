// The CPU that one run of each real client takes, with two commands, against a scripted model.
// usage: node bench/drivers.mjs [RUNS]    (needs Linux, a build, and the clients that `npm test` installs)
import { spawnSync } from "node:child_process";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const [entry, outfile, clients] = [
  "drivers/measure.ts",
  "../node_modules/.cache/bench-drivers.mjs",
  "../test/clients/node_modules/.bin",
].map((path) => fileURLToPath(new URL(path, import.meta.url)));
buildSync({ entryPoints: [entry], outfile, bundle: true, platform: "node", format: "esm", packages: "external" });

const namespace = ["--map-root-user", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"];
// The shell stays, as the namespace's first process, to reap the sandboxes.
const shell = ["bash", "-c", 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && "$@"; exit', "bash"];
const env = { PATH: `${clients}:${dirname(process.execPath)}:/usr/bin:/bin` };
const words = [...namespace, ...shell, process.execPath, outfile, process.argv[2] ?? "5"];
process.exitCode = spawnSync("unshare", words, { env, stdio: "inherit" }).status ?? 1;
