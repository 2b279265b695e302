import { isSourceFile } from "./source-files.js";

/** Which files usually hold secrets, by name. The sandbox hides them, and the gate closes them to every fix. */

const anyOf = (...kinds: RegExp[]): RegExp => new RegExp(`^(?:${kinds.map(({ source }) => source).join("|")})$`, "i");
const DATA = "(?:json|ya?ml|toml|ini|cfg|conf|xml|properties|txt|csv|plist|enc)";

const SECRET_NAME = anyOf(
  // Variables
  /\.env(?:[._-].+)?|.+\.env(?:\.[\w-]+)?|\.envrc(?:\..+)?|\.flaskenv|\.dev\.vars(?:\..+)?|local\.settings\.json/,
  /env\.(?:local|dev|development|staging|prod|production)/,
  // Private keys and their stores
  /id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]+)?|.+\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|ovpn)/,
  /(?:key|keystore|signing)\.properties/,
  // The log-ins of tools
  /[._]netrc|\.npmrc|\.yarnrc\.yml|\.pypirc|\.git-credentials|\.pgpass|\.my(?:login)?\.cnf|\.htpasswd|\.s3cfg|\.boto/,
  /\.dockercfg|\.dockerconfigjson|\.terraformrc|\.sentryclirc|\.?vault[_-]?pass(?:word)?(?:\.txt)?|auth\.json/,
  /kubeconfig(?:\.ya?ml)?|.+\.kubeconfig|\.(?:[\w-]+[_-])?token|.+\.(?:secrets?|token)/,
  // Infrastructure's variables and state
  /.+\.(?:tfvars|tfstate)(?:\.[\w.]+)?/,
  // A cloud's accounts
  /.*(?:service[_-]?account|firebase-adminsdk|client_secret).*\.json|(?:.+[._-])?(?:sa|gcp|gcloud)[_-]key\.json/,
  // Data that is named for what it holds
  /\.?(?:credentials|secrets?)|\.(?:credentials|secrets?)\..+/,
  new RegExp(
    `(?:.+[._-])?(?:credentials?|creds|secrets?|passwords?|(?:api|access|private)[_-]?keys?)(?:\\.[\\w.-]+)?\\.${DATA}`,
  ),
  /(?:(?:access|auth|api|refresh)[_-])?token\.(?:json|txt)/,
);
/** It shows the form of a secret file, and has no values. */
const SAMPLE = /(?:^|[._-])(?:example|sample|template|tmpl|dist|schema)(?:\.|$)|\.d\.ts$/i;

const LOGIN_FOLDER =
  /(?:^|\/)(?:\.(?:ssh|aws|gnupg|kube|azure|gcloud|secrets?|credentials)|\.docker\/config\.json)(?:\/|$)/i;
/** As often a module of the project as a place for its secrets. */
const NAMED_FOLDER = /(?:^|\/)(?:secrets?|credentials)\//i;
const PART_OF_MODULE =
  /\.(?:vue|svelte|astro|s?css|html|erb|proto|graphql|map|snap|py[cix]|tf|exs?|erl|scala|kts|groovy|clj[cs]?|dart|hs|ml|mm?|zig|fs|r|jl|class|o)$|^(?:package\.json|tsconfig.*\.json|go\.mod|cargo\.toml|pyproject\.toml|makefile|cmakelists\.txt|pom\.xml|build\.gradle|py\.typed)$/i;
const BACKUP = /(?:~|\.(?:bak|backup|old|orig|save))+$/i;

/** `path` is relative to the project, since a project may itself lie in a folder of any name. */
export function holdsSecrets(path: string): boolean {
  if (LOGIN_FOLDER.test(path)) return true;
  const name = path.slice(path.lastIndexOf("/") + 1).replace(BACKUP, "");
  const isCode = !name.startsWith(".") && (isSourceFile(name) || PART_OF_MODULE.test(name));
  if (isCode || SAMPLE.test(name)) return false;
  return SECRET_NAME.test(name) || NAMED_FOLDER.test(path) || /(?:^|\/)\.envs?\/[^/]+(?<!pyvenv\.cfg)$/i.test(path);
}
