/** How what decides asks about the disk, since it looks at nothing itself. */
export interface ProjectFiles {
  /** Null unless there is a small file at that path. */
  read(path: string): string | null;
  exists(path: string): boolean;
  resolveLinks(path: string): string;
  /** The folders of a project, relative to it, that hold one of `paths`. Null if there are too many to tell. */
  foldersHolding(project: string, paths: readonly string[]): string[] | null;
}
