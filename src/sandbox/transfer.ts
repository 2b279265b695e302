import { holdsSecrets } from "../model/secret-files.js";

/** A key in one of these is a package's own test data or list of certificates. */
const IN_A_PACKAGE = /(?:^|\/)(?:node_modules|site-packages)\//;

/** A remote's address may hold a token. */
export function isGitSettings(path: string): boolean {
  return /(?:^|\/)\.git\/(?:modules\/.+\/)?config$/.test(path);
}

/** For what is about to leave the machine: whether credentials are kept at this path within a workspace. */
export function isCredentialsFile(path: string): boolean {
  return isGitSettings(path) || (holdsSecrets(path) && !IN_A_PACKAGE.test(path));
}
