import { rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { LocalClient } from "../../clients/client.js";
import { localClientNamed } from "../../clients/registry.js";
import type { Edit } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import { isWithin, relativeWithin } from "../../core/model/paths.js";
import { type Delivery, type DriverName, NO_DELIVERY, type TextFile } from "../../core/model/run.js";
import { SKILL_FILE, skillLines } from "../../core/model/skill.js";
import { guardRuleOf } from "../../core/shell/guard.js";
import { applyEdit, blockNow, revertEdit } from "../../core/text-edit/edit.js";
import { linesOf } from "../../core/text-edit/lines.js";
import { placeNote } from "../../fix/propose/note.js";
import { readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { instructionFileFor } from "../runs/delivery.js";
import type { Subject, Treatable } from "./subject.js";

const CLIENT_DRIVERS: readonly DriverName[] = ["claude", "codex", "gemini"];
const PERSONAL = { kind: "machine" } as const;
const FILLER = "This line is here on purpose, and asks for nothing.";
const FILLER_SKILL = "nothing-in-particular";

type Filed = Exclude<Treatable, { kind: "guard" }>;

export interface Arms {
  readonly control: Delivery;
  readonly treated: Delivery;
}

/** Where a task runs. */
export interface Site {
  readonly driver: DriverName;
  readonly machine: Machine;
  /** The files that it starts from. */
  readonly snapshot: string;
  /** The project as it is today, if they are a checkout of one. */
  readonly project: string | null;
}

export function clientOf(driver: DriverName): LocalClient | null {
  return CLIENT_DRIVERS.includes(driver) ? localClientNamed(driver) : null;
}

/** The two arms differ by the treatment alone, and both are watched for it. */
export function armsOf({ cluster, fix, treatment }: Subject, site: Site): Arms {
  if (fix === null) return { control: NO_DELIVERY, treated: NO_DELIVERY };
  if (fix.kind === "guard") {
    const guards =
      treatment === "fix"
        ? [{ cluster, correction: guardRuleOf(fix.correction, fix.criterion), advice: fix.advice }]
        : [];
    return { control: NO_DELIVERY, treated: { ...NO_DELIVERY, guards } };
  }
  const given = treatment === "placebo" ? placeboFor(fix) : fix;
  const [without, withIt] = given.kind === "skill" ? skillFiles(given, site) : noteFiles(given, site);
  // Codex lists a skill by its name and file, without its description.
  const watchFor = given.kind === "skill" ? [given.advice, `${nameOf(given)}/${SKILL_FILE}`] : [given.advice];
  const control = { files: without, guards: [], watchFor };
  return { control, treated: treatment === "nothing" ? control : { ...control, files: withIt } };
}

/** Whether the fix, once applied, would be loaded by a session in this project. */
export function reachesProject(fix: Treatable | null, project: string, machine: Machine): boolean {
  return fix === null || fix.kind === "guard" || isPersonal(fix, machine) || isWithin(project, fix.edit.path);
}

/** Removes the fix from a checkout of `project` that already holds it. */
export function takeOutOf(checkout: string, fix: Treatable | null, project: string): void {
  if (fix === null || fix.kind === "guard") return;
  const name = relativeWithin(project, fix.edit.path);
  const path = name && fileIn(checkout, name);
  const content = path && readSmallFile(path);
  if (!path || !content) return;
  if (fix.kind === "skill") rmSync(path);
  else writeFileSync(path, withoutNote(content, fix.edit));
}

/** Both arms get the instruction file as it is today, since that is what the note would be added to. */
function noteFiles(fix: Filed, site: Site): [without: TextFile[], withIt: TextFile[]] {
  const { path, content } = instructionsAt(fix, site);
  const base = content && withoutNote(content, fix.edit);
  const edit = placeNote(path, base, [...fix.edit.lines], clientOf(site.driver)?.instructions.defaultLimit ?? null);
  const file = (bytes: Uint8Array): TextFile[] => [{ path, text: new TextDecoder().decode(bytes) }];
  return [base ? file(base) : [], file(applyEdit(base ?? new Uint8Array(), edit) as Uint8Array)];
}

function instructionsAt(fix: Filed, site: Site): { path: string; content: Uint8Array | null } {
  const { driver, machine, snapshot, project } = site;
  const client = clientOf(driver);
  if (client && isPersonal(fix, machine)) {
    const own = client.instructions.noteFile(PERSONAL, machine);
    const path = inHome(join(client.folders.config(plain(machine)), basename(own)), machine);
    return { path, content: readSmallFile(own) };
  }
  const root = project ?? snapshot;
  const asProposed = client && project && fix.agents.includes(client.name) && relativeWithin(project, fix.edit.path);
  const loaded = client && relative(root, client.instructions.noteFile({ kind: "project", root }, machine));
  const path = asProposed || loaded || instructionFileFor(driver);
  const then = fileIn(snapshot, path);
  const today = project === null ? null : readSmallFile(join(project, path));
  return { path, content: today ?? (then === null ? null : readSmallFile(then)) };
}

function skillFiles(fix: Filed, { driver, machine }: Site): [without: TextFile[], withIt: TextFile[]] {
  const client = clientOf(driver);
  const folder =
    client && isPersonal(fix, machine)
      ? inHome(client.instructions.skillsFolder(PERSONAL, plain(machine)), machine)
      : (client?.instructions.skillsFolder({ kind: "project", root: "." }, machine) ?? ".agents/skills");
  return [[], [{ path: join(folder, nameOf(fix), SKILL_FILE), text: `${fix.edit.lines.join("\n")}\n` }]];
}

/** In the same place and about as long, with nothing to say. */
function placeboFor(fix: Filed): Filed {
  const filler = (length: number): string =>
    Array(Math.max(Math.round(length / FILLER.length), 1))
      .fill(FILLER)
      .join(" ");
  const advice = filler(fix.advice.length);
  if (fix.kind === "note") {
    const lines = fix.edit.lines.map((line) => line.replace(fix.advice, advice));
    return { ...fix, advice, edit: { ...fix.edit, lines } };
  }
  const body = filler(fix.edit.lines.join("\n").length - advice.length);
  const path = join(dirname(dirname(fix.edit.path)), FILLER_SKILL, SKILL_FILE);
  return {
    ...fix,
    advice,
    edit: { ...fix.edit, path, lines: skillLines({ name: FILLER_SKILL, description: advice, body }) },
  };
}

/** The note goes whatever its words now are: it may have been edited, or be an earlier one on the same failure. */
function withoutNote(content: Uint8Array, edit: Edit): Uint8Array {
  const lines = blockNow(linesOf(content), edit);
  return (lines && revertEdit(content, { ...edit, lines })) ?? content;
}

function isPersonal(fix: Filed, machine: Machine): boolean {
  const client = localClientNamed(fix.agents[0]);
  const own =
    fix.kind === "skill"
      ? client.instructions.skillsFolder(PERSONAL, machine)
      : client.instructions.noteFile(PERSONAL, machine);
  return [own, client.folders.config(machine)].some((place) =>
    isWithin(resolveLinks(place), resolveLinks(fix.edit.path)),
  );
}

/** Null where a link leads out of the folder, to a file of the user's. */
function fileIn(folder: string, name: string): string | null {
  const path = resolveLinks(join(folder, name));
  return isWithin(resolveLinks(folder), path) ? path : null;
}

function nameOf({ edit }: Filed): string {
  return basename(dirname(edit.path));
}

/** In the sandbox a client's folder is in its usual place, wherever the user's is. */
function plain(machine: Machine): Machine {
  return { ...machine, env: {} };
}

function inHome(path: string, { userHome }: Machine): string {
  return join("~", relative(userHome, path));
}
