import { holdsSecrets } from "../../core/model/secret-files.js";
import { redact } from "../../core/redact/redact.js";

/** A key in one of these is a package's own test data or list of certificates. */
const IN_A_PACKAGE = /(?:^|\/)(?:node_modules|site-packages)\//;

/** Whether it is a repository's or a submodule's `config`, in which a remote's address may hold a token. */
export function isGitSettings(path: string): boolean {
  return /(?:^|\/)\.git\/(?:modules\/.+\/)?config$/.test(path);
}

/** A repository's settings with credentials redacted. A branch may be named with a random word, which stays. */
export function withoutLogIns(gitSettings: string): string {
  return gitSettings.replace(/^(?!\s*(?:\[branch |merge =|fetch =)).+/gm, (line) => redact(line));
}

/** For what is about to leave the machine: whether credentials are kept at this path within a workspace. */
export function isCredentialsFile(path: string): boolean {
  return isGitSettings(path) || (holdsSecrets(path) && !IN_A_PACKAGE.test(path));
}
