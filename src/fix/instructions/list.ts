import { isUtf8 } from "node:buffer";
import { existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import type { LocalClient } from "../../clients/client.js";
import { LOCAL_CLIENTS, localClientNamed } from "../../clients/registry.js";
import { type InstructionSource, listFilesUnder, type SessionLocation } from "../../clients/shared/instructions.js";
import { editorOf, editsInstructions } from "../../core/model/change.js";
import { groupBy, once, sum } from "../../core/model/collections.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Machine } from "../../core/model/machine.js";
import type { Context } from "../../platform/context.js";
import { readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { findProject } from "../../platform/system/project.js";
import { findFailingCommands } from "./failing.js";
import { findActiveClients, locateSession } from "./loading.js";
import { readInstructions, TOKEN_ESTIMATE } from "./read.js";
import type { ClientInstructions, InstructionReport } from "./record.js";

export interface InstructionOptions {
  /** The folder that a session starts in, or the name of a harvested project. By default the current folder. */
  readonly project?: string;
  /** By default each client that has been used on this machine, or all if none has. */
  readonly agent?: string;
}

export function listInstructions(context: Context, options: InstructionOptions): InstructionReport {
  const { store, machine } = context;
  const directory = findDirectory(context, options.project ?? ".");
  const clients = readInstructionsAt(directory, chooseClients(options, machine), machine);

  const project = findProject(directory, machine.userHome);
  const texts = clients.flatMap(({ files }) => files.flatMap(({ rules }) => rules.map(({ text }) => text)));
  const failingIn = findFailingCommands(store, project, texts);
  const ourSkills = store.fixes
    .list()
    .flatMap((fix) =>
      fix.state === "applied" && editsInstructions(fix) && editorOf(fix)?.action === "create"
        ? resolveLinks(fix.edit.path)
        : [],
    );
  const marked = clients.map((client) => ({
    ...client,
    files: client.files.map((file) => {
      // A fix of ours names the failing command in order to correct it. `watch` says whether that works.
      const isOurs = ourSkills.includes(resolveLinks(file.path));
      const rules = file.rules.map((rule) => ({ ...rule, failing: isOurs || rule.isNote ? [] : failingIn(rule.text) }));
      return { ...file, rules };
    }),
  }));
  return { directory, project, estimate: TOKEN_ESTIMATE, clients: marked };
}

/** What each of these clients loads in a session that starts in `directory`. No rule is marked as failing. */
export function readInstructionsAt(
  directory: string,
  clients: readonly LocalClient[],
  machine: Machine,
): ClientInstructions[] {
  const below = once(() => listFilesUnder(directory).filter((path) => dirname(path) !== directory));
  const nested = (names: readonly string[]): string[] => below().filter((path) => names.includes(basename(path)));
  return clients.map((client) => readClientInstructions(client, { ...locateSession(directory, machine), nested }));
}

function findDirectory({ store }: Context, reference: string): string {
  const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();
  if (isFolder(reference)) return realpathSync(reference);
  const named = store.episodes.projects().filter((project) => basename(project) === reference && isFolder(project));
  if (named.length === 1) return realpathSync(named[0] as string);
  if (named.length > 1)
    throw new FlywheelError(
      "bad_input",
      `Several projects are named ${reference}.`,
      `Give one of: ${named.join(", ")}.`,
    );
  const remedy = "Give the path of a folder, or the name of a harvested project that is on this machine.";
  throw new FlywheelError("not_found", `There is no folder ${resolve(reference)}.`, remedy);
}

function chooseClients({ agent }: InstructionOptions, machine: Machine): readonly LocalClient[] {
  if (agent !== undefined) return [localClientNamed(agent)];
  const inUse = findActiveClients([], machine);
  return inUse.length > 0 ? inUse : LOCAL_CLIENTS;
}

/** One file that cannot be read is reported, and does not hide the others. */
function readClientInstructions({ name, instructions }: LocalClient, session: SessionLocation): ClientInstructions {
  const problems = new Set<string>();
  const reporting = <Result>(work: () => Result): Result | null => {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof FlywheelError)) throw error;
      problems.add(error.message);
      return null;
    }
  };
  const read = (path: string): Uint8Array | null => reporting(() => readSmallFile(path));
  const files = eachOnce(reporting(() => instructions.sources({ ...session, read })) ?? []).flatMap((source) => {
    const bytes = source.loads === "never" ? new Uint8Array() : read(source.path);
    if (bytes && !isUtf8(bytes)) problems.add(`${source.path} is not UTF-8 text, so the agent may get it garbled.`);
    return bytes ? readInstructions(source, bytes, instructions) : [];
  });
  const tokens = sum(files, (file) => (file.loads === "always" ? file.tokens : 0));
  return { agent: name, tokens, files, problems: [...problems] };
}

/** A file that is hidden under one name may still be loaded through a link or an import. */
function eachOnce(sources: readonly InstructionSource[]): InstructionSource[] {
  const rank = ({ loads }: InstructionSource): number => ["always", "on_demand", "never"].indexOf(loads);
  const best = new Set(
    [...groupBy(sources, ({ path }) => realpathSync(path)).values()].map(
      (same) => same.toSorted((a, b) => rank(a) - rank(b))[0],
    ),
  );
  return sources.filter((source) => best.has(source));
}
