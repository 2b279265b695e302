import { realpathSync } from "node:fs";
import { relative } from "node:path";
import type { EnvironmentChange } from "../../core/model/change.js";
import type { Witness } from "../../core/model/criterion.js";
import { messageOf, systemCodeOf } from "../../core/model/errors.js";
import type { FixContent } from "../../core/model/fix.js";
import { isWithin } from "../../core/model/paths.js";
import { editorFor } from "../../core/text-edit/editor.js";
import type { Replacement } from "../../core/text-edit/replacement.js";
import { labelCall } from "../../diagnose/label/call.js";
import { listWritten } from "../../platform/sandbox/layer.js";
import { type Layer, WRITE_DENIED } from "../../platform/sandbox/sandbox.js";
import { readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { withScratchFolder } from "../../platform/system/scratch.js";
import { endedAtPrompt, mayWatchInput } from "./interference.js";
import { type Conditions, CouldNotRun, findRoots, type Replayer, runOf } from "./replay.js";
import { type AuthoredText, findAuthoredText } from "./tampering/authorship.js";

/** An installer's last line often says only that it found no such package. */
const UNREACHABLE =
  /\bE(?:AI_AGAIN|NOTFOUND|NETUNREACH|CONNREFUSED)\b|name resolution|resolve host|network is unreachable|connection refused|(?:couldn't|failed to) connect|failed to establish a new connection|blocked-by-allowlist|fetch failed|x509: OSStatus/i;
const NEEDS_PRIVILEGE = /^sudo: |are you root\?/m;

/** A fix that exists only in the sandbox: the conditions of each arm, and what the writer put into files. */
export interface StagedFix {
  readonly without: Conditions;
  readonly with: Conditions;
  readonly authored: readonly AuthoredText[];
  /** Every file that it adds or alters, whoever wrote the text. */
  readonly written: readonly string[];
}

export interface StagingRequest {
  readonly fix: FixContent & EnvironmentChange;
  readonly witness: Witness;
  readonly replayer: Replayer;
  readonly allowNetwork: boolean;
}

/** The set-up command ran as it would have outside the sandbox, and failed. */
export class SetupFailed extends Error {}

/** `stage` makes the fix in the sandbox, once, when it is first needed. It is gone when `work` ends. */
export function withStagedFix<Result>(
  request: StagingRequest,
  work: (without: Conditions, stage: () => Promise<StagedFix>) => Promise<Result>,
): Promise<Result> {
  const { fix, witness } = request;
  if (fix.edit !== null) {
    const staged = stageEdit(fix.edit, witness);
    return work(staged.without, async () => staged);
  }
  return withScratchFolder((folder) => {
    let staged: Promise<StagedFix> | undefined;
    return work({ writable: true }, () => (staged ??= stageSetup(fix.setup, request, folder)));
  });
}

function stageEdit(edit: Replacement, { project }: Witness): StagedFix {
  const { path } = edit;
  if (!isWithin(project, path) || !isWithin(realpathSync(project), resolveLinks(path)))
    throw new CouldNotRun(`${path} lies outside the witness's project, so nothing was run.`);
  const before = readSmallFile(path);
  const after = editorFor(edit).apply(before);
  if (after === null) {
    const problem = edit.find === "" ? "exists already" : "does not hold the text to replace exactly once";
    throw new CouldNotRun(`The edit no longer fits: ${relative(project, path)} ${problem}. Nothing was run.`);
  }
  const decoder = new TextDecoder();
  return {
    // The file is written in both arms. Otherwise its new date alone could be the cure, as it is to `make`.
    without: { writable: true, files: before === null ? [] : [{ path, bytes: before }] },
    with: { writable: true, files: [{ path, bytes: after }] },
    written: [path],
    authored: [{ path, before: before && decoder.decode(before), after: decoder.decode(after), isProgram: false }],
  };
}

async function stageSetup(
  command: string,
  { fix, witness, replayer, allowNetwork }: StagingRequest,
  keepIn: string,
): Promise<StagedFix> {
  const { sandbox, machine, timeoutMs } = replayer.settings;
  const roots = findRoots(witness, machine);
  const directory =
    fix.scope.kind === "project" && isWithin(witness.project, fix.scope.root) ? fix.scope.root : witness.project;
  const { outcome, layer } = await sandbox.setUp({
    command,
    directory,
    roots,
    timeoutMs,
    keepIn,
    network: allowNetwork,
    observed: { input: mayWatchInput(command) },
  });
  if (!outcome.ran) throw new CouldNotRun(`The set-up command could not run: ${outcome.reason}.`);
  const { exitCode, output, denied } = outcome;
  replayer.runs.push(runOf("setup", command, exitCode, output));

  const { failure } = labelCall(
    { tool: "Bash", kind: "shell", input: command, directory },
    { output, exitCode, flagged: false, excuse: null },
  );
  const message = failure?.message || `exit code ${exitCode}`;
  if (denied?.hidden)
    throw new CouldNotRun(`The set-up command reached for ${denied.hidden}, which the sandbox hides.`);
  if (endedAtPrompt({ command, output, failure, denied }))
    throw new CouldNotRun("The set-up command asked for input, and got no answer.");
  // An installer may complain, recover and exit with 0. The witness then decides.
  const isCutOff = failure?.diagnosis.class === "network" || denied?.network === true;
  if (exitCode === 0 && (allowNetwork || !isCutOff)) return readLayer(command, directory, layer);
  if (isCutOff || UNREACHABLE.test(output)) {
    const remedy = allowNetwork ? "" : " If you have read it and trust it, measure again with --allow-network.";
    const error = exitCode === 0 && !failure ? "" : ` (${message})`;
    throw new CouldNotRun(`The set-up command could not reach the network${error}.${remedy}`);
  }
  if (WRITE_DENIED.test(output) || NEEDS_PRIVILEGE.test(output))
    throw new CouldNotRun(`The set-up command may change only the project and your own folders (${message}).`);
  throw new SetupFailed(`The set-up command fails: ${message}`);
}

function readLayer(command: string, directory: string, layer: Layer): StagedFix {
  try {
    const written = listWritten(layer);
    const authored = findAuthoredText(command, directory, written);
    return { without: { writable: true }, with: { base: layer }, authored, written: written.map(({ path }) => path) };
  } catch (error) {
    if (systemCodeOf(error) === undefined) throw error;
    throw new CouldNotRun(`What the set-up command wrote cannot be read: ${messageOf(error)}.`);
  }
}
