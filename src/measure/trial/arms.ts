import { rmSync, writeFileSync } from "node:fs";
import { editsInstructions } from "../../core/model/change.js";
import type { Fix } from "../../core/model/fix.js";
import type { Machine } from "../../core/model/machine.js";
import { relativeWithin } from "../../core/model/paths.js";
import { type DriverName, NO_DELIVERY } from "../../core/model/run.js";
import { editorFor } from "../../core/text-edit/editor.js";
import { resolveWithin } from "../../fix/kinds/instruction-files.js";
import type { Arms, TrialSite } from "../../fix/kinds/kind.js";
import { withoutEdit } from "../../fix/kinds/note.js";
import { readSmallFile } from "../../platform/system/files.js";
import { instructionFileFor } from "../runs/delivery.js";
import { clientOfDriver } from "../runs/driver-names.js";
import { type Subject, trialDeliveryOf } from "./subject.js";

type TaskSite = Pick<TrialSite, "machine" | "snapshot" | "project"> & { readonly driver: DriverName };

/** The two arms differ by the treatment alone. */
export function armsOf({ fix, treatment }: Subject, { driver, ...site }: TaskSite): Arms {
  if (fix === null) return { control: NO_DELIVERY, treated: NO_DELIVERY };
  const { arms, placebo } = trialDeliveryOf(fix);
  const given = treatment === "placebo" ? placebo(fix) : fix;
  if (given === null) throw new Error(`${fix.id} has no placebo.`);
  const both = arms(given, { ...site, client: clientOfDriver(driver), instructionFile: instructionFileFor(driver) });
  return treatment === "nothing" ? { control: both.control, treated: both.control } : both;
}

/** Whether the fix, once applied, would be loaded by a session in this project. */
export function reachesProject(fix: Fix | null, project: string, machine: Machine): boolean {
  return fix === null || trialDeliveryOf(fix).reaches(fix, project, machine);
}

/** Removes the fix from a checkout of `project` that already holds it. */
export function takeOutOf(checkout: string, fix: Fix | null, project: string): void {
  if (fix === null || !editsInstructions(fix)) return;
  const name = relativeWithin(project, fix.edit.path);
  const path = name && resolveWithin(checkout, name);
  const content = path && readSmallFile(path);
  if (!path || !content) return;
  if (editorFor(fix.edit).action === "create") rmSync(path);
  else writeFileSync(path, withoutEdit(content, fix.edit));
}
