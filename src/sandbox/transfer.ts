import { basename } from "node:path";
import { isSecretName } from "../model/paths.js";

/** A key in one of these is a package's own test data or list of certificates. */
const IN_A_PACKAGE = /(?:^|\/)(?:node_modules|site-packages)\//;
/** A remote's address may hold a token. */
const GIT_SETTINGS = /(?:^|\/)\.git\/(?:modules\/.+\/)?config$/;

/** For what is about to leave the machine: whether credentials are kept at such a path. */
export function isCredentialsFile(path: string): boolean {
  return GIT_SETTINGS.test(path) || (isSecretName(basename(path)) && !IN_A_PACKAGE.test(path));
}
