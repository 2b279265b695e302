import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Machine } from "../../core/model/machine.js";
import { isWithin } from "../../core/model/paths.js";
import { listEntries } from "./exposure.js";
import { listHiddenEntries, type View } from "./hidden-paths.js";
import { isKeptIn } from "./layer.js";
import type { Observer } from "./observer.js";
import type { SandboxJob } from "./sandbox.js";
import { HOME_SETTINGS, isProjectSettings, readSafeSettings } from "./tool-settings.js";

/** Bubblewrap's arguments that put something else in the place of what is hidden. */

const LINKS = "/.hidden";

/** `paths` are where the arguments mount or link something. */
interface Masks {
  readonly args: readonly string[];
  readonly paths: readonly string[];
}

export function blankMasks(secrets: readonly string[], empty: string): Masks {
  return {
    args: secrets.flatMap((path) => (isFolder(path) ? ["--tmpfs", path] : ["--ro-bind", empty, path])),
    paths: secrets,
  };
}

/** With `keepsWrites`, nothing is put into the home: it would be taken for the command's own work. */
export function observedMasks(
  observer: Observer,
  job: SandboxJob,
  view: View,
  machine: Machine,
  keepsWrites: boolean,
): Masks {
  const [folders, files] = [view.secrets.filter(isFolder), view.secrets.filter((path) => !isFolder(path))];
  const isFree = (path: string): boolean => !keepsWrites && !isKeptIn(job.base, path);
  const settings = HOME_SETTINGS.map((name) => join(machine.userHome, name)).filter(
    (path) =>
      existsSync(path) && !isFolder(path) && isFree(path) && !view.shown.some((folder) => isWithin(folder, path)),
  );
  const linked = [
    ...folders.flatMap((folder) => listEntries(folder).map(({ name }) => join(folder, name))),
    ...listHiddenEntries(view.shown, machine).filter((path) => !isWithin(machine.userHome, path) || isFree(path)),
  ];
  const bind = (path: string): string[] => {
    const text = settings.includes(path) || isProjectSettings(path) ? readSafeSettings(job.command, path) : null;
    return ["--bind", observer.createFile(path, text), path];
  };
  return {
    args: [
      ...["--bind", observer.links, LINKS],
      ...folders.flatMap((folder) => ["--tmpfs", folder]),
      ...[...files, ...settings].flatMap(bind),
      // An overlay records no reads, so each link only leads to the one that is watched.
      ...linked.flatMap((path) => ["--symlink", join(LINKS, observer.createLink(path)), path]),
    ],
    paths: [...view.secrets, ...settings, ...new Set(linked.map((path) => dirname(path)))],
  };
}

export function isFolder(path: string): boolean {
  return statSync(path).isDirectory();
}
