import { basename, isAbsolute, matchesGlob } from "pathe";
import { foldersAround, relativeWithin } from "../../core/model/paths.js";
import { holdsSecrets } from "../../core/model/secret-files.js";

/** Which paths no fix may write. Each list is tried on a path's folded form. */

const REPOSITORY = /(?:^|\/)(?:\.git|git~\d|\.hg|\.svn|\.jj|\.gitconfig|\.gitmodules|\.gitattributes)(?:\/|$)/;
const OUR_HOME = /(?:^|\/)\.flywheel(?:\/|$)/;
const CLIENT_FOLDER = /(?:^|\/)\.(?:claude|codex|gemini|copilot|opencode|pi|agents|cursor|windsurf|vscode)(?:\/|$)/;
const CLIENT_SETTINGS =
  /(?:^|\/)(?:\.mcp\.json|\.claude\.json|opencode\.jsonc?|\.aider\.conf\.yml|\.(?:gemini|cursor)ignore)$|(?:^|\/)\.github\/(?:copilot|hooks|agents|skills|instructions)\//;
/** These are Markdown, but their front matter grants tools, and some run commands. */
const CLIENT_DEFINITIONS =
  /(?:^|\/)\.(?:claude|codex|gemini|copilot|opencode|github)\/(?:agents?|commands?|hooks|plugins)\//;
const INSTRUCTIONS =
  /(?:^|\/)(?:(?:claude|agents|gemini)(?:\.local|\.override)?\.md|copilot-instructions\.md|skill\.md|\.cursorrules)$/;
const HOOKS_AND_CI = [
  /(?:^|\/)(?:\.husky|\.githooks|\.?lefthook|\.ci|\.circleci|\.buildkite|\.woodpecker|\.devcontainer)\//,
  /(?:^|\/)\.(?:github|gitea|forgejo)\/(?:workflows|actions)\//,
  /(?:^|\/)(?:\.pre-commit-config|\.?lefthook(?:-local)?|\.gitlab-ci|\.travis|\.drone|(?:azure|bitbucket)-pipelines)\.(?:ya?ml|toml)$/,
  /(?:^|\/)(?:jenkinsfile|codeowners|\.lintstagedrc[.\w]*|pre-(?:commit|push|rebase)|post-(?:commit|checkout|merge)|(?:prepare-)?commit-msg)$/,
];
const SHELL_START_UP = /(?:^|\/)\.(?:(?:ba|z)shrc|(?:bash_|z)?profile|zshenv|zlogin)$/;
const PROSE = /\.(?:md|mdc|markdown|txt)$/;
const TEXT_THAT_TOOLS_READ = /(?:^|\/)(?:cmakelists|(?:requirements|constraints)[^/]*)\.txt$/;

/**
 * One spelling for all that some file system takes for the same path. macOS and Windows ignore case, macOS also the
 * Unicode form and invisible characters, and Windows a name's last dots and spaces and what follows a colon.
 */
export function folded(path: string): string {
  const plain = path.normalize("NFKC").replace(/\p{Default_Ignorable_Code_Point}/gu, "");
  return plain.toUpperCase().toLowerCase().split(/[\\/]/).map(withoutIgnoredEnd).join("/");
}

function withoutIgnoredEnd(name: string): string {
  if (/^(?:\.{1,2}|[a-z]:)$/.test(name)) return name;
  return (name.split(":", 1)[0] as string).replace(/(?<![. ])[. ]+$/, "");
}

/** The folded path below `root`, or all of it if it lies elsewhere. A project may itself live under any name. */
export function foldedBelow(root: string, path: string): string {
  return folded(relativeWithin(root, path) ?? path);
}

/** What a folded path is, if that closes it to every fix. */
export function whyProtected(name: string): string | null {
  if (holdsSecrets(name)) return "it may hold secrets";
  if (REPOSITORY.test(name)) return "it is the repository's own data";
  if (OUR_HOME.test(name)) return "it is Flywheel's own";
  if (CLIENT_DEFINITIONS.test(name)) return "it holds a client's settings or permissions";
  return null;
}

/** Only prose is open to a note or a skill, which keeps it out of every client's settings and of all code. */
export function whyClosedToAdvice(name: string): string | null {
  const isProse = PROSE.test(name) && !TEXT_THAT_TOOLS_READ.test(name);
  return whyProtected(name) ?? (isProse ? null : "advice may go only into a Markdown or text file of instructions");
}

export function whyClosedToEnvironment(name: string): string | null {
  const always = whyProtected(name);
  if (always) return always;
  if (CLIENT_FOLDER.test(name) || CLIENT_SETTINGS.test(name)) return "it holds a client's settings or permissions";
  if (isInstructionFile(name)) return "it instructs an agent, which is for a note or a skill to do";
  if (HOOKS_AND_CI.some((pattern) => pattern.test(name))) return "it is a hook or a part of CI";
  return SHELL_START_UP.test(name) ? "every shell runs it" : null;
}

export function isInstructionFile(name: string): boolean {
  return INSTRUCTIONS.test(name);
}

/** Whether an environment fix must keep away from this file of the project at `root`, whatever the settings. */
export function isOffLimits(path: string, root: string): boolean {
  return whyClosedToEnvironment(foldedBelow(root, path)) !== null;
}

/** As in `.gitignore`: a glob with no slash holds at any depth, and one that names a folder holds for all in it. */
export function matchesPattern(glob: string, path: string, root: string, userHome: string): boolean {
  const pattern = folded(glob.replace(/^~(?=\/)/, () => userHome).replace(/^\.\/|\/$/g, ""));
  const below = foldedBelow(root, path);
  const names = isAbsolute(pattern) ? [folded(path), `/${below}`] : [below];
  return names
    .flatMap(foldersAround)
    .some((each) => each === pattern || matchesGlob(pattern.includes("/") ? each : basename(each), pattern));
}
