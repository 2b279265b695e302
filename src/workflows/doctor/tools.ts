import { existsSync } from "node:fs";
import type { LocalClient } from "../../clients/client.js";
import { clientsWith } from "../../clients/registry.js";
import type { Home, Machine } from "../../core/model/machine.js";
import { count, listed } from "../../core/model/text.js";
import { parseCommandLine } from "../../core/shell/parse.js";
import { isScaffolding } from "../../core/shell/programs.js";
import { findTranscripts, isCompanion } from "../../diagnose/harvest/discover.js";
import type { Problem } from "../../diagnose/harvest/report.js";
import { chooseWriter } from "../../fix/writers/choose.js";
import { clientPath } from "../../fix/writers/program.js";
import { readConfig } from "../../platform/config/config.js";
import { findSandbox } from "../../platform/sandbox/find.js";
import { findProgram } from "../../platform/system/process.js";
import { scheduleStatus } from "../schedule/status.js";
import { type Finding, failed, off, ok, warning } from "./check.js";

export function isInUse(agent: LocalClient, machine: Machine): boolean {
  return [agent.folders.config(machine), ...agent.folders.transcripts(machine)].some(existsSync);
}

export function examineClient(agent: LocalClient, machine: Machine): Finding {
  const paths = agent.folders.transcripts(machine);
  const problems: Problem[] = [];
  const files = findTranscripts(paths.filter(existsSync), [], (problem) => problems.push(problem));
  const transcripts = files.filter(({ path }) => !isCompanion(path)).length;
  if (problems[0]) return warning(`${problems[0].path} ${problems[0].message}.`, "Make it readable, or remove it.");
  if (transcripts > 0) return ok(`${count(transcripts, "transcript file")} in ${listed(paths.filter(existsSync))}.`);
  return off(`It has no transcripts in ${listed(paths)}.`, "If it keeps them elsewhere, run `flywheel harvest PATH`.");
}

export function noClient(agents: readonly LocalClient[]): Finding {
  const detail = `None was found of ${listed(agents.map(({ displayName }) => displayName))}.`;
  return warning(detail, "If transcripts are elsewhere, run `flywheel harvest PATH`. `flywheel demo` needs none.");
}

/** Without one nothing is replayed, and all else works. */
export async function examineSandbox({ machine }: Home): Promise<Finding> {
  const sandbox = await findSandbox({ machine, hidden: [] });
  if ("missing" in sandbox) return warning("No recorded command can be replayed.", sandbox.missing);
  return ok("It ran a command, so fixes can be replayed.");
}

export function examineWriter({ home, machine }: Home): Finding {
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

export function examineSchedule(place: Home, now: number): Finding | Finding[] {
  const { job, lastTick, problems } = scheduleStatus(place, now);
  if (problems.length > 0)
    return problems.map(({ code, message, remedy }) => (code === "overdue" ? warning : failed)(message, remedy));
  if (!job) return off("None is installed.", "To run the loop by itself, run `flywheel schedule install`.");
  const last = lastTick ? `The last tick began at ${lastTick.startedAt}.` : "No tick has run yet.";
  return ok(`${job.scheduler} has the job, for every ${count(job.everyHours, "hour")}. ${last}`);
}
