import { isAbsolute, relative, resolve } from "node:path";
import { PROTECTED_PATHS } from "../../clients/registry.js";
import type { EnvironmentChange } from "../../core/model/change.js";
import type { Scope } from "../../core/model/fix.js";
import { isMarkdown, isWithin } from "../../core/model/paths.js";
import { singleSpaced } from "../../core/model/text.js";
import { findText, isSameReplacement, type Replacement } from "../../core/text-edit/replacement.js";
import { obstacleAt, readSmallFile, resolveLinks } from "../../platform/system/files.js";
import { isOffLimits } from "../gate/paths.js";
import { badDraft, type Kind } from "./kind.js";

type EnvironmentDraft =
  /** `path` is relative to the project. An empty `find` creates the file. */
  | { readonly advice: string; readonly path: string; readonly find: string; readonly replace: string }
  | { readonly advice: string; readonly setup: string };

const PURPOSE = "One sentence on what this changes and why";
/** Well within what any system takes for a whole path. */
const MAX_PATH_BYTES = 512;

/** A change after which the unchanged command works: an edit to a project file, or a command for the user to run. */
export const environment: Kind<"environment", EnvironmentChange, EnvironmentDraft> = {
  name: "environment",
  noun: "an environment fix",
  drafting: {
    forms: [
      {
        use: "A project file is wrong, and the unchanged command should work.",
        fields: {
          advice: PURPOSE,
          path: "Relative to the project",
          find: "Text that occurs exactly once in that file, or the empty string to create the file",
          replace: "What takes its place",
        },
        mayBeEmpty: ["find", "replace"],
      },
      {
        use: "Something must be installed or generated, and the unchanged command should then work.",
        fields: { advice: PURPOSE, setup: "One shell command, run from the project's root" },
      },
    ],
    adviceField: "advice",
    isOfferedByDefault: true,
    requires: "project",
    claimsTarget: (path) => !isMarkdown(path),
    fromAdvice: null,
    placeholder: (advice) => ({ advice, setup: "true" }),
    fromDraft(draft, { scope, project }) {
      if ("setup" in draft) {
        if (!/^.+$/.test(draft.setup.trim())) throw badDraft('"setup" must be one command line.');
        return { correction: null, edit: null, setup: draft.setup.trim() };
      }
      // A file belongs to one project, even if the failure is met in several.
      const narrowed: Scope = scope.kind === "machine" && project ? { kind: "project", root: project } : scope;
      return { scope: narrowed, correction: null, edit: checkedReplacement(draft, projectRoot(narrowed)), setup: null };
    },
    toDraft(fix) {
      if (fix.edit === null) return { advice: fix.advice, setup: fix.setup };
      const { path, find, replace } = fix.edit;
      return { advice: fix.advice, path: relative(projectRoot(fix.scope), path), find, replace };
    },
  },
  isSame: (one, other) =>
    one.edit && other.edit
      ? isSameReplacement(one.edit, other.edit)
      : singleSpaced(one.setup ?? "") === singleSpaced(other.setup ?? ""),
  loading: null,
  metric: "recurrence",
  trial: null,
  fieldTrial: () => null,
};

function projectRoot(scope: Scope): string {
  if (scope.kind === "machine") throw badDraft("This failure belongs to no project, so there is no file to edit.");
  return scope.root;
}

function checkedReplacement({ path: name, find, replace }: Replacement, root: string): Replacement {
  if (name === "" || isAbsolute(name) || /[\\\0]/.test(name))
    throw badDraft('"path" must name a file relative to the project, with forward slashes.');
  if (Buffer.byteLength(name) > MAX_PATH_BYTES) throw badDraft('"path" is too long.');
  if (find === replace) throw badDraft('"find" and "replace" are the same, so nothing would change.');
  const path = resolve(root, name);
  const real = resolveLinks(path);
  // What is wrong with `find` tells the writer about the file, so that is said only of a file that it may edit.
  if (
    isWithin(resolveLinks(root), real) &&
    !isOffLimits(path, root, PROTECTED_PATHS) &&
    !isOffLimits(real, resolveLinks(root), PROTECTED_PATHS)
  )
    checkOccursOnce(name, real, find);
  return { path, find, replace };
}

function checkOccursOnce(name: string, path: string, find: string): void {
  const obstacle = obstacleAt(path);
  if (obstacle) throw badDraft(`"path" cannot name a file: ${obstacle}.`);
  const content = readSmallFile(path);
  if (content === null) {
    if (find !== "") throw badDraft(`${name} does not exist. To create it, leave "find" empty.`);
    return;
  }
  if (find === "") throw badDraft(`${name} exists, so "find" must quote text that occurs in it exactly once.`);
  const places = findText(content, find).length;
  if (places === 0) throw badDraft(`"find" does not occur in ${name}. Quote the file exactly.`);
  if (places > 1) throw badDraft(`"find" occurs more than once in ${name}. Quote more of the text around it.`);
}
