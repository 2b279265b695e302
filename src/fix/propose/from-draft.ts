import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import type { LocalClient } from "../../clients/client.js";
import { LOCAL_CLIENTS, localClientNamed } from "../../clients/registry.js";
import { distinct } from "../../core/model/collections.js";
import type { Correction } from "../../core/model/correction.js";
import type { Author, Draft } from "../../core/model/draft.js";
import { FlywheelError } from "../../core/model/errors.js";
import {
  type Content,
  type Criterion,
  type Fix,
  type FixKind,
  kindNamed,
  type Scope,
  type Witness,
} from "../../core/model/fix.js";
import { contentId } from "../../core/model/hash.js";
import type { Machine } from "../../core/model/machine.js";
import { isWithin } from "../../core/model/paths.js";
import { faultInSkill, SKILL_FILE, type Skill, skillIn, skillLines } from "../../core/model/skill.js";
import { REDACTED, redact } from "../../core/redact/redact.js";
import { findText, type Replacement } from "../../core/text-edit/replacement.js";
import { isAboutClientTools } from "../../diagnose/cluster/locus.js";
import type { Members } from "../../diagnose/cluster/summarise.js";
import { findWorkaround } from "../../diagnose/cluster/workaround.js";
import { obstacleAt, readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { isOffLimits } from "../gate/paths.js";
import { type Audience, audiencesOf, noFixKnown } from "./advice.js";
import { advisedForm, correctionTo } from "./advised-form.js";
import { noteIn, sharedFile } from "./note.js";
import { filingScope } from "./scope.js";

/** Well within what any system takes for a whole path. */
const MAX_PATH_BYTES = 512;

export const PERSON: Author = { writer: "person", model: null, brief: null };

/** Where a written fix would apply. */
export interface Briefing extends Audience {
  /** The target that was asked for, else the file that a note would go into. */
  readonly targetPath: string;
}

export interface DraftContext {
  readonly briefing: Briefing;
  readonly criterion: Criterion;
  readonly author: Author;
  readonly target?: string | undefined;
  /** The rule behind the draft's command, where it is known already. */
  readonly correction?: Correction | null;
}

/** All of a fix that its draft has no say in. */
interface Setting {
  readonly cluster: string;
  readonly scope: Scope;
  readonly criterion: Criterion;
  readonly author: Author;
  readonly replaces?: string;
}

interface Places {
  readonly agent: LocalClient;
  /** The clients that met the failure. */
  readonly met: readonly string[];
  readonly noteFile: string;
  readonly skillsFolder: string;
  readonly machine: Machine;
}

export function briefingFor(
  members: Members,
  { kind, target }: { readonly kind?: FixKind | undefined; readonly target?: string | undefined },
  machine: Machine,
): Briefing {
  if (kind !== undefined) kindNamed(kind);
  if (kind === "guard" && target !== undefined)
    throw new FlywheelError("bad_input", "A guard is kept by Flywheel, so it takes no target.", "Leave out --target.");
  const audiences = audiencesOf(members);
  const inProject = kind === "environment" ? audiences.find(({ scope }) => scope.kind === "project") : undefined;
  const audience = inProject ?? audiences[0];
  if (!audience) throw noFixKnown(members);
  return { ...audience, targetPath: noteFileFor(audience, target, machine) };
}

export function noteFileFor(audience: Audience, target: string | undefined, machine: Machine): string {
  if (target !== undefined) return resolve(target);
  const { agent, members } = audience;
  const scope = filingScope(audience);
  // Advice on one client's tools is of no use to another.
  return isAboutClientTools(members, findWorkaround(members))
    ? agent.instructions.noteFile(scope, machine)
    : sharedFile(agent, clientsOf(members), scope, machine);
}

export function clientsOf(members: Members): string[] {
  return distinct(members.map(({ agent }) => agent));
}

/** Throws `bad_input`, in words that the writer can act on, for a draft that cannot be a fix. The gate judges the rest. */
export function fixFromDraft(
  draft: Draft,
  { briefing, criterion, author, target, correction }: DraftContext,
  machine: Machine,
): Fix {
  const { agent, members } = briefing;
  const project = criterion.witnesses[0]?.project ?? members.at(-1)?.project;
  const needsProject = draft.kind === "environment" && briefing.scope.kind === "machine" && "path" in draft;
  const scope: Scope = needsProject && project ? { kind: "project", root: project } : briefing.scope;
  const places = {
    agent,
    met: clientsOf(members),
    machine,
    noteFile: target === undefined ? briefing.targetPath : resolve(target),
    skillsFolder:
      target === undefined ? agent.instructions.skillsFolder(filingScope(briefing), machine) : skillsFolderOf(target),
  };
  const fix = build(draft, { cluster: members[0].failure.cluster, scope, criterion, author }, places, correction);
  if (target !== undefined) checkTarget(fix, resolve(target));
  return fix;
}

export function draftOf(fix: Fix): Draft {
  const { advice } = fix;
  const command = fix.correction && advisedForm(fix.correction, fix.criterion);
  switch (fix.kind) {
    case "note":
      return { kind: "note", advice, ...(command ? { command } : {}) };
    case "guard":
      return { kind: "guard", advice, command: command ?? "" };
    case "skill":
      return { kind: "skill", ...(skillIn(fix.edit.lines) as Skill) };
    case "environment": {
      if (fix.edit === null) return { kind: "environment", advice, setup: fix.setup };
      const { path, find, replace } = fix.edit;
      return { kind: "environment", advice, path: relative(projectRoot(fix.scope), path), find, replace };
    }
  }
}

/** A person's version of a fix. It has an id of its own, and so none of the old one's evidence. */
export function editedFix(fix: Fix, draft: Draft, machine: Machine): Fix {
  if (draft.kind !== fix.kind) throw refusal(`The kind must stay "${fix.kind}".`);
  const { cluster, scope, criterion } = fix;
  const [agent, path] =
    "agents" in fix ? [localClientNamed(fix.agents[0]), fix.edit.path] : [LOCAL_CLIENTS[0] as LocalClient, ""];
  const places = {
    agent,
    met: "agents" in fix ? fix.agents : [],
    machine,
    noteFile: path,
    skillsFolder: skillsFolderOf(path),
  };
  const kept = commandOf(draft) === commandOf(draftOf(fix)) ? fix.correction : null;
  return build(draft, { cluster, scope, criterion, author: PERSON, replaces: fix.id }, places, kept);
}

function build(draft: Draft, setting: Setting, places: Places, kept: Correction | null = null): Fix {
  for (const [field, text] of Object.entries(draft)) {
    // These speak of a command. Any other would put the mark into a project's file, or have it run.
    const mayMark = field === "advice" || field === "command";
    // The gate would block it too, but by then the store would hold it.
    if (typeof text === "string" && ((text.includes(REDACTED) && !mayMark) || redact(text) !== text))
      throw refusal(`"${field}" holds a secret, or the mark of a removed one. Leave that part out.`);
  }
  const command = commandOf(draft);
  const correction = kept ?? (command ? correctionTo(command, setting.criterion) : null);
  if (draft.kind === "note" && command && correction === null) throw untestable(setting.criterion);
  const content = contentOf(draft, setting, places, correction);
  return { id: contentId("fx", content), ...content };
}

function contentOf(draft: Draft, setting: Setting, places: Places, correction: Correction | null): Content {
  const { writer } = setting.author;
  const source = writer === "person" ? "person" : writer === "echo" ? "placeholder" : "model";
  const advice = inOneLine(draft.kind === "skill" ? draft.description : draft.advice);
  if (advice === "") throw refusal(`"${draft.kind === "skill" ? "description" : "advice"}" is empty.`);
  const common = { ...setting, source, advice } as const;
  switch (draft.kind) {
    case "note":
      return {
        kind: "note",
        ...common,
        correction,
        ...noteIn(places.noteFile, common, places.agent, places.machine, places.met),
      };
    case "guard":
      if (correction === null) throw noRule(setting.criterion);
      return { kind: "guard", ...common, correction };
    case "skill": {
      const skill = { name: draft.name, description: advice, body: draft.body.trim() };
      const fault = faultInSkill(skill);
      if (fault) throw refusal(fault);
      const path = join(places.skillsFolder, skill.name, SKILL_FILE);
      const edit = { path, anchor: [], side: "after", lines: skillLines(skill) } as const;
      return { kind: "skill", ...common, correction: null, agents: [places.agent.name], edit };
    }
    case "environment": {
      const change =
        "setup" in draft
          ? { edit: null, setup: setupOf(draft.setup) }
          : { edit: replacementOf(draft, projectRoot(setting.scope)), setup: null };
      return { kind: "environment", ...common, correction: null, ...change };
    }
  }
}

function setupOf(command: string): string {
  if (!/^.+$/.test(command.trim())) throw refusal('"setup" must be one command line.');
  return command.trim();
}

function replacementOf({ path: name, find, replace }: Replacement, root: string): Replacement {
  if (name === "" || isAbsolute(name) || /[\\\0]/.test(name))
    throw refusal('"path" must name a file relative to the project, with forward slashes.');
  if (Buffer.byteLength(name) > MAX_PATH_BYTES) throw refusal('"path" is too long.');
  if (find === replace) throw refusal('"find" and "replace" are the same, so nothing would change.');
  const path = resolve(root, name);
  const real = resolveLinks(path);
  // What is wrong with an anchor tells the writer about the file, so that is said only of a file that it may edit.
  if (isWithin(resolveLinks(root), real) && !isOffLimits(path, root) && !isOffLimits(real, resolveLinks(root)))
    checkAnchor(name, real, find);
  return { path, find, replace };
}

function checkAnchor(name: string, path: string, find: string): void {
  const obstacle = obstacleAt(path);
  if (obstacle) throw refusal(`"path" cannot name a file: ${obstacle}.`);
  const content = readSmallFile(path);
  if (content === null) {
    if (find !== "") throw refusal(`${name} does not exist. To create it, leave "find" empty.`);
    return;
  }
  if (find === "") throw refusal(`${name} exists, so "find" must quote text that occurs in it exactly once.`);
  const places = findText(content, find).length;
  if (places === 0) throw refusal(`"find" does not occur in ${name}. Quote the file exactly.`);
  if (places > 1) throw refusal(`"find" occurs more than once in ${name}. Quote more of the text around it.`);
}

function checkTarget(fix: Fix, target: string): void {
  const path = fix.kind === "guard" ? undefined : fix.edit?.path;
  if (path === target || (fix.kind === "skill" && path && dirname(dirname(path)) === target)) return;
  const hint = fix.kind === "skill" ? " A skill is a SKILL.md in a folder that has the skill's name." : "";
  throw refusal(`The fix must write ${target}, and this one writes ${path ?? "no file"}.${hint}`);
}

/** A target is a skill's own file, or a folder of skills. */
function skillsFolderOf(target: string): string {
  return /\.md$/i.test(basename(target)) ? dirname(dirname(resolve(target))) : resolve(target);
}

function projectRoot(scope: Scope): string {
  if (scope.kind === "machine") throw refusal("This failure belongs to no project, so there is no file to edit.");
  return scope.root;
}

function commandOf(draft: Draft): string | undefined {
  return "command" in draft ? draft.command : undefined;
}

function inOneLine(text: string): string {
  return text
    .split(/[ \t\r\n]+/)
    .join(" ")
    .trim();
}

function noRule({ witnesses: [witness] }: Criterion): FlywheelError {
  return refusal(
    witness
      ? ruleForCommand(witness)
      : "A guard needs a recorded shell command, and this failure has none. Write a note.",
  );
}

function untestable({ witnesses: [witness] }: Criterion): FlywheelError {
  const reason = witness ? ruleForCommand(witness) : 'This failure has no recorded command to test "command" against.';
  return refusal(`${reason} Without "command", the note is kept as unproven.`);
}

function ruleForCommand({ command }: Witness): string {
  return `"command" must be \`${command}\` with one change: other leading words, a wrapper dropped, a flag, a variable, a script sourced first, or another directory.`;
}

function refusal(message: string): FlywheelError {
  return new FlywheelError("bad_input", message, "Correct the draft. Nothing was stored.");
}
