import { existsSync } from "node:fs";
import type { LocalClient } from "../../clients/client.js";
import { clientsWith, HOOKED_CLIENTS, LOCAL_CLIENTS } from "../../clients/registry.js";
import type { Home, Machine } from "../../core/model/machine.js";
import { count, listed } from "../../core/model/text.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { isScaffolding } from "../../core/shell/programs.js";
import { findTranscripts, isCompanion } from "../../diagnose/harvest/discover.js";
import type { Problem } from "../../diagnose/harvest/report.js";
import { checkHook, type HookCheckContext, type HookState, isHookNeeded } from "../../fix/delivery/hook-health.js";
import { chooseWriter } from "../../fix/writers/choose.js";
import { clientPath } from "../../fix/writers/program.js";
import { readConfig } from "../../platform/config/config.js";
import { findSandbox } from "../../platform/sandbox/find.js";
import type { Store } from "../../platform/store/store.js";
import { findProgram } from "../../platform/system/process.js";
import { withScratchFolder } from "../../platform/system/scratch.js";
import { scheduleStatus } from "../schedule/status.js";
import {
  type CheckResult,
  type Checkup,
  check,
  type DoctorCheck,
  failed,
  off,
  ok,
  resultFromError,
  warning,
} from "./check.js";
import { examineConfig, examineLedger, examineStore, openCopy } from "./home.js";

export function checkUp(place: Home, now: number): Promise<Checkup> {
  return withScratchFolder(async (scratch) => {
    const opened = await Promise.resolve()
      .then(() => openCopy(place.home, scratch))
      .catch(resultFromError);
    try {
      const checks = await checkAll(place, opened, now);
      return { ok: checks.every(({ status }) => status !== "failed"), checks };
    } finally {
      if (!("status" in opened)) opened.close();
    }
  });
}

/** `opened` is a copy of the store, or why there is none. */
async function checkAll(place: Home, opened: Store | CheckResult, now: number): Promise<DoctorCheck[]> {
  const { home, machine } = place;
  const store = "status" in opened ? null : opened;
  const config = await check("config", () => examineConfig(home));
  const isConfigUsable = config[0]?.status !== "failed";
  const checkWithConfig: typeof check = (part, examine) =>
    check(part, isConfigUsable ? examine : () => warning("It was not checked.", "Mend config.json first."));
  const clients = LOCAL_CLIENTS.filter((client) => isInUse(client, machine));
  const hooked = HOOKED_CLIENTS.filter((client) => clients.includes(client));
  const checks = await Promise.all([
    ...clients.map((client) => check("clients", () => examineClient(client, machine), client.name)),
    clients.length === 0 ? check("clients", () => noClient(LOCAL_CLIENTS)) : [],
    check("sandbox", () => examineSandbox(place)),
    ...hooked.map((client) => check("hook", () => examineHook({ ...place, client, store }), client.name)),
    checkWithConfig("writer", () => examineWriter(place)),
    config,
    check("store", () => ("status" in opened ? opened : examineStore(opened))),
    check("ledger", () => (store ? examineLedger(store) : warning("It was not checked.", "Mend the store first."))),
    checkWithConfig("schedule", () => examineSchedule(place, now)),
  ]);
  return checks.flat();
}

const HOOK_STATUSES: Readonly<Record<Exclude<HookState, "absent">, CheckResult["status"]>> = {
  working: "ok",
  unconfirmed: "warning",
  edited: "warning",
  stale: "warning",
  incomplete: "warning",
  foreign: "warning",
  broken: "failed",
  disabled: "failed",
  silent: "failed",
  bypassed: "warning",
};

function examineHook(setting: HookCheckContext): CheckResult {
  const { state, detail, remedy } = checkHook(setting);
  if (state !== "absent") return { status: HOOK_STATUSES[state], detail, remedy: remedy || null };
  return setting.store && isHookNeeded(setting.store, setting.client.name)
    ? failed("It is not installed, so your guards and field trials do nothing in this client.", remedy)
    : off("It is not installed. Guards and field trials need it.", remedy);
}

function isInUse(client: LocalClient, machine: Machine): boolean {
  return [client.folders.config(machine), ...client.folders.transcripts(machine)].some(existsSync);
}

function examineClient(client: LocalClient, machine: Machine): CheckResult {
  const paths = client.folders.transcripts(machine);
  const problems: Problem[] = [];
  const files = findTranscripts(paths.filter(existsSync), [], (problem) => problems.push(problem));
  const transcripts = files.filter(({ path }) => !isCompanion(path)).length;
  if (problems[0]) return warning(`${problems[0].path} ${problems[0].message}.`, "Make it readable, or remove it.");
  if (transcripts > 0) return ok(`${count(transcripts, "transcript file")} in ${listed(paths.filter(existsSync))}.`);
  return off(`It has no transcripts in ${listed(paths)}.`, "If it keeps them elsewhere, run `flywheel harvest PATH`.");
}

function noClient(clients: readonly LocalClient[]): CheckResult {
  const detail = `None was found of ${listed(clients.map(({ displayName }) => displayName))}.`;
  return warning(detail, "If transcripts are elsewhere, run `flywheel harvest PATH`. `flywheel demo` needs none.");
}

/** A missing sandbox is only a warning, since all but replay works without one. */
async function examineSandbox({ machine }: Home): Promise<CheckResult> {
  const sandbox = await findSandbox({ machine, hidden: [] });
  if ("missing" in sandbox) return warning("No recorded command can be replayed.", sandbox.missing);
  return ok("It ran a command, so fixes can be replayed.");
}

function examineWriter({ home, machine }: Home): CheckResult {
  const settings = readConfig(home).writer;
  const writer = chooseWriter({}, home, machine)?.writer;
  if (!writer || !settings) {
    const remedy = "To have a model write the others, pass --llm or set `writer` in config.json.";
    return off("None is configured, so only the fixes that the transcripts hold are proposed.", remedy);
  }
  const { name } = writer;
  if (clientsWith("writer").some(({ program }) => program === name))
    return ok(`${name} is at ${clientPath(name, machine)}. It was not called, so its log-in is untested.`);
  const [key, address] = [`${name.toUpperCase()}_API_KEY`, `${name.toUpperCase()}_BASE_URL`];
  const isVendors = (name === "anthropic" || name === "openai") && !settings.baseUrl && !machine.env[address];
  if (isVendors && !machine.env[key])
    return failed(`${key} is not set.`, "Set it, or name a local server in `writer.baseUrl`.");
  const first = parseCommandLine(settings.command ?? "").invocations[0];
  const program = first && !isScaffolding(first) ? first.words[0] : undefined;
  if (program && /^[\w.-]+$/.test(program) && !findProgram(program, machine))
    return failed(`\`${program}\` is not on the PATH.`, "Install it, or correct `writer.command` in config.json.");
  return ok(`The ${name} writer is configured. It was not called.`);
}

function examineSchedule(place: Home, now: number): CheckResult | CheckResult[] {
  const { job, lastTick, problems } = scheduleStatus(place, now);
  if (problems.length > 0)
    return problems.map(({ code, message, remedy }) => (code === "overdue" ? warning : failed)(message, remedy));
  if (!job) return off("None is installed.", "To run the loop by itself, run `flywheel schedule install`.");
  const last = lastTick ? `The last tick began at ${lastTick.startedAt}.` : "No tick has run yet.";
  return ok(`${job.scheduler} has the job, for every ${count(job.everyHours, "hour")}. ${last}`);
}
