import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { packagePath } from "../../platform/system/package.js";
import type { AtlasData } from "./data.js";
import { serialise } from "./size-budget.js";

const ICON =
  "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16' fill='none' stroke='%235b7fd6' " +
  "stroke-width='1.8'%3E%3Ccircle cx='8' cy='8' r='6.5'/%3E%3Cpath d='M8 8q-3-3 0-6.5M8 8q4.1-1.1 5.6 3.25M8 8q-1.1 4.1-5.6 3.25'/%3E%3C/svg%3E";

export interface Page {
  readonly html: string;
  /** The Content Security Policy that it holds. */
  readonly policy: string;
}

/** With data, a page that may make no request. Without, one that may ask only the server that sent it. */
export function renderPage(data: AtlasData | null): Page {
  const [script, style] = [asset("atlas.js"), asset("atlas.css")];
  const policy = [
    "default-src 'none'",
    `script-src ${sourceOf(script)}`,
    `style-src ${sourceOf(style)}`,
    "img-src data:",
    ...(data ? [] : ["connect-src 'self'"]),
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ].join("; ");
  const html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Flywheel atlas</title>
<link rel="icon" href="${ICON}">
<style>${style}</style>
</head>
<body>
<noscript>The atlas needs JavaScript, though no network.</noscript>
<div id="atlas"></div>
${data ? `<script type="application/json" id="data">${serialise(data)}</script>` : ""}
<script>${script}</script>
</body>
</html>
`;
  return { html, policy };
}

function asset(name: string): string {
  return readFileSync(packagePath("dist", "web", name), "utf8");
}

function sourceOf(inline: string): string {
  return `'sha256-${createHash("sha256").update(inline).digest("base64")}'`;
}
