import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ERRORS } from "../../../../src/clients/claude-code/errors.js";
import { CLIENTS } from "../../../../src/clients/registry.js";
import { stopMessage } from "../../../../src/core/model/guard-message.js";
import { formatSignature } from "../../../../src/core/model/signature.js";
import { labelCall, outputMatters } from "../../../../src/diagnose/label/call.js";
import { RULES } from "../../../../src/diagnose/label/rulebook.js";
import { EXIT_CODE_CAUSES } from "../../../../src/diagnose/label/rules/exit-codes.js";
import { SYMPTOM_RULES } from "../../../../src/diagnose/label/rules/symptoms.js";
import { label } from "../../../support/label.js";

test("an exit code that is not known was hidden only if the command has something to hide it", () => {
  const output = "bash: line 1: python: command not found";
  expect(label("python a.py", output, null).failure.hidden).toBe(false);
  expect(label("python a.py | head", output, null).failure.hidden).toBe(true);
});

const TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1\n';

test.each([
  ["python a.py", "bash: line 1: python: command not found", 127, "command-not-found:python"],
  ["python a.py", "zsh:1: command not found: python", 127, "command-not-found:python"],
  ["python a.py | head", "(eval):1: command not found: python", 0, "command-not-found:python"],
  ["npm test", "> vitest\n\nsh: 1: vitest: not found", 127, "command-not-found:vitest"],
  ["timeout 5 jq . a", "timeout: failed to run command ‘jq’: No such file or directory", 127, "command-not-found:jq"],
  ["wrap pnpm test", "error: unrecognized subcommand 'pnpm'\n\nUsage: wrap", 2, "unknown-subcommand:wrap:pnpm"],
  [
    "cd x && wrap pnpm lint 2>&1 | tail",
    "\u001b[31merror:\u001b[0m unrecognized subcommand 'pnpm'",
    0,
    "unknown-subcommand:wrap:pnpm",
  ],
  ["git sw main", "git: 'sw' is not a git command.", 1, "unknown-subcommand:git:sw"],
  ["npm run tests", 'npm error Missing script: "tests"', 1, "unknown-script:npm:tests"],
  ["cat -A f", "cat: illegal option -- A\nusage: cat", 1, "unknown-option:cat:-A"],
  ["cat -A f | head", "error: unexpected argument '-A' found", 0, "unknown-option:cat:-A"],
  ["git gc --dry-run", "error: unknown option `dry-run'", 129, "unknown-option:git:--dry-run"],
  [
    "python3 a.py",
    `${TRACEBACK}ModuleNotFoundError: No module named 'google.cloud'`,
    1,
    "python-module-not-found:google.cloud",
  ],
  ["node a.js", "Error: Cannot find module '@a/b'\r\n", 1, "node-module-not-found:@a/b"],
  ["cargo build", "error: could not find `Cargo.toml` in `/app`", 101, "outside-project:cargo"],
  ["ls docs", "ls: cannot access 'docs': No such file or directory", 2, "tool-path-not-found"],
  ["grep x a.txt", "grep: a.txt: No such file or directory", 2, "tool-path-not-found"],
  ["cd web && make", "bash: line 1: cd: web: No such file or directory", 1, "cd-missing-directory:web"],
  ["./run.sh", "bash: ./run.sh: Permission denied", 126, "script-not-executable:./run.sh"],
  ["echo ===", "(eval):1: == not found", 1, "zsh-equals-expansion"],
  ["git push", " ! [rejected]  main -> main (fetch first)", 1, "git-push-behind-remote"],
  ["acme sync", "error: lease 4711 on '/a/b' expired", 3, "unrecognised:acme sync:lease <n> on <path> expired"],
  ["acme stop job-a", "Error: no job named job-a\nexit status 1", 1, "unrecognised:acme stop:no job named <name>"],
  ["acme sync", '{\n  "message": "lease expired"\n}', 1, "unrecognised:acme sync:lease expired"],
  ["mkdir -p a && acme sync && git status", "no lease", 1, "unrecognised:acme sync:no lease"],
  ["acme sync 2>&1 | tail", "Syncing\nError: no lease", 0, "unrecognised:acme sync:no lease"],
  ["git status | head", "fatal: index is corrupt", 0, "unrecognised:git status:index is corrupt"],
  ["npm test | tail", "sh: 1: vitest: not found", 0, "command-not-found:vitest"],
  ["turbo build", "web:build: sh: 1: next: not found", 1, "command-not-found:next"],
  ["source .env; make", "bash: .env: No such file or directory", 0, "script-not-found:.env"],
  ['gh pr edit -b "Use `retry`"', "zsh:1: command not found: retry", 0, "backticks-run"],
  ["V=`semver`; echo $V", "zsh:1: command not found: semver", 0, "command-not-found:semver"],
  ["declare -A seen", "bash: line 1: declare: -A: invalid option", 2, "old-bash"],
  ["./a.sh", "bash: ./a.sh: /bin/bash^M: bad interpreter: No such file or directory", 126, "windows-line-endings"],
  ["sudo make install", "sudo: a password is required", 1, "sudo-needs-password"],
  ["rm a.txt", "rm: cannot remove 'a.txt': No such file or directory", 1, "missing-path:a.txt"],
  ["rg x a", "rg: a: IO error for operation on a: No such file or directory (os error 2)", 2, "tool-path-not-found"],
  ["cat src", "cat: src: Is a directory", 1, "read-directory"],
  ["rg '--fix|--write'", "rg: unrecognized flag --fix|--write", 2, "pattern-taken-for-option:rg"],
  ["sed -i s/a/b/ ./a.txt", 'sed: 1: "./a.txt": invalid command code .', 1, "bsd-sed-in-place"],
  ["sed -i '' s/a/b/ a.txt", "sed: can't read s/a/b/: No such file or directory", 2, "gnu-sed-in-place"],
  ["head -n -1 a", "head: illegal line count -- -1", 1, "bsd-head-negative-count"],
  ["date -d now", "date: illegal option -- d", 1, "unknown-option:date:-d"],
  ["npm run lint -- --apply", "error: unknown option '--apply'", 1, "unknown-option:npm run lint:--apply"],
  ["npx --yes acme --all", "error: unknown option '--all'", 1, "unknown-option:acme:--all"],
  ["timeout 60 make", "cc a.c", 124, "timed-out:make"],
  ["rg x 2>/dev/null", "", 127, "command-not-found-silently:rg"],
  ["acme sync && grep x a", "cannot take the lease", 1, "unrecognised:acme sync:cannot take the lease"],
  ["set -eu; acme sync; grep x a", "cannot take the lease", 1, "unrecognised:acme sync:cannot take the lease"],
  ["test -f .env && source .env && npm start", "Missing config", 1, "unrecognised:npm start:Missing config"],
  ["acme gen && grep x a", "template missing", 1, "unrecognised:acme gen:template missing"],
  ["acme gen && echo made && grep x a", "template missing", 1, "unrecognised:acme gen:template missing"],
  ["acme gen && grep -c x a", "nothing was done", 1, "unrecognised:acme gen:nothing was done"],
  ["acme gen && ls out 2>/dev/null", "schema not generated", 1, "unrecognised:acme gen:schema not generated"],
  ["acme gen && git diff --exit-code", "", 1, "unrecognised:acme gen"],
  ["curl -s localhost:3000", "", 7, "server-down:localhost:3000"],
  ["curl -s https://me:pw@a.example/b", "", 7, "server-down:a.example"],
  ['curl -s "$URL"', "", 7, "connection-refused:curl"],
  ["curl -s https://a.example", "", 6, "network-unreachable:curl"],
  ["python a.py", 'server at "localhost" (::1), port 5432 failed: Connection refused', 1, "server-down:localhost:5432"],
  ["node a.js", "code: 'ECONNREFUSED'\nError: connect ECONNREFUSED ::1:5432", 1, "server-down:localhost:5432"],
  [
    "python a.py",
    `${TRACEBACK}OSError: Connection refused\nError 111 connecting to localhost:6379. Connection refused.`,
    1,
    "server-down:localhost:6379",
  ],
  ["python a.py", "HTTPConnectionPool(host='api', port=80): Connection refused", 1, "server-down:api:80"],
  ["acme sync", "10:15:30 main.go:42 dial tcp 10.0.0.7:5432: connection refused", 1, "server-down:10.0.0.7:5432"],
  ["acme sync", "10:15:30 main.go:42 connection refused", 1, "connection-refused:acme sync"],
  ["node a.js", "Error: connect ECONNREFUSED 127.0.0.1:41873", 1, "connection-refused:node a.js"],
  ["python a.py", `${TRACEBACK}OSError: Temporary failure in name resolution`, 1, "network-unreachable:python"],
  ["acme push", "Error: P1000\n\nbad password for db 2", 1, "unrecognised:acme push:P1000 bad password for db <n>"],
  ["acme push | tail", "Error: P3006\n\nshadow is stale", 0, "unrecognised:acme push:P3006 shadow is stale"],
  ["acme push", "Error: ORA-00942: APP-1234 is gone\nBye", 1, "unrecognised:acme push:ORA-00942: APP-<n> is gone"],
  ["npm test", "Error: DATABASE_URL environment variable is not set", 1, "variable-not-set:DATABASE_URL"],
  ["python a.py | tail", `${TRACEBACK}ValueError: The variable 'PORT' must be set`, 0, "variable-not-set:PORT"],
  ["npx prisma db push", "Error: P1012\nerror: Environment variable not found: DB_URL.", 1, "variable-not-set:DB_URL"],
  ["acme sync", "warning: LOG_DIR is not set\nno lease", 1, "unrecognised:acme sync:no lease"],
  ["curl -s a | jq .", "jq: parse error: Invalid numeric literal at line 1, column 10", 5, "input-not-json"],
  ["sqlite3 a.db 'select a from b'", "Error: in prepare, no such column: a", 1, "unknown-sql-name"],
  ["kill 123", "bash: kill: (123) - No such process", 1, "process-already-ended"],
  ["git apply a.patch", "error: a.ts: patch does not apply", 1, "git-patch-does-not-apply"],
  ["git branch -d a", "error: the branch 'a' is not fully merged", 1, "git-branch-not-merged"],
  ["git commit -m a", "husky - commit-msg script failed (code 1)", 1, "commit-message-refused"],
  ["gh pr checks", "no checks reported on the 'a' branch", 1, "gh-ci-not-ready"],
  ["gh pr merge 3", "X Pull request a/b#3 is not mergeable: the base branch policy", 1, "gh-not-mergeable"],
  ["make", "", 137, "killed:make"],
  ["acme 2>/dev/null", "", 127, "command-not-found-silently:acme"],
  ["./acme 2>/dev/null", "", 126, "cannot-execute:acme"],
  ["git push", "ssh: connect to host a.example port 22: Operation timed out", 128, "network-unreachable:git"],
  ["git push", "remote: error: GH006: Protected branch update failed", 1, "git-push-protected"],
  ["git push | cat", "fatal: The current branch a has no upstream branch.", 0, "git-no-upstream"],
  ["git pull", "fatal: Need to specify how to reconcile divergent branches.", 128, "git-pull-diverged"],
  ["git switch -c a", "fatal: a branch named 'a' already exists", 128, "git-branch-exists"],
  ["gh pr merge", "failed to run git: fatal: 'main' is already used by worktree at '/a'", 1, "git-branch-in-worktree"],
  ["git commit", "*** Please tell me who you are.", 128, "git-no-identity"],
  ["git commit", "error: gpg failed to sign the data", 128, "git-signing-failed"],
  ["git commit -m a", "nothing to commit, working tree clean", 1, "git-nothing-to-commit"],
  ["git status", "fatal: detected dubious ownership in repository at '/a'", 128, "git-dubious-ownership"],
  ["git fetch", "fatal: repository 'https://a.example/b/' not found", 128, "git-remote-not-found"],
  ["git switch dev", "fatal: invalid reference: dev", 128, "git-unknown-path"],
  ["gh pr edit 1", "GraphQL: Projects (classic) is being deprecated in favor of", 1, "gh-projects-classic"],
  ["gh pr create", 'a pull request for branch "a" into branch "b" already exists:', 1, "gh-pull-request-exists"],
  ["gh pr create", "aborted: you must first push the current branch to a remote", 1, "gh-branch-not-pushed"],
  ["gh pr view 9 | head", "GraphQL: Could not resolve to a PullRequest with the number of 9.", 0, "gh-unknown-item"],
  ["gh issue create -l bug", "could not add label: 'bug' not found", 1, "gh-unknown-label"],
  ["gh project list", "error: your authentication token is missing required scopes", 1, "gh-missing-scope"],
  ['gh api a/b -f b="$(cat c)" | jq .', "gh: Not Found (HTTP 404)", 0, "http-error:gh api:404"],
  ["curl https://a.example", "curl: (60) SSL certificate problem: self-signed", 60, "untrusted-certificate:curl"],
  ["cp a b", "cp: error writing 'b': No space left on device", 1, "disk-full"],
  ["mise run test", "mise ERROR Config files in ~/a/mise.toml are not trusted.", 1, "config-not-trusted:mise"],
  ["acme sync", "Error: API rate limit exceeded", 1, "rate-limited:acme"],
  ["acme sync", "Error: status 403", 1, "access-refused:acme"],
  ["acme sync", "Error: not logged in", 1, "not-authenticated:acme"],
  ["acme sync", "Error: 502 Bad Gateway", 1, "server-error:acme"],
  ["acme sync", "Error: database is locked", 1, "database-locked:acme"],
  ["acme sync", "Error: timed out", 1, "timed-out:acme sync"],
  ["acme sync", "Error: cannot read a.yml (ENOENT)", 1, "file-not-found:acme"],
  ["acme init", "Error: a.yml already exists", 1, "already-exists:acme init"],
  ["acme init", "the input device is not a TTY", 1, "needs-terminal:acme init"],
  ["rmdir a", "rmdir: failed to remove 'a': Directory not empty", 1, "directory-not-empty:rmdir"],
  ["rm *", "bash: /bin/rm: Argument list too long", 126, "command-line-too-long"],
  ["rg a", "rg : The term 'rg' is not recognized as the name of a cmdlet", 1, "command-not-found:rg"],
  ["rg a", "rg: \nLine |\n   2 |  rg a\n     |  ~~\n     | The term 'rg' is not recognized", 1, "command-not-found:rg"],
  ["rg a", "'rg' is not recognized as an internal or external command,\r\n", 1, "command-not-found:rg"],
  [
    "cd a && make",
    "The token '&&' is not a valid statement separator in this version.",
    1,
    "powershell-chain-operator",
  ],
  ["npm ci", "npm : File npm.ps1 cannot be loaded because running scripts is", 1, "powershell-execution-policy"],
  ["python - <<EOF", "ParserError: \nLine |", 1, "shell-syntax"],
  ["Get-Content a | Select-Object -First 9", "Get-Content: Cannot find path 'C:\\a' because", 0, "tool-path-not-found"],
  [
    "ls -la",
    "Get-ChildItem: A parameter cannot be found that matches parameter name 'la'.",
    1,
    "unknown-option:Get-ChildItem:-la",
  ],
])("%j with %j is friction", (command, output, exitCode, signature) => {
  const { failure } = label(command, output, exitCode);
  expect(formatSignature(failure.diagnosis.signature)).toBe(signature);
  expect(failure).toMatchObject({ hidden: exitCode === 0, diagnosis: { nature: "friction" } });
});

test.each([
  ["pytest | tail -1", "==== 2 failed, 3 passed in 0.12s ====", 0, "failing-tests:pytest"],
  ["go test ./... || true", "--- FAIL: TestA (0.00s)\n  open x: permission denied", 0, "failing-tests:go test"],
  [
    "npm run lint && npm test",
    "Tests:  1 failed, 4 passed\ncat: x: No such file or directory",
    1,
    "failing-tests:npm test",
  ],
  ["npx tsc", "src/a.ts(1,1): error TS2322: no", 2, "compile-errors:tsc"],
  ["python3 a.py", `${TRACEBACK}KeyError: 1`, 1, "crash:python3 a.py"],
  ["git add . && go build ./...", "a.go:1:2: undefined: b", 1, "compile-errors:go build"],
  ["bin/test", "tests finished: 5 passed, 1 failed", 1, "failing-tests:test"],
  ['npm test > log; echo "exit=$?"', "exit=1", 0, "unrecognised:npm test:exit=<n>"],
  [
    "rm -rf out && python3 a.py",
    "Migration directory not found",
    1,
    "unrecognised:python3 a.py:Migration directory not found",
  ],
  ["ruby -e x", "a.rb:1:in 'parse': bad key (Psych::SyntaxError)\n\tfrom -e:1:in '<main>'", 1, "crash:ruby"],
  ["git commit -m a", "ruff..........Failed\n- hook id: ruff", 1, "git-hook-failed"],
  ["git diff --check", "a.ts:3: trailing whitespace.", 2, "git-whitespace"],
  ["gh run watch 3 --exit-status", "JOBS\nX test in 1m2s (ID 7)", 1, "failing-ci:gh run watch"],
  ["./gen.sh && diff a b", "gen: template missing", 1, "unrecognised:gen.sh:gen: template missing"],
  ["yamllint .", "too many blank lines", 1, "unrecognised:yamllint:too many blank lines"],
  ["./acme", "", 139, "crash:acme"],
  ["jq '.a + 1' a.json", 'jq: error (at a.json:1): string ("a") and number (1) cannot be added', 5, "crash:jq"],
  ["gh pr checks", "lint\tfail\t24s\thttps://a.example", 1, "failing-ci:gh pr checks"],
])("%j with %j is work", (command, output, exitCode, signature) => {
  const { diagnosis } = label(command, output, exitCode).failure;
  expect([formatSignature(diagnosis.signature), diagnosis.nature]).toEqual([signature, "work"]);
});

test.each([
  ["grep -r needle .", "", 1],
  ["cd src && cat a | rg needle", "", 1],
  ["diff a b", "< error: x", 1],
  ["./gen.sh && diff a b", "3 pages\n1c1\n< a\n---\n> invalid", 1],
  ["./gen.sh && diff -q a b", "Files a and b differ", 1],
  ["./gen.sh && diff a b > a.patch", "", 1],
  ["./gen.sh && git diff --quiet", "", 1],
  ["./gen.sh && grep -c x a", "3 pages\n0", 1],
  ["./gen.sh && echo made && grep x a", "3 pages\nmade", 1],
  ["npm run build && grep x dist/a.js", "built in 2s", 1],
  ["git fetch && git merge-base --is-ancestor a b", "From a.example:b", 1],
  ["git status -s; test -f .env && npm start", " M a.ts", 1],
  ["test -f .env && npm start", "", 1],
  ["kubectl -n shop diff -f a.yaml", "diff -u -N a b\n-x\n+y", 1],
  ["which pnpm", "pnpm not found", 1],
  ["cat build.log | tail", "bash: python: command not found\n--- FAIL: TestA", 0],
  ["grep pnpm build.log | head", "error: unrecognized subcommand 'pnpm'", 0],
  ["git log | head", `${TRACEBACK}KeyError`, 0],
  ["npm test", "Tests:  1 failed", 0],
  ["npm test | tail", "Tests:  0 failed, 9 passed", 0],
  ["npm test | tail", "sh: 1: acme: not found\nTests:  9 passed", 0],
  ['npm test > log; echo "exit=$?"', "exit=0\nstatus 1", 0],
  ["grep refused a.log; grep x b.log", "connection refused", 1],
  ["git -C a --no-pager diff --quiet", "", 1],
  ["git rev-parse --is-inside-work-tree", "fatal: not a git repository", 128],
  ["git cat-file -t abc", "fatal: git cat-file: could not get object info", 128],
  ["gh pr checks", "lint\tpending\t0", 8],
  ["npm outdated", "Package  Current  Wanted", 1],
  ["npm view a@9 || true", "npm error 404  'a@9' is not in this registry.", 0],
  ["find . | xargs grep a", "", 123],
  ["[[ -f a ]] && echo yes", "", 1],
  ["git branch -h", "usage: git branch [<options>]", 129],
  ["FINDSTR.exe x a.txt", "", 1],
  ["ls a b 2>/dev/null", "a", 2],
  ["git switch -c a && ls b 2>/dev/null", "Switched to a new branch 'a'", 1],
  ["ls a || echo none", "ls: a: No such file or directory\nnone", 0],
  ["acme --version || echo none", "bash: acme: command not found\nnone", 0],
  ["git log @{u}.. || echo none", "fatal: no upstream configured for branch 'a'\nnone", 0],
  ["./acme oops; echo $?", 'unknown command "oops" for "acme"\n1', 0],
  ["acme sync | cat; find / -name a | head", "bfs: error: ./a: Permission denied.", 0],
  ["gh run view --log | head", "connection refused", 0],
  ["acme logs | tail", "Error: no lease", 0],
  ["acme audit | grep Error", "Error: no lease", 0],
  ["git stash; tail a.log; git stash pop", "--- FAIL: TestA (0.00s)", 0],
  ["set -o pipefail; acme list | head -1", "a", 141],
  ["timeout 5 npm run dev", "Listening", 124],
  ["pkill -f acme; sleep 1", "", 143],
])("%j with %j is ok", (command, output, exitCode) => {
  expect(label(command, output, exitCode)).toEqual({ status: "ok", failure: null });
});

test("a command that was interrupted is excused", () => {
  expect(label("python3 a.py", `${TRACEBACK}KeyboardInterrupt`, 130).status).toBe("excused");
});

test.each([
  ["/app/web", "cd web", "bash: cd: web: No such file or directory", "wrong-directory"],
  ["/app/cmd/x/y", "git add cmd/x/a.go", "fatal: pathspec 'cmd/x/a.go' did not match any files", "wrong-directory"],
  ["/app", "cd src && cat src/a.ts", "cat: src/a.ts: No such file or directory", "wrong-directory"],
  ["/app/a/b", "go test ./a/b", "stat /app/a/b/a/b: directory not found", "wrong-directory"],
  ["/flask", "cat flask/a.py", "cat: flask/a.py: No such file or directory", "tool-path-not-found"],
  ["/app/src", "cat /app/src/a.ts", "cat: /app/src/a.ts: No such file or directory", "tool-path-not-found"],
])("in %s, %j with %j is %s", (directory, command, output, signature) => {
  expect(formatSignature(label(command, output, 1, directory).failure.diagnosis.signature)).toBe(signature);
});

test.each([
  ["Skill", "Skill ship cannot be used with Skill tool due to disable-model-invocation", "skill-not-for-model:ship"],
  ["Edit", "Cannot create new file - file already exists.", "create-existing-file"],
  ["Read", "This tool cannot read binary files.", "wrong-tool-for-file:Read"],
  ["Read", "File is in a directory that is denied by your permission settings.", "path-denied-by-settings"],
  ["Grep", "Ripgrep search timed out after 20 seconds.", "timed-out:Grep"],
  ["ExitPlanMode", "You are not in plan mode.", "not-in-plan-mode"],
  ["WebFetch", "Claude Code is unable to fetch from a.example", "fetch-refused:a.example"],
  ["mcp__a__b", "MCP error -32602: Invalid arguments", "bad-tool-input:mcp__a__b"],
  ["mcp__a__b", "Not connected", "tool-server-down:mcp__a__b"],
])("Claude Code's %s tool with %j is %s", (tool, output, signature) => {
  const request = { tool, kind: "other", input: null, directory: "/app" };
  const { failure } = labelCall(request, { output, exitCode: null, flagged: true, excuse: null }, ERRORS);
  expect(formatSignature(failure.diagnosis.signature)).toBe(signature);
});

test("the rules of one cause agree on its class, nature and title, since its cluster has only one of each", () => {
  const rules = [
    ...Object.values(RULES),
    SYMPTOM_RULES,
    [...EXIT_CODE_CAUSES.values()],
    ...CLIENTS.map(({ errors }) => errors),
  ].flat();
  const described = (rule) => [rule.cause, rule.class, rule.nature, rule.title].join(" | ");
  const first = (cause) => rules.find((rule) => rule.cause === cause);
  expect(rules.filter((rule) => described(rule) !== described(first(rule.cause))).map(described)).toEqual([]);
});

test("a call that a guard stopped fails in the guard's cluster, and one that only prints such a message does not", () => {
  const message = `PreToolUse:Bash hook error: ${stopMessage("cl_0123456789ab", "Use `x`.")}`;
  expect(label("y", message, 1).failure).toMatchObject({ cluster: "cl_0123456789ab", stopped: true });
  expect(label("cat log | head", message, 0).status).toBe("ok");
});

test("a secret in an error reaches neither the signature nor the message", () => {
  const { failure } = label("acme", `error: key ghp_${"aB".repeat(18)} refused`, 1);
  expect(JSON.stringify(failure)).not.toContain("aBaB");
  expect(failure.message).toBe("error: key [REDACTED] refused");
});

test("whatever the text, a failed call has a cluster and a filled-in title", () => {
  const text = fc.string({ unit: "binary", maxLength: 60 });
  fc.assert(
    fc.property(text, text, (command, output) => {
      const { failure } = label(command, output, 3);
      expect(failure.cluster).toMatch(/^cl_[0-9a-f]{12}$/);
      expect(failure.diagnosis.title).not.toMatch(/\{(?:program|subject)\}/);
    }),
  );
});

describe("a user's rule", () => {
  const VPN = {
    cause: "vpn-down",
    class: "network",
    nature: "friction",
    title: "The VPN is down",
    patterns: [/connection refused/],
  };
  const shell = (input) => ({ tool: "Bash", kind: "shell", input, directory: "/app" });
  const ended = (exitCode) => ({ output: "acme: connection refused", exitCode, flagged: false, excuse: null });
  const findCause = (input, exitCode, rule) =>
    labelCall(shell(input), ended(exitCode), [{ ...VPN, cause: "client" }], [rule]).failure?.diagnosis.signature.cause;

  test("comes before the client's and the built-in ones", () => {
    expect(findCause("acme sync", 1, VPN)).toBe("vpn-down");
  });

  test("fails a call that exited 0 only if it is unmistakable, and the text is not merely shown", () => {
    const sure = { ...VPN, unmistakable: true };
    expect(findCause("acme sync", 0, VPN)).toBeUndefined();
    expect(findCause("acme sync", 0, sure)).toBe("vpn-down");
    expect(findCause("cat sync.log", 0, sure)).toBeUndefined();
    expect(findCause("curl intranet", 0, { ...sure, command: /^curl / })).toBe("vpn-down");
    expect([VPN, sure].map((rule) => outputMatters(shell("acme"), ended(0), [rule]))).toEqual([false, true]);
  });
});
