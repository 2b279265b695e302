import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { PROTECTED_PATHS } from "../../../../src/clients/registry.js";
import { whyProtected } from "../../../../src/fix/gate/paths.js";
import { findSecretPaths } from "../../../../src/platform/sandbox/secrets.js";
import { readSafeSettings } from "../../../../src/platform/sandbox/tool-settings.js";
import { createWorld } from "../../../support/world.js";

const SECRET = `.env a/b/c/d/e/f/g/.env vendor/app/.env.production prod.env deploy/staging.env.local .env-prod .dev.vars
  terraform.tfvars infra/prod.auto.tfvars.json terraform.tfstate.backup service-account.json serviceAccountKey.json
  client_secret_1.json gcp-credentials.json config/secrets.prod.yml config/master.key release.jks id_ed25519_work .pgpass
  kubeconfig .kube/config .docker/config.json .aws/credentials .ssh/rc.sh secrets/db_password .vault-token
  .env~ id_rsa.bak`.split(/\s+/);
const PLAIN = `src/credentials.js src/secrets.py src/secrets/index.ts packages/credentials/package.json src/env.ts
  .env.example .env.local.example example.env terraform.tfvars.example id_rsa.pub .docker/Dockerfile tokens.json
  src/service-account.ts tsconfig.json docs/credentials.md main.tf src/credentials/Makefile`.split(/\s+/);

function hiddenIn(world) {
  return findSecretPaths([world.project], [], { hidden: [] })
    .filter((path) => path.startsWith(world.project))
    .map((path) => relative(world.project, path))
    .sort();
}

test("the sandbox hides, and the gate closes, secret files of every kind at any depth, and no source file", () => {
  const world = createWorld();
  for (const path of [...SECRET, ...PLAIN]) world.write(path, "x\n");
  expect(hiddenIn(world)).toEqual(SECRET.toSorted());
  expect([...SECRET, ...PLAIN].filter((path) => whyProtected(path.toLowerCase(), PROTECTED_PATHS) !== null)).toEqual(
    SECRET,
  );
});

test("a private key is hidden under any name, and a certificate or a virtual environment is not", () => {
  const world = createWorld();
  const key = "-----BEGIN PRIVATE KEY-----\nmade-up\n";
  world.write("shop-1a2b3c.json", JSON.stringify({ type: "service_account", private_key: key }));
  world.write("ops/deploy", key);
  world.write("ca.pem", "-----BEGIN CERTIFICATE-----\n");
  world.write("both.pem", `-----BEGIN CERTIFICATE-----\n${key}`);
  for (const path of ["pyvenv.cfg", "bin/python", "lib/site-packages/pkg/test.key", ".gitignore"])
    world.write(join(".env", path), "");
  symlinkSync("lib", join(world.project, ".env/lib64"));
  expect(hiddenIn(world)).toEqual(["both.pem", "ops/deploy", "shop-1a2b3c.json"]);
});

test("the secrets of a linked tool's own checkout are hidden at any depth", () => {
  const world = createWorld();
  world.write("../tool/package.json", "{}");
  const secret = world.write("../tool/config/prod.env", "x\n");
  expect(findSecretPaths([], [join(world.root, "tool")], { hidden: [] })).toContain(secret);
});

test.each([
  [
    ".gitconfig",
    `# decoy\n[user] # decoy\n name = Ada ; it's decoy\n[sendemail]\n smtpPass = decoy\n[http]\n proxy = a:decoy@b\n[commit]
 gpgsign = true\n[url "https://decoy@b/"]\n insteadOf = b:\n[filter "lfs"]\n required = true
[alias]\n st = status -s\n up = "!f() { \\\n  x=decoy; }"\n[pull]\n rebase = true\n`,
    "[user]\n name = Ada\n[alias]\n st = status -s\n[pull]\n rebase = true",
  ],
  [
    ".npmrc",
    "; decoy\r\notp=decoy\r\n=decoy\r\n@a:registry=https://b/decoy/\r\nnode-linker=hoisted\r\nfund=false\r\n",
    "node-linker=hoisted\nfund=false",
  ],
  [
    ".yarnrc.yml",
    "npmAuthIdent: >-\n  a:decoy\nplugins:\n  - path: a.cjs\nnpmScopes:\n  a:\n    b: decoy\n",
    "plugins:\n  - path: a.cjs",
  ],
  [".pip/pip.conf", "[global]\nextra-index-url =\n  https://b/decoy/\nuser = no\n", "[global]\nuser = no"],
  [
    ".cargo/config.toml",
    '[build]\nrustflags = [\n  "-g",\n]\n[registries.a]\n  token = "decoy"\n',
    '[build]\nrustflags = [\n  "-g",\n]',
  ],
  [".cargo/config.toml", '[env]\nSHOP = "decoy"\n', null],
  [".config/go/env", "GOPROXY=a:decoy@b\nGOFLAGS=-mod=mod\n", "GOFLAGS=-mod=mod"],
])("a proof sees of %s only the settings that are known to hold no secret", (name, text, shown) => {
  expect(readSafeSettings("make", createWorld().write(name, text))).toBe(shown);
});

test("a command that names a setting which is left out is shown none", () => {
  const path = createWorld().write(".gitconfig", "[alias]\n up = !make\n[pager]\n diff = delta\n");
  const shown = ["git up", "git config pager.diff", "git diff"].map((command) => readSafeSettings(command, path));
  expect(shown).toEqual([null, null, ""]);
});

test("git's settings are hidden where they hold a log-in, in a submodule too", () => {
  const world = createWorld();
  const remote = (logIn) => `[remote "origin"]\n\turl = https://${logIn}git.example/shop.git\n`;
  const secrets = [".git/config", ".git/modules/libs/cart/config"].map((path) =>
    world.write(path, remote("dev:Wq8mZt3Lx6Vb@")),
  );
  world.write(".git/modules/theme/config", remote(""));
  expect(findSecretPaths([world.project], [], { hidden: [] }).filter((path) => path.includes(".git"))).toEqual(secrets);
});
