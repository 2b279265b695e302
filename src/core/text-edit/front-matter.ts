import type { Line } from "./lines.js";

export interface FrontMatter {
  /** Each top-level field as one line of text, with the index of the line that it starts on. */
  readonly fields: ReadonlyMap<string, { readonly text: string; readonly at: number }>;
  /** How many lines it takes, the hyphens included. */
  readonly length: number;
}

/** Clients accept front matter that is not valid YAML, such as a description with a colon, so this is no YAML parser. */
export function frontMatterOf(lines: readonly Line[]): FrontMatter {
  const isFence = ({ text }: Line): boolean => text.trimEnd() === "---";
  const end = lines[0] && isFence(lines[0]) ? lines.findIndex((line, at) => at > 0 && isFence(line)) : -1;
  const fields: { name: string; parts: string[]; at: number }[] = [];
  for (const [at, { text }] of lines.slice(0, Math.max(end, 0)).entries()) {
    const [, name, value = ""] = /^(\w[\w-]*):(.*)/.exec(text) ?? [];
    if (name) fields.push({ name, parts: [value.trim().replace(/^[|>][+-]?$/, "")], at });
    else if (!text.startsWith("#")) fields.at(-1)?.parts.push(text.trim().replace(/^- /, ""));
  }
  const textOf = (parts: readonly string[]): string =>
    parts
      .filter(Boolean)
      .map((part) => part.replace(/^(["'])(.*)\1$/, "$2"))
      .join(" ");
  return { fields: new Map(fields.map(({ name, parts, at }) => [name, { text: textOf(parts), at }])), length: end + 1 };
}
