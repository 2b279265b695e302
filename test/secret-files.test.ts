import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { whyProtected } from "../src/gate/paths.js";
import { secretPaths } from "../src/sandbox/secrets.js";
import { createWorld } from "./support/world.js";

const SECRET = `.env a/b/c/d/e/f/g/.env vendor/app/.env.production prod.env deploy/staging.env.local .env-prod .dev.vars
  terraform.tfvars infra/prod.auto.tfvars.json terraform.tfstate.backup service-account.json serviceAccountKey.json
  client_secret_1.json gcp-credentials.json config/secrets.prod.yml config/master.key release.jks id_ed25519_work .pgpass
  kubeconfig .kube/config .docker/config.json .aws/credentials .ssh/rc.sh secrets/db_password .vault-token`.split(
  /\s+/,
);
const PLAIN = `src/credentials.js src/secrets.py src/secrets/index.ts packages/credentials/package.json src/env.ts
  .env.example .env.local.example example.env terraform.tfvars.example id_rsa.pub .docker/Dockerfile tokens.json
  src/service-account.ts tsconfig.json docs/credentials.md main.tf`.split(/\s+/);

function hiddenIn(world) {
  return secretPaths([world.project], [], { hidden: [] })
    .filter((path) => path.startsWith(world.project))
    .map((path) => relative(world.project, path))
    .sort();
}

test("the sandbox hides, and the gate closes, secret files of every kind at any depth, and no source file", () => {
  const world = createWorld();
  for (const path of [...SECRET, ...PLAIN]) world.write(path, "x\n");
  expect(hiddenIn(world)).toEqual(SECRET.toSorted());
  expect([...SECRET, ...PLAIN].filter((path) => whyProtected(path.toLowerCase()) !== null)).toEqual(SECRET);
});

test("a private key is hidden under any name, and a certificate or a virtual environment is not", () => {
  const world = createWorld();
  const key = "-----BEGIN PRIVATE KEY-----\nmade-up\n";
  world.write("shop-1a2b3c.json", JSON.stringify({ type: "service_account", private_key: key }));
  world.write("ops/deploy", key);
  world.write("ca.pem", "-----BEGIN CERTIFICATE-----\n");
  world.write("both.pem", `-----BEGIN CERTIFICATE-----\n${key}`);
  for (const path of ["pyvenv.cfg", "bin/python", "lib/site-packages/pkg/test.key"])
    world.write(join(".env", path), "");
  expect(hiddenIn(world)).toEqual(["both.pem", "ops/deploy", "shop-1a2b3c.json"]);
});
