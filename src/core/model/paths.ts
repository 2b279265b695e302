import { dirname, isAbsolute, normalize, relative } from "pathe";

/** `path` relative to `root` ("." for the root itself), or null if it lies outside. Both must be absolute. */
export function relativeWithin(root: string, path: string): string | null {
  if (!isAbsolute(root) || !isAbsolute(path)) return null;
  const inner = relative(root, path);
  if (inner === ".." || inner.startsWith("../") || isAbsolute(inner)) return null;
  return inner || ".";
}

export function isWithin(root: string, path: string): boolean {
  return relativeWithin(root, path) !== null;
}

/** And with none at its end. */
export function withForwardSlashes(path: string): string {
  return normalize(path).replace(/(?<=.)\/$/, "");
}

/** The path itself and each folder above it. */
export function foldersAround(path: string): string[] {
  const folders = [withForwardSlashes(path)];
  for (const folder of folders) if (!folders.includes(dirname(folder))) folders.push(dirname(folder));
  return folders;
}

export function isMarkdown(path: string): boolean {
  return /\.(?:md|mdc|markdown)$/i.test(path);
}
