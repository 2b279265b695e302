// Rewrites src/label/translations.json from the gettext catalogues of the programs below.
// usage: node scripts/collect-translations.mjs [FOLDER]   (by default /usr/share/locale; needs gettext's msgunfmt and msgconv)
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const NOT_FOUND = "%s: command not found";
const MESSAGES = {
  libc: [
    "No such file or directory",
    "Permission denied",
    "Operation not permitted",
    "Read-only file system",
    "Is a directory",
    "Not a directory",
    "File exists",
    "Directory not empty",
    "Argument list too long",
    "No space left on device",
    "Connection refused",
    "Address already in use",
  ],
  bash: [
    " line ",
    "line %d: ",
    NOT_FOUND,
    "%s: cannot execute: required file not found",
    "%s: readonly variable",
    "%s: bad substitution",
    "syntax error near unexpected token `%s'",
    "syntax error: unexpected end of file",
    "unexpected EOF while looking for matching `%c'",
  ],
  sudoers: [NOT_FOUND],
  "command-not-found": [NOT_FOUND],
  coreutils: ["failed to run command %s"],
};

/** A catalogue's singular messages, by their English. */
function entriesOf(path) {
  // They warn of escapes in messages that we do not use.
  const options = { stdio: "pipe", maxBuffer: 2 ** 26 };
  const input = execFileSync("msgunfmt", [path], options);
  const text = execFileSync("msgconv", ["--no-wrap", "--to-code=UTF-8"], { ...options, input });
  const pairs = [...text.toString().matchAll(/^msgid (".*")\nmsgstr (".*")$/gm)];
  return new Map(pairs.map(([, english, other]) => [english, other]));
}

/** With `%` for each slot, plain colons, and neither the colon nor the full stop at its end. */
function shapeOf(message) {
  return message
    .replace(/%(?:\d\$)?[scd]/g, "%")
    .replace(/\s?[:：]\s?/g, ": ")
    .replace(/[\s:.。]+$/, "")
    .trim();
}

const folder = process.argv[2] ?? "/usr/share/locale";
const table = {};
for (const language of readdirSync(folder).filter((name) => !name.startsWith("en"))) {
  for (const [program, messages] of Object.entries(MESSAGES)) {
    const path = join(folder, language, "LC_MESSAGES", `${program}.mo`);
    const entries = existsSync(path) ? entriesOf(path) : new Map();
    for (const message of messages) {
      const translation = entries.get(JSON.stringify(message));
      if (translation === undefined) continue;
      // Bash puts the number after this one itself.
      const [english, other] = [message, JSON.parse(translation)].map((text) =>
        shapeOf(message === " line " ? `${text}%d` : text),
      );
      if (other !== english && other.split("%").length === english.split("%").length)
        table[english] = [...new Set([...(table[english] ?? []), other])].sort();
    }
  }
}
writeFileSync(new URL("../src/label/translations.json", import.meta.url), `${JSON.stringify(table, null, 2)}\n`);
