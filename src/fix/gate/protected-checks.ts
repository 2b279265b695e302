import { basename, dirname, join, resolve } from "pathe";
import type { Criterion } from "../../core/model/criterion.js";
import { foldersAround, isWithin } from "../../core/model/paths.js";
import type { ProjectFiles } from "../../core/model/project-files.js";
import type { Invocation } from "../../core/shell/invocation.js";
import { directoryOf, parseCommandLine } from "../../core/shell/parse.js";
import { isCheck, launchedProgram } from "../../core/shell/programs.js";
import { JUSTFILES, MAKEFILES, tasksIn } from "./tasks.js";

/** What the witnesses and the sealed checks run, as far as their command lines and the project's files tell. */
export interface ProtectedChecks {
  /** Scripts, tests and settings that they name. Some need not exist: a new file there would take the runner's place. */
  readonly files: Set<string>;
  /** By the file that defines them. */
  readonly tasks: Map<string, Set<string>>;
  readonly programs: Set<string>;
}

interface Search {
  readonly found: ProtectedChecks;
  readonly files: ProjectFiles;
  readonly root: string;
  /** Command lines still to be read. It grows as they lead to others. */
  readonly pending: { readonly command: string; readonly directory: string }[];
}

const INTERPRETER = /^(?:python[\d.]*|node|ruby|perl|php|(?:ba|z|da)?sh|tsx|ts-node|bun|deno)$/;
/** Programs whose operands are tests or expected output. A compiler's or a linter's are the code under test. */
const TAKES_TESTS = /^(?:pytest|unittest|jest|vitest|mocha|ava|tap|rspec|phpunit|bats|prove|playwright|diff|cmp)$/;
const NAMES_A_FILE = /^(?:-[cfpr]|--(?:config(?:-file)?|project|rcfile|require|import|loader))$/;
const TAKES_A_VALUE = /^(?:-[WXoI]|--(?:env-file|conditions))$/;
const PACKAGE_MANAGER = /^(?:p?npm|yarn|bun|run-[sp]|npm-run-all|turbo)$/;
const CHECKING_NAME = /test|check|verify|lint|valid|smoke|\bci\b/i;

export function findProtectedChecks(
  { witnesses, checks = [] }: Criterion,
  root: string,
  files: ProjectFiles,
): ProtectedChecks {
  const found: ProtectedChecks = { files: new Set(), tasks: new Map(), programs: new Set() };
  const search: Search = { found, files, root, pending: [...witnesses, ...checks] };
  for (const { command, directory } of search.pending) {
    for (const invocation of parseCommandLine(command).invocations)
      follow(invocation, directoryOf(invocation, directory) ?? directory, search);
  }
  return found;
}

function follow(invocation: Invocation, directory: string, search: Search): void {
  const { words } = invocation;
  const launched = launchedProgram(invocation);
  const own = words.slice(
    Math.max(
      words.findIndex((word) => basename(word) === launched),
      0,
    ),
  );
  const module = launched.startsWith("python") && own.includes("-m") ? own[own.indexOf("-m") + 1] : undefined;
  const program = module ?? launched;
  const args = own.slice(1).flatMap((word) => (word.startsWith("--") ? word.split("=") : word));
  const operands = args.filter((word) => !word.startsWith("-"));
  search.found.programs.add(program);

  if (own[0]?.includes("/")) addScript(resolve(directory, own[0]), directory, search);
  if (module !== undefined) addFiles(moduleFiles(module), directory, search);
  else if (INTERPRETER.test(program)) addScripts(scriptsOf(args), directory, search);
  if (TAKES_TESTS.test(program) || args.includes("--test"))
    addFiles(
      operands.map((word) => word.split("::")[0] as string),
      directory,
      search,
    );
  if (isCheck(invocation) || INTERPRETER.test(program)) addFiles(valuesOf(args, NAMES_A_FILE), directory, search);

  const folder = resolve(directory, valuesOf(args, /^(?:-C|--(?:prefix|dir|cwd|directory))$/)[0] ?? ".");
  if (PACKAGE_MANAGER.test(program)) addPackageScripts(operands, folder, search);
  if (/^g?make$/.test(program))
    addRules([...valuesOf(args, /^(?:-f|--file)$/), ...MAKEFILES], operands, folder, search);
  if (program === "just") addRules(JUSTFILES, operands, folder, search);
}

function valuesOf(args: readonly string[], flag: RegExp): string[] {
  return args.filter((_word, at) => flag.test(args[at - 1] ?? ""));
}

/** The first operand, and what Node.js would take it for. */
function scriptsOf(args: readonly string[]): string[] {
  const isValue = (at: number): boolean => [NAMES_A_FILE, TAKES_A_VALUE].some((flag) => flag.test(args[at - 1] ?? ""));
  const script = args.find((word, at) => !word.startsWith("-") && word !== "run" && !isValue(at));
  return script === undefined ? [] : [script, `${script}.js`, join(script, "index.js")];
}

/** `python -m` looks in the working directory first. */
function moduleFiles(module: string): string[] {
  const path = module.replaceAll(".", "/");
  const shadows = TAKES_TESTS.test(module) ? [`${path}/__init__.py`] : [];
  return [`${path}.py`, `${path}/__main__.py`, ...shadows];
}

function addFiles(names: readonly string[], directory: string, { found, files }: Search): void {
  for (const name of names) found.files.add(files.resolveLinks(resolve(directory, name)));
}

function addScripts(names: readonly string[], directory: string, search: Search): void {
  for (const name of names) addScript(resolve(directory, name), directory, search);
}

/** Protects a script and, if it is a check, what it runs. What any other runs is the job itself, and may need the fix. */
function addScript(path: string, directory: string, { found, files, root, pending }: Search): void {
  const real = files.resolveLinks(path);
  if (found.files.has(real)) return;
  found.files.add(real);
  const text = isWithin(root, real) && CHECKING_NAME.test(basename(path)) ? files.read(real) : null;
  if (text !== null && (path.endsWith(".sh") || /^#!.{0,40}sh\b/.test(text))) {
    const command = text.replace(/\$\(dirname "?\$0"?\)/g, ".");
    pending.push({ command, directory }, { command, directory: dirname(path) });
  }
}

function addPackageScripts(operands: readonly string[], directory: string, search: Search): void {
  const manifests = foldersAround(directory).map((folder) => join(folder, "package.json"));
  const nearest = manifests.findIndex((path) => search.files.read(path) !== null);
  const names = operands
    .map((name) => (name === "t" ? "test" : name))
    .flatMap((name) => [`pre${name}`, name, `post${name}`]);
  // A new manifest nearer to the command would take over.
  if (nearest > 0) addFiles(manifests.slice(0, nearest), directory, search);
  addTasks(manifests[Math.max(nearest, 0)] as string, names, search);
}

function addRules(candidates: readonly string[], goals: readonly string[], directory: string, search: Search): void {
  const paths = candidates.map((name) => resolve(directory, name));
  const used = paths.find((path) => search.files.read(path) !== null);
  if (used === undefined) return;
  // A new makefile of a name that is tried earlier would take over.
  addFiles(
    paths.slice(0, paths.indexOf(used)).filter((path) => path.toLowerCase() !== used.toLowerCase()),
    directory,
    search,
  );
  const defined = [...tasksIn(used, search.files.read(used) ?? "").keys()];
  const first = goals.some((goal) => defined.includes(goal))
    ? []
    : defined.filter((name) => !name.startsWith(".")).slice(0, 1);
  addTasks(used, [...goals, ...first], search);
}

function addTasks(path: string, names: readonly string[], { found, files, pending }: Search): void {
  const real = files.resolveLinks(path);
  const defined = tasksIn(path, files.read(real) ?? "");
  const known = found.tasks.get(real) ?? new Set();
  found.tasks.set(real, known);
  const wanted = [...names];
  for (const name of wanted) {
    if (known.has(name)) continue;
    known.add(name);
    const { commands = [], needs = [] } = defined.get(name) ?? {};
    wanted.push(...needs);
    for (const command of commands)
      pending.push({ command: command.replace(/^[@+-]+/, "").replaceAll("$(MAKE)", "make"), directory: dirname(path) });
  }
}
