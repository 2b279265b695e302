import type { Rulebook } from "../../../../core/model/rule.js";
import * as cause from "./causes.js";
import { friction, wrongVersionOf } from "./causes.js";

/** Node, npm, pnpm and Yarn. */
export const NODE: Partial<Rulebook> = {
  mistakes: [
    {
      ...friction("node-cannot-run-typescript", "usage_error", "This Node cannot run a TypeScript file by itself"),
      patterns: [/^TypeError \[ERR_UNKNOWN_FILE_EXTENSION\]: Unknown file extension "\.[cm]?tsx?"/m],
    },
    {
      ...friction(
        "node-module-system",
        "usage_error",
        "A script uses `require` where Node expects `import`, or the reverse",
      ),
      patterns: [
        /^ReferenceError: \w+ is not defined in ES module scope/m,
        /^SyntaxError: Cannot use import statement outside a module/m,
      ],
    },
    {
      ...friction(
        "wrong-package-manager",
        "usage_error",
        "This project needs another package manager than this `{program}`",
      ),
      patterns: [
        /^npm (?:error|ERR!) Unsupported URL Type "(?:workspace|catalog|link):"/m,
        /^.{0,12}This project is configured to use \w+/m,
        /^error This project's package\.json defines "packageManager"/m,
      ],
    },
    {
      ...friction("npx-finds-no-program", "command_not_found", "`npx` is given a package that has no program to run"),
      patterns: [/^npm (?:error|ERR!) could not determine executable to run/m],
    },
    {
      ...friction("node-out-of-memory", "runtime_error", "`{program}` needs more memory than Node allows it"),
      per: "job",
      patterns: [/^FATAL ERROR: .* JavaScript heap out of memory/m],
    },
    {
      ...wrongVersionOf("Node"),
      patterns: [/^npm (?:error|ERR!) code EBADENGINE/m, /^error \S+ The engine "node" is incompatible/m],
    },
    {
      ...cause.COMMAND_NOT_FOUND,
      patterns: [/ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL\W{1,9}Command "(?<program>[\w.-]+)" not found/],
      command: /\bpnpm (?:.* )?exec /,
    },
    {
      ...cause.UNKNOWN_SCRIPT,
      patterns: [
        /ERR_PNPM_(?:NO_SCRIPT|RECURSIVE_EXEC_FIRST_FAIL)\W{1,9}(?:Missing script: |Command ")(?<subject>[\w:.-]+)/,
      ],
      command: /^(?!.* exec )/,
    },
    {
      ...cause.UNKNOWN_WORKSPACE_MEMBER,
      patterns: [/^npm (?:error|ERR!) No workspaces found/m, /^No projects matched the filters in /m],
    },
    {
      ...cause.OUTSIDE_PROJECT,
      patterns: [/^.{0,8}ERR_PNPM_NO_(?:PKG|IMPORTER)_MANIFEST/m, /^error Couldn't find a package\.json file/m],
    },
    {
      ...cause.LOCKFILE_OUT_OF_DATE,
      patterns: [
        /^npm (?:error|ERR!) (?:The )?`npm ci` (?:command )?can only install/m,
        // Its long help pushes that line out of a `tail`.
        /^npm (?:error|ERR!) Run "npm help ci" for more info/m,
        /^.{0,8}ERR_PNPM_(?:OUTDATED|NO)_LOCKFILE/m,
        /^error Your lockfile needs to be updated/m,
      ],
    },
    {
      ...cause.PACKAGE_NOT_FOUND,
      patterns: [/^(?:npm error 404|npm ERR! 404) +(?:The requested resource )?'(?<subject>@?[^@'\n]+)@/m],
      // To `npm view`, that is an answer.
      command: /\bnpx |\bnpm (?!view|info|show)/,
    },
    {
      ...cause.PACKAGE_NOT_FOUND,
      patterns: [
        /Failed to resolve the latest version of (?<subject>[^\s:]+): .*\(404 Not Found\)/,
        /^(?<subject>\S+) is not in the npm registry, or you have no permission/m,
        /^error Couldn't find package "(?<subject>@?[^@"\n]+)/m,
      ],
    },
    {
      ...cause.DEPENDENCY_CONFLICT,
      patterns: [/^npm (?:error|ERR!) (?:code ERESOLVE|Fix the upstream dependency conflict)/m],
    },
    { ...cause.UNKNOWN_OPTION, patterns: [/^.ERROR. Unknown options?: '(?<subject>[\w-]+)'/m] },
    { ...cause.NOT_AUTHENTICATED, patterns: [/^npm (?:error|ERR!) code E401/m] },
    { ...cause.CONNECTION_REFUSED, patterns: [/^npm (?:error|ERR!) +code:? '?ECONNREFUSED/m] },
    { ...cause.NETWORK_UNREACHABLE, patterns: [/^npm (?:error|ERR!) (?:network )?If you are behind a proxy/m] },
    {
      ...cause.PERMISSION_DENIED,
      patterns: [/^npm (?:error|ERR!) The operation was rejected by your operating system/m],
    },
    { ...cause.WRONG_ARGUMENTS, patterns: [/^npm (?:error|ERR!) Run "npm help [\w-]+" for more info/m] },
  ],
};
