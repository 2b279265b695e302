import { dirname } from "node:path";
import { quoted } from "../../../core/shell/quote.js";
import { HARD_LIMITS, MEBIBYTE, overLimit, timedOut } from "../limits.js";
import type { Limits, Overwrite, SandboxJob, SandboxOutcome } from "../sandbox.js";
import { notStarted, type Unfinished } from "../sandbox.js";

/** The bash script that runs one job on an instance, and the reading of what it prints. */

const KEPT_AT_EACH_END = 256 * 1024;

/** The limit on an uploaded folder, and on what one command wrote, before compression. */
export const MAX_TRANSFER_BYTES = 1024 * MEBIBYTE;

/** Each part of a layer is up to two files, on the instance and here: what was written, and a list of what was removed. */
export const WRITTEN = ".tgz";
export const REMOVED = ".removed";

/** An archive to unpack, or a list of paths to remove, that brings a new instance to the job's starting state. */
export interface Patch {
  /** The file, on this machine. */
  readonly source: string;
  readonly kind: typeof WRITTEN | typeof REMOVED;
  /** The folder on the instance that it applies to. */
  readonly path: string;
}

export interface RemoteJob {
  readonly job: SandboxJob;
  /** The folder on the instance that holds this job's uploads. Its name also marks the job's processes and report. */
  readonly inbox: string;
  readonly home: string;
  readonly limits: Limits;
  /** Uploaded as `patch-N`, as the job's files are as `file-N`. */
  readonly patches: readonly Patch[];
  /** The folders whose changes are to be kept, as `part-N`. */
  readonly parts: readonly string[];
}

interface RemoteResult {
  readonly outcome: SandboxOutcome;
  /** The files of the parts that are there to download. */
  readonly made: readonly string[];
}

export function scriptFor(remote: RemoteJob): string {
  const { job, inbox, home, patches, parts } = remote;
  return [
    `inbox=${quoted(inbox)}; parts=(${parts.map(quoted).join(" ")})`,
    PRELUDE,
    ...[home, ...job.roots].map((path) => `own ${quoted(path)}`),
    ...patches.map(applyPatch),
    LISTING,
    ...(job.files ?? []).map(writeFile),
    `[ -d ${quoted(job.directory)} ] || { echo ${quoted(`there is no folder ${job.directory}`)} >&2; unstarted; }`,
    runCommand(remote),
    COLLECTING,
    REPORTING,
  ].join("\n");
}

/** `list` leaves out a part that lies within another, as a project may in the home. */
const PRELUDE = `
cd "$inbox" && exec 2> complaints
unstarted() { echo "$inbox unstarted 0"; cat complaints; exit; }
own() { mkdir -p "$1" 2>/dev/null; [ -w "$1" ] || sudo -n install -d -o "$(id -u)" "$1" || unstarted; }
list() {
  local others=() part
  for part in "\${parts[@]}"; do [ ! -d "$part" ] || others+=(-samefile "$part" -prune -o); done
  find "$1" -mindepth 1 "\${others[@]}" -printf '%y:%s:%C@:%T@:%i:%m %P\\0' | LC_ALL=C sort -z
}
family() { grep -lsxzF "FLYWHEEL_JOB=$inbox" /proc/[0-9]*/environ | cut -d/ -f3; }
end_all() { kill -KILL -- "-$leader"; for _ in 1 2 3 4 5; do kill -KILL $(family) || break; done; } 2>/dev/null
find / -maxdepth 0 -printf '' && hash timeout stdbuf tar gzip awk || unstarted`;

const LISTING = `for n in "\${!parts[@]}"; do list "\${parts[n]}" > before-$n; done`;

function applyPatch({ kind, path }: Patch, index: number): string {
  const apply = kind === REMOVED ? "xargs -0 rm -rf --" : "tar --no-same-owner -xzf -";
  return `own ${quoted(path)}; (cd ${quoted(path)} && ${apply}) < patch-${index} || unstarted; rm patch-${index}`;
}

function writeFile({ path, fresh }: Overwrite, index: number): string {
  const clear = fresh ? `rm -rf ${quoted(path)}; ` : "";
  return `${clear}mkdir -p ${quoted(dirname(path))} && cat file-${index} > ${quoted(path)} || unstarted`;
}

function runCommand({ job, home, limits }: RemoteJob): string {
  const variables = Object.entries({
    HOME: home,
    LANG: "C.UTF-8",
    NO_COLOR: "1",
    npm_config_update_notifier: "false",
    ...job.env,
  });
  const words = variables.map(([name, value]) => quoted(`${name}=${value}`)).join(" ");
  const seconds = job.timeoutMs / 1000;
  return String.raw`
mkfifo pipe || unstarted
timeout ${seconds + 5} stdbuf -o0 head -c ${limits.outputBytes + 1} < pipe > output & reader=$!
began=$(date +%s%3N)
(
  ${HARD_LIMITS.trim()}
  cd ${quoted(job.directory)} && exec env ${words} "FLYWHEEL_JOB=$inbox" timeout -s KILL ${seconds} bash -c ${quoted(job.command)}
) < /dev/null > pipe 2>&1 & leader=$!
while sleep 0.5; do
  set -- $(family)
  used=$(printf '/proc/%s/status\n' "$@" | xargs cat | awk '/^(RssAnon|RssShmem|VmSwap):/ { kb += $2 } END { print kb + 0 }')
  if [ $# -gt ${limits.processes} ]; then echo processes > excess; end_all; fi
  if [ "$used" -gt ${Math.floor(limits.memoryBytes / 1024)} ]; then echo memory > excess; end_all; fi
done > /dev/null 2>&1 & watcher=$!
wait $leader; code=$?
ending=exited
[ $code != 137 ] || [ $(($(date +%s%3N) - began)) -lt ${Math.floor(job.timeoutMs)} ] || ending=time
kill $watcher; end_all; wait $reader
[ ! -s excess ] || ending=$(cat excess)
size=$(wc -c < output)
[ "$size" -le ${limits.outputBytes} ] || ending=output`;
}

/** A path whose type changed counts as removed too, so that the new entry can take its place. */
const COLLECTING = `
export LC_ALL=C
names() { sed -z 's/^\\(.\\)[^ ]*/\\1/' "$1" | sort -z; }
for n in "\${!parts[@]}"; do
  list "\${parts[n]}" > after
  cmp -s before-$n after && continue
  comm -z -13 before-$n after > changed
  if cut -z -d: -f2 changed | tr '\\0' '\\n' | awk '{ n += $1 } END { exit n <= ${MAX_TRANSFER_BYTES} }'; then ending=disk; made=; break; fi
  comm -z -23 <(names before-$n) <(names after) | cut -z -d' ' -f2- > part-$n${REMOVED}
  [ ! -s changed ] || cut -z -d' ' -f2- changed |
    tar -czf "$inbox/part-$n${WRITTEN}" -C "\${parts[n]}" --null --no-recursion --hard-dereference --ignore-failed-read -T - || unstarted
  for file in part-$n.*; do [ ! -s $file ] || made="$made $file"; done
done`;

const REPORTING = String.raw`
echo "$inbox $ending $code$made"
if [ "$size" -le ${2 * KEPT_AT_EACH_END} ]; then cat output
else head -c ${KEPT_AT_EACH_END} output; printf '\n[…]\n'; tail -c ${KEPT_AT_EACH_END} output; fi
rm -f output before-* after changed file-*`;

export function readReport(printed: string, { inbox, job, limits }: RemoteJob): RemoteResult {
  // A login shell may have printed something first.
  const found = new RegExp(`${inbox} (\\w+) (\\d+)(.*)\\n`).exec(printed);
  if (!found) throw new Error(`the job's script did not finish: ${printed.trim().slice(0, 300)}`);
  const [line, ending = "", code, files = ""] = found;
  const output = printed.slice(found.index + line.length);
  const made = files.split(" ");
  if (ending === "exited") return { outcome: { ran: true, exitCode: Number(code), output }, made };
  const exceeded: Record<string, Unfinished> = {
    time: timedOut(job.timeoutMs),
    output: overLimit("output", limits.outputBytes),
    processes: overLimit("processes", limits.processes),
    memory: overLimit("memory", limits.memoryBytes),
    disk: overLimit("disk", MAX_TRANSFER_BYTES),
  };
  return { outcome: exceeded[ending] ?? notStarted(output.trim()), made };
}
