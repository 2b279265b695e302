import { appendFileSync, existsSync, mkdirSync, statSync } from "node:fs";
import { dirname, extname, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { FlywheelError, messageOf, systemCodeOf } from "../../core/model/errors.js";
import { obstacleAt, readStart, resolveLinks } from "./files.js";

/** A sort of file that a command writes where the user says. */
export interface OutputKind {
  /** Such as "the atlas". */
  readonly name: string;
  readonly format: "HTML" | "JSON";
  /** Matches how such a file begins, whichever release wrote it. */
  readonly opening: RegExp;
}

const OPENING_BYTES = 4096;
/** The usual one first. */
const EXTENSIONS = { HTML: [".html", ".htm"], JSON: [".json", ".txt", ".text"] } as const;
/** Any other ending, such as `.new`, a project's name or what `mktemp` makes up, promises no format. */
const FORMATS = [
  /\.(?:html?|md|mdx|mdc|mdown|mkd|markdown|rst|adoc|asciidoc|org|tex|te?xt|rtf|pdf|epub|docx?|odt|pptx?|ipynb)$/,
  /\.(?:json|jsonl|ndjson|sarif|ya?ml|toml|ini|xml|[ct]sv|xlsx?|ods|parquet|sql|db|sqlite3?)$/,
  /\.(?:svg|png|jpe?g|gif|webp|zip|tar|t?gz|xz|css|[cm]?[jt]sx?|py|sh)$/,
];
/** These stand for a stream even where the shell has pointed it at a file. */
const DESCRIPTOR = /^\/dev\/(?:stdout|stderr|fd\/\d+)$/;

/** One of our own HTML pages, recognised by its head up to the title. */
export function pageKind(name: string): OutputKind {
  const head = `<!doctype html>\\s+<html lang="en">\\s+<head>\\s+(?:<(?:meta|!--) [^>]*>\\s+)+`;
  const policy = `(?=[^]*<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'sha256-)`;
  return {
    name: `the ${name}`,
    format: "HTML",
    opening: new RegExp(`^${policy}${head}<title>Flywheel ${name}</title>`),
  };
}

/** Whether Flywheel wrote the file at `path`, as output of this kind. */
export function holdsOutput(path: string, { opening }: OutputKind): boolean {
  return existsSync(path) && statSync(path).isFile() && opening.test(readStart(path, OPENING_BYTES));
}

/** Why writing there would fail or lose something of the user's, or null. */
export function obstacleToOutput(path: string, kind: OutputKind): string | null {
  const obstacle = obstacleAt(path);
  if (obstacle !== null || !existsSync(path)) return obstacle;
  const stats = statSync(path);
  if (!stats.isFile()) return "it is not a regular file";
  return stats.size === 0 || holdsOutput(path, kind) ? null : "it would replace a file that holds something else";
}

/** Throws unless `writeOutput` may write there. Call it first where the output takes time or money to make. */
export function checkOutput(path: string, kind: OutputKind): void {
  const extension = extname(path).toLowerCase();
  const known: readonly string[] = EXTENSIONS[kind.format];
  const obstacle =
    explainingErrors(path, kind, () => (isStream(path) ? null : obstacleToOutput(resolve(path), kind))) ??
    (FORMATS.some((format) => format.test(extension)) && !known.includes(extension)
      ? `it is ${kind.format}, and that name ends in ${extension}`
      : null);
  if (obstacle !== null) throw cannotWrite(path, kind, obstacle);
}

/** Writes the file in one step, and only over an empty one or earlier output of the same kind. */
export function writeOutput(path: string, kind: OutputKind, content: string | Buffer, mode: number): void {
  checkOutput(path, kind);
  explainingErrors(path, kind, () => {
    if (isStream(path)) return appendFileSync(path, content);
    const real = resolveLinks(resolve(path));
    mkdirSync(dirname(real), { recursive: true });
    writeFileAtomic.sync(real, content, { mode });
  });
}

/** Whether it is a pipe or a device such as /dev/null, which holds nothing that writing would replace. */
function isStream(path: string): boolean {
  const stats = existsSync(path) ? statSync(path) : null;
  return stats !== null && (DESCRIPTOR.test(path) || stats.isFIFO() || stats.isCharacterDevice());
}

function explainingErrors<Result>(path: string, kind: OutputKind, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (systemCodeOf(error) === undefined) throw error;
    throw cannotWrite(path, kind, messageOf(error), error);
  }
}

function cannotWrite(path: string, { name, format }: OutputKind, reason: string, cause?: unknown): FlywheelError {
  const remedy = `Nothing there was changed. With --out, name a new file that ends in ${EXTENSIONS[format][0]}.`;
  return new FlywheelError("bad_input", `Cannot write ${name} to ${resolve(path)}: ${reason}.`, remedy, { cause });
}
