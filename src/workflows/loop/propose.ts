import type { Filter } from "../../core/model/cluster.js";
import { FlywheelError } from "../../core/model/errors.js";
import type { Fix, FixKind, StoredFix } from "../../core/model/fix.js";
import type { Observation } from "../../core/model/observation.js";
import { areFailures } from "../../diagnose/cluster/clusters.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import { detectorFor } from "../../diagnose/detectors/registry.js";
import { describeRejection, findRejectedFix } from "../../fix/apply/rejected.js";
import { isSameFix, kindNamed } from "../../fix/kinds/list.js";
import { deriveFix, isDerivable, listFixesFor } from "../../fix/propose/derive.js";
import { type Wording, wordedFix } from "../../fix/propose/own-wording.js";
import type { Brief } from "../../fix/writers/brief.js";
import { chooseWriter } from "../../fix/writers/choose.js";
import { prepareRequest, writeFix } from "../../fix/writers/draft-request.js";
import type { WriterOptions } from "../../fix/writers/writer.js";
import type { Context } from "../../platform/context.js";
import { type FixWriter, listCandidates } from "./find-fix.js";

export interface BriefOptions extends Filter {
  /** By default a note. A writer that is given no kind chooses a note, an environment fix or a skill. */
  readonly kind?: FixKind;
  /** The file to change. By default, for a note, the one that the client loads. */
  readonly target?: string;
}

export interface ProposeOptions extends BriefOptions, WriterOptions {
  /** Ask the writer even about the ordinary feedback of development, such as a red test. */
  readonly force?: boolean;
  /** Your own wording for a note or a guard. No writer is asked, and the gate and the proofs are the same. */
  readonly text?: string;
  /** With `text`: the newest failed command as it should have been. By default it is worked out from the text. */
  readonly command?: string;
}

/** Stores the best candidate, unproven. Unlike the loop, it makes a new one even if a fix is waiting. */
export async function propose(
  context: Context,
  members: Members<Observation>,
  options: ProposeOptions,
): Promise<StoredFix> {
  const { store, machine, now } = context;
  if (options.kind !== undefined) kindNamed(options.kind);
  if (options.text !== undefined) return proposeWorded(context, members, { ...options, text: options.text });
  if (options.command !== undefined)
    throw new FlywheelError("bad_input", "A command is given, but no text to go with it.", "Add --text.");
  if (!areFailures(members)) throw onlyInOwnWords(members);
  const config = chooseWriter(options, store.home, machine);
  const derived = deriveFix(context, members, options);
  const isKnown = !(derived instanceof FlywheelError);
  const writer: FixWriter | null = config && {
    ask: async () => {
      // A change to the project can cure what no advice could prevent.
      const changesProject = options.kind !== undefined && kindNamed(options.kind).drafting.requires === "project";
      if (!isKnown && !options.force && !changesProject) refuseWork(members);
      return [await writeFix(context, config, prepareRequest(context, members, options))];
    },
  };
  const search = {
    context,
    members,
    anyKind: false,
    waiting: [],
    derived: isKnown && !(writer && wasRefuted(context, derived, members)) ? [derived] : [],
    writer,
  };
  const candidates = await listCandidates(search, isKnown ? undefined : withWriterHint(derived, members, options.kind));
  if (!("result" in candidates)) return store.fixes.add(candidates[0], now());
  const remedy = `It is not proposed again. Add --llm to have a model write another, or run \`flywheel review ${candidates.rejected?.id} --reopen\`.`;
  throw new FlywheelError("no_fix_known", candidates.reason, remedy);
}

function proposeWorded(context: Context, members: Members<Observation>, options: ProposeOptions & Wording): StoredFix {
  if (options.writer || options.llmCommand || (options.llm && options.llm !== "none"))
    throw new FlywheelError("bad_input", "Your own text needs no writer.", "Give only one of --text and --llm.");
  const fix = wordedFix(context, members, options);
  const twin = findRejectedFix(context.store, fix);
  if (twin)
    throw new FlywheelError(
      "conflict",
      describeRejection(twin),
      `To take that back, run \`flywheel review ${twin.id} --reopen\`.`,
    );
  return context.store.fixes.add(fix, context.now());
}

export function prepareBrief(context: Context, members: Members<Observation>, options: BriefOptions): Brief {
  if (!areFailures(members)) throw onlyInOwnWords(members);
  return prepareRequest(context, members, options).brief;
}

/** Advice that a replay disproved is no better for being derived again. */
function wasRefuted({ store }: Context, derived: Fix, members: Members): boolean {
  return (
    listFixesFor(store, members).find((fix) => isSameFix(fix, derived) && fix.verdict !== null)?.verdict === "refuted"
  );
}

/** For a kind that only a writer can make, the remedy says so already. */
function withWriterHint(error: FlywheelError, members: Members, kind: FixKind | undefined): FlywheelError {
  if (isWork(members) || !isDerivable(kind)) return error;
  return new FlywheelError(error.code, error.message, `${error.remedy} With --llm, a model can write one.`);
}

function isWork([{ failure }]: Members): boolean {
  return failure.diagnosis.nature === "work";
}

function refuseWork(members: Members): void {
  if (!isWork(members)) return;
  const message = `No writer was asked about ${members[0].failure.cluster}: it is the ordinary feedback of development, not a mistake to prevent.`;
  throw new FlywheelError("no_fix_known", message, "Add --force-demo to ask all the same.");
}

function onlyInOwnWords([{ cluster, type }]: Members<Observation>): FlywheelError {
  const message = `No fix is known for ${cluster}: Flywheel derives none from ${detectorFor(type).noun}s, and asks no writer.`;
  return new FlywheelError("no_fix_known", message, "Write a note in your own words with --text.");
}
