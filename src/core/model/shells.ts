/** A closed list, so that no text from a transcript ever names a program to start. */
const SHELLS = ["bash", "zsh", "sh", "dash", "fish", "powershell", "cmd"] as const;

export type ShellName = (typeof SHELLS)[number];

/** The shell that a name or a path stands for, such as `/bin/zsh` or `pwsh.exe`. */
export function shellNamed(path: string | null): ShellName | null {
  const name = /([^\\/]*?)(?:\.exe)?$/.exec(path?.slice(-32).toLowerCase() ?? "")?.[1];
  return name === "pwsh" ? "powershell" : (SHELLS.find((each) => each === name) ?? null);
}
