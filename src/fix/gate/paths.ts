import { basename, isAbsolute, matchesGlob } from "pathe";
import { foldersAround, relativeWithin } from "../../core/model/paths.js";
import { type AllProtectedPaths, definitionsIn } from "../../core/model/protected-paths.js";
import { holdsSecrets } from "../../core/model/secret-files.js";

/** Which paths no fix may write. Each list is tried on a path's folded form. */

const REPOSITORY = /(?:^|\/)(?:\.git|git~\d|\.hg|\.svn|\.jj|\.gitconfig|\.gitmodules|\.gitattributes)(?:\/|$)/;
const OUR_HOME = /(?:^|\/)\.flywheel(?:\/|$)/;
/** What several clients share, and what belongs to tools that Flywheel has no description of. */
const OTHER_SETTINGS = [".agents", ".mcp.json", ".cursor", ".cursorignore", ".windsurf", ".vscode", ".aider.conf.yml"];
const OTHER_INSTRUCTIONS = ["skill.md", ".cursorrules"];
const CLIENT_SETTINGS = "it holds a client's settings or permissions";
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
export function whyProtected(name: string, clients: AllProtectedPaths): string | null {
  if (holdsSecrets(name)) return "it may hold secrets";
  if (REPOSITORY.test(name)) return "it is the repository's own data";
  if (OUR_HOME.test(name)) return "it is Flywheel's own";
  return passesThrough(name, clients.definitions) ? CLIENT_SETTINGS : null;
}

/** Only prose is open to a note or a skill, which keeps it out of every client's settings and of all code. */
export function whyClosedToAdvice(name: string, clients: AllProtectedPaths): string | null {
  const isProse = PROSE.test(name) && !TEXT_THAT_TOOLS_READ.test(name);
  return (
    whyProtected(name, clients) ?? (isProse ? null : "advice may go only into a Markdown or text file of instructions")
  );
}

export function whyClosedToEnvironment(name: string, clients: AllProtectedPaths): string | null {
  const always = whyProtected(name, clients);
  if (always) return always;
  if (passesThrough(name, [...clients.folders, ...clients.settings, ...OTHER_SETTINGS])) return CLIENT_SETTINGS;
  if (isInstructionFile(name, clients)) return "it instructs an agent, which is for a note or a skill to do";
  if (HOOKS_AND_CI.some((pattern) => pattern.test(name))) return "it is a hook or a part of CI";
  return SHELL_START_UP.test(name) ? "every shell runs it" : null;
}

export function isInstructionFile(name: string, clients: AllProtectedPaths): boolean {
  const plain = basename(name).replace(/\.(?:local|override)\.md$/, ".md");
  return [...clients.instructionFiles, "agents.md"].includes(plain) || OTHER_INSTRUCTIONS.includes(basename(name));
}

/** For a folded path below a client's config folder, which a variable can move to any name. */
export function whyClosedInConfig(name: string, isEnvironment: boolean, clients: AllProtectedPaths): string | null {
  if (isEnvironment) return whyProtected(name, clients) ?? CLIENT_SETTINGS;
  return passesThrough(`./${name}`, definitionsIn(".")) ? CLIENT_SETTINGS : whyClosedToAdvice(name, clients);
}

/** Whether the path is one of these, or lies in one, at any depth. */
function passesThrough(name: string, paths: readonly string[]): boolean {
  return paths.some((path) => `/${name}/`.includes(`/${path}/`));
}

/** Whether an environment fix must keep away from this file of the project at `root`, whatever the settings. */
export function isOffLimits(path: string, root: string, clients: AllProtectedPaths): boolean {
  return whyClosedToEnvironment(foldedBelow(root, path), clients) !== null;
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
