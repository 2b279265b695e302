import type { Filter } from "../../core/model/cluster.js";
import { FlywheelError } from "../../core/model/errors.js";
import { type Fix, type FixKind, kindNamed, type StoredFix } from "../../core/model/fix.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import type { Context } from "../../platform/context.js";
import { rejectedTwin } from "../apply/rejected.js";
import { isSameFix } from "../kinds/same-fix.js";
import { type Wording, wordedFix } from "../propose/own-wording.js";
import { deriveFix, type ProposalRequest } from "../propose/propose.js";
import type { Brief } from "../writers/brief.js";
import { chooseWriter } from "../writers/choose.js";
import type { WriterOptions } from "../writers/writer.js";
import { commissionFor, writeFix } from "./draft-request.js";
import { alreadyRejected, describeRejection, fixesFor } from "./earlier.js";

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

/** Derives the fix that the transcripts hold. Only where they hold none that is still worth trying is a writer asked. */
export async function propose(context: Context, members: Members, options: ProposeOptions): Promise<StoredFix> {
  const { store, machine, now } = context;
  if (options.kind !== undefined) kindNamed(options.kind);
  if (options.text !== undefined) return proposeWorded(context, members, { ...options, text: options.text });
  if (options.command !== undefined)
    throw new FlywheelError("bad_input", "A command is given, but no text to go with it.", "Add --text.");
  const engagement = chooseWriter(options, store.home, machine);
  const derived = deriveAfresh(context, members, options);
  if (derived instanceof FlywheelError) {
    if (!engagement) throw withHint(derived, members);
    if (!options.force && options.kind !== "environment") refuseWork(members);
  } else if (!engagement || isWorthTrying(context, derived, members)) return store.fixes.add(derived, now());
  return writeFix(context, engagement, commissionFor(context, members, options));
}

function proposeWorded(context: Context, members: Members, options: ProposeOptions & Wording): StoredFix {
  if (options.writer || options.llmCommand || (options.llm && options.llm !== "none"))
    throw new FlywheelError("bad_input", "Your own text needs no writer.", "Give only one of --text and --llm.");
  const fix = wordedFix(context, members, options);
  const twin = rejectedTwin(context.store, fix);
  if (twin)
    throw new FlywheelError(
      "conflict",
      describeRejection(twin),
      `To take that back, run \`flywheel review ${twin.id} --reopen\`.`,
    );
  return context.store.fixes.add(fix, context.now());
}

export function briefFor(context: Context, members: Members, options: BriefOptions): Brief {
  return commissionFor(context, members, options).brief;
}

/** The fix that needs no model, or why there is none to propose. */
function deriveAfresh(context: Context, members: Members, request: ProposalRequest): Fix | FlywheelError {
  const derived = deriveFix(context, members, request);
  const twin = derived instanceof FlywheelError ? undefined : rejectedTwin(context.store, derived);
  return twin ? alreadyRejected(twin) : derived;
}

/** Stock advice knows nothing of this project, and advice that a replay disproved is no better for being derived again. */
function isWorthTrying({ store }: Context, derived: Fix, members: Members): boolean {
  const latest = fixesFor(store, members).find((fix) => isSameFix(fix, derived) && fix.verdict !== null);
  return derived.source === "recoveries" && latest?.verdict !== "refuted";
}

function withHint(error: FlywheelError, members: Members): FlywheelError {
  if (members[0].failure.diagnosis.nature === "work" || error.remedy.includes("--llm")) return error;
  return new FlywheelError(error.code, error.message, `${error.remedy} With --llm, a model can write one.`);
}

function refuseWork(members: Members): void {
  const { cluster, diagnosis } = members[0].failure;
  if (diagnosis.nature !== "work") return;
  const message = `No writer was asked about ${cluster}: it is the ordinary feedback of development, not a mistake to prevent.`;
  throw new FlywheelError("no_fix_known", message, "Add --force-demo to ask all the same.");
}
