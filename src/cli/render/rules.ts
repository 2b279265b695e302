import { clientNamed } from "../../clients/registry.js";
import { relativeWithin } from "../../core/model/paths.js";
import { clipEnd, count, grouped } from "../../core/model/text.js";
import type {
  ClientInstructions,
  FailingCommand,
  InstructionFile,
  InstructionReport,
  InstructionRule,
} from "../../fix/instructions/record.js";
import { bold, cyan, dim, hanging, type NextStep, nextSteps, oneLine, red, table, yellow } from "../terminal.js";

const RULE_CHARACTERS = 100;
const SUGGESTED_CLUSTERS = 3;

export function renderInstructions({ directory, estimate, clients }: InstructionReport): string[] {
  const failing = clients.flatMap(({ files }) => files.flatMap(({ rules }) => rules.flatMap((rule) => rule.failing)));
  const clusters = [...new Set(failing.map(({ cluster }) => cluster))].slice(0, SUGGESTED_CLUSTERS);
  return [
    hanging("", `What a session in ${oneLine(directory)} is told.`),
    ...clients.flatMap((client) => ["", ...renderClient(client, directory)]),
    "",
    hanging("", dim(`Tokens are estimated as ${estimate}. Each model counts in its own way.`)),
    ...nextSteps(
      ...clusters.map((cluster): NextStep => [`show ${cluster}`, "see how it fails, and what worked instead"]),
    ),
  ];
}

function renderClient({ agent, tokens, files, problems }: ClientInstructions, directory: string): string[] {
  const total = files.length === 0 ? "no instructions" : `about ${count(tokens, "token")} in every session`;
  return [
    `${bold(clientNamed(agent).displayName)}: ${total}`,
    ...files.flatMap((file) => renderFile(file, directory)),
    ...problems.map((problem) => hanging("  ", red(oneLine(problem)))),
  ];
}

function renderFile(file: InstructionFile, directory: string): string[] {
  const { path, loads, reason, tokens, cutAtLine, rules } = file;
  const remarks = [
    loads === "never" ? "not loaded" : count(tokens, "token"),
    cutAtLine !== null && `cut off at line ${grouped(cutAtLine)}`,
    reason?.replaceAll(`${directory}/`, ""),
  ];
  const paint = loads === "never" || cutAtLine !== null ? yellow : dim;
  return [
    hanging(
      "  ",
      `${cyan(oneLine(relativeWithin(directory, path) ?? path))}  ${paint(oneLine(remarks.filter(Boolean).join(", ")))}`,
    ),
    ...table(rules.flatMap(rowsOf), [1]),
  ];
}

function rowsOf({ line, tokens, text, isLoaded, isNote, failing }: InstructionRule): string[][] {
  const words =
    clipEnd(oneLine(text).replace(/^[-*+] /, ""), RULE_CHARACTERS) + (isNote ? dim(" (Flywheel's note)") : "");
  return [
    [dim(`    line ${line}`), isLoaded ? count(tokens, "token") : yellow("not loaded"), words],
    ...failing.map((command) => ["", "", red(describeFailing(command))]),
  ];
}

function describeFailing({ command, isWarning, failed, runs, sessions, cluster }: FailingCommand): string {
  const verdict = isWarning ? "is warned of here, and failed" : "keeps failing:";
  return `! \`${oneLine(command)}\` ${verdict} ${failed} of its last ${count(runs, "run")}, in ${count(sessions, "session")} (${cluster})`;
}
