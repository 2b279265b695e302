// Times the hook at each event against `node -e 0`, and exits with 1 if any takes over 1.5 times its CPU.
// usage: node bench/hook.mjs [ROUNDS]
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Flywheel } from "../dist/index.js";

const rounds = Number(process.argv[2] ?? 31);
const TARGET = 1.5;
const ROOT = fileURLToPath(new URL("..", import.meta.url));

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "flywheel-bench-")));
const project = join(scratch, "project");
const env = { HOME: scratch, PATH: "/usr/bin:/bin" };

/** A repository of a thousand files, with a remote. */
function makeProject() {
  mkdirSync(project);
  for (let index = 0; index < 1000; index++) writeFileSync(join(project, `${index}.txt`), `${index}\n`);
  const git = (line) => execFileSync("git", line.split(" "), { cwd: project, env });
  git("init -q");
  git("remote add origin https://example.com/acme/app.git");
  git("add .");
  git("-c user.name=A -c user.email=a@example.com commit -q -m first");
  // Git reads every file that is as new as its index.
  execFileSync("sleep", ["1"]);
  git("update-index --really-refresh");
}

/** A home in which a note and a guard are both on trial and advice is on, which is the most work that the hook can have. */
async function makeBusyHome(home) {
  const transcripts = join(scratch, "transcripts");
  mkdirSync(transcripts);
  for (const name of ["discounts", "empty-cart", "rounding", "shipping"]) {
    const sample = readFileSync(join(ROOT, "samples/claude-code", `${name}.jsonl`), "utf8");
    writeFileSync(join(transcripts, `${name}.jsonl`), sample.replaceAll(/"cwd":"[^"]*"/g, `"cwd":"${project}"`));
  }
  const flywheel = new Flywheel({ home, env });
  await flywheel.harvest({ paths: [transcripts] });
  const cluster = flywheel.clusters().find(({ workaround }) => workaround?.correction);
  for (const kind of ["note", "guard"])
    await flywheel.field.start((await flywheel.propose(cluster.id, { kind })).id, { approved: true, seed: "b" });
  const other = flywheel.clusters().find(({ signature }) => signature.endsWith("build.mjs"));
  await flywheel.apply((await flywheel.propose(other.id, { kind: "note" })).id, { approved: true });
  await flywheel.installHook({ agent: "claude-code", advise: true });
  const [{ input }] = flywheel.cluster(cluster.id).occurrences;
  flywheel.close();
  return input;
}

/** In milliseconds. The shell's own timer takes in the processes that the hook starts. */
function timed(args, input) {
  const line = 'TIMEFORMAT="%3U %3S %3R"; time "$@"';
  const { stdout, stderr } = spawnSync("bash", ["-c", line, "bash", process.execPath, ...args], {
    env,
    input,
    encoding: "utf8",
  });
  const [user, system, wall] = stderr
    .trim()
    .split(" ")
    .map((seconds) => 1000 * Number(seconds));
  if (!(wall > 0)) throw new Error(`The hook complained: ${stderr}`);
  return { cpu: user + system, wall, stdout };
}

function hook(home, hook_event_name, more = {}) {
  const payload = {
    hook_event_name,
    session_id: "treated",
    cwd: project,
    transcript_path: join(scratch, "none"),
    ...more,
  };
  return timed([join(ROOT, "dist/flywheel-hook.cjs"), home, "command-cwd"], JSON.stringify(payload));
}

function replying(run) {
  if (run.stdout === "") throw new Error("The hook should have replied.");
  return run;
}

const median = (figures) => figures.toSorted((a, b) => a - b)[figures.length >> 1];
const shell = (command) => ({ tool_name: "Bash", tool_input: { command } });
const failing = (command, output) => ({ ...shell(command), tool_use_id: "t", error: `Exit code 1\n${output}` });
const NO_MODULE = `Error: Cannot find module '${project}/build.mjs'\n  code: 'MODULE_NOT_FOUND',\n  requireStack: []`;
/** It loads the labeller, and has no target. */
const ADVISING = "`PostToolUseFailure`, advising";

try {
  makeProject();
  const [idle, busy] = [join(scratch, "idle"), join(scratch, "busy")];
  const mistake = await makeBusyHome(busy);
  replying(hook(busy, "SessionStart", { source: "startup" }));
  const cases = {
    "`node -e 0`": () => timed(["-e", "0"], ""),
    "`SessionStart`, no trial": () => hook(idle, "SessionStart", { source: "startup" }),
    "`PreToolUse`, no guard": () => hook(idle, "PreToolUse", shell("ls")),
    "`SessionStart`, enrolling": (round) =>
      hook(busy, "SessionStart", { source: "startup", session_id: `new-${round}` }),
    "`SubagentStart`": () => replying(hook(busy, "SubagentStart", { agent_id: "a" })),
    "`UserPromptSubmit`": () => hook(busy, "UserPromptSubmit"),
    "`PreToolUse`, letting through": () => hook(busy, "PreToolUse", shell("git status --short && ls -l | head -3")),
    "`PreToolUse`, stopping": (round) => replying(hook(busy, "PreToolUse", shell(`${mistake} # ${round}`))),
    "`PostToolUseFailure`": () => hook(busy, "PostToolUseFailure", failing("npm test", "1 failed")),
    [ADVISING]: () => replying(hook(busy, "PostToolUseFailure", failing("node build.mjs", NO_MODULE))),
    "`Stop`": () => hook(busy, "Stop"),
    "`SessionEnd`": () => hook(busy, "SessionEnd"),
  };
  // Round after round, so that a busy moment slows every case.
  const results = Array.from({ length: rounds }, (_, round) => Object.values(cases).map((run) => run(round)));
  const medianOf = (index, figure) => median(results.map((round) => round[index][figure]));
  console.log("| Event | CPU | Times `node -e 0` | Wall | Target |\n| --- | ---: | ---: | ---: | --- |");
  for (const [index, name] of Object.keys(cases).entries()) {
    const ratio = medianOf(index, "cpu") / medianOf(0, "cpu");
    const [cpu, wall] = ["cpu", "wall"].map((figure) => `${medianOf(index, figure).toFixed(0)} ms`);
    const result = name === ADVISING ? "none" : ratio <= TARGET ? "met" : "missed";
    console.log(`| ${name} | ${cpu} | ${ratio.toFixed(2)} | ${wall} | ${result} |`);
    if (result === "missed") process.exitCode = 1;
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
