import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./world.js";

const FENCE = /^```(\w*)\n(.*?)^```$/gms;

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
    commands: codeIn("sh", "bash", "shell", "console", "")
      .flatMap((code) => code.replaceAll("\\\n", " ").split("\n"))
      .filter((line) => /^[^#\s]/.test(line)),
    spans: [...prose.matchAll(/(?<![`\\])(`+)([^`].*?)(?<!`)\1(?!`)/gs)].map(([, , code]) => code.trim()),
    links: [...prose.matchAll(/\]\(([^)\s]+)\)/g)].map(([, target]) => target),
    anchors: [...prose.matchAll(/^#+ (.*)/gm)].map(([, heading]) => anchorOf(heading)),
  };
}

const docs = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
export const PAGES = ["README.md", "CHANGELOG.md", ...docs.map((name) => `docs/${name}`)].map(readPage);
