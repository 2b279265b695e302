/** How what decides asks about the disk, since it looks at nothing itself. */
export interface ProjectFiles {
  /** Null unless there is a small file at that path. */
  read(path: string): string | null;
  exists(path: string): boolean;
  resolveLinks(path: string): string;
  /** The folders of a project, relative to it, from which `path` leads to something. Null if there are too many to tell. */
  foldersHolding(project: string, path: string): string[] | null;
}
