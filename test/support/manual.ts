import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./world.js";

const FENCE = /^```(\w*)\n(.*?)^```$/gms;

/**
 * A block's commands, each with the lines that it is shown to print. In a `console` block a command follows `$ `, and a
 * line of `…` stands for output that is left out.
 */
function commandsIn({ language, code }) {
  const lines = code.replaceAll("\\\n", " ").split("\n");
  if (language === "sh") return lines.filter((line) => /^[^#\s]/.test(line)).map((line) => ({ line, output: [] }));
  if (language !== "console") return [];
  const commands = [];
  for (const line of lines) {
    if (line.startsWith("$ ")) commands.push({ line: line.slice(2), output: [] });
    else if (line !== "" && line !== "…") commands.at(-1).output.push(line);
  }
  return commands;
}

/** A page's code blocks, and the rest of its text with the code spans and links in it. */
function readPage(path) {
  const text = readFileSync(join(ROOT, path), "utf8");
  const blocks = [...text.matchAll(FENCE)].map(([, language, code]) => ({ language, code }));
  const codeIn = (...languages) =>
    blocks.filter(({ language }) => languages.includes(language)).map(({ code }) => code);
  const prose = text.replace(FENCE, "");
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  return {
    path,
    text,
    codeIn,
    commands: blocks.flatMap(commandsIn),
    spans: [...prose.matchAll(/(?<![`\\])(`+)([^`].*?)(?<!`)\1(?!`)/gs)].map(([, , code]) => code.trim()),
    links: [...prose.matchAll(/\]\(([^)\s]+)\)/g)].map(([, target]) => target),
    anchors: [...prose.matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading)),
  };
}

const docs = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
export const PAGES = ["README.md", "CHANGELOG.md", ...docs.map((name) => `docs/${name}`)].map(readPage);
