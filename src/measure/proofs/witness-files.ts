import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import * as v from "valibot";
import { FlywheelError, messageOf } from "../../core/model/errors.js";

/** A witness as flywheel 0.1 wrote it, in an episode or in a cluster, or as a fix's criterion holds it. */
const WITNESS = v.object({
  cmd: v.nullish(v.string()),
  command: v.nullish(v.string()),
  cwd: v.nullish(v.string()),
  directory: v.nullish(v.string()),
  replayable: v.nullish(v.boolean()),
  observed_exit_code: v.nullish(v.number()),
  observedExitCode: v.nullish(v.number()),
});
const CONTAINER_KEYS = ["witnesses", "witness", "failure", "criterion"];

interface ListedWitness {
  readonly command: string;
  readonly directory: string;
  readonly exitCode: number | null;
}

/** The witnesses in a JSON file, or in each of a folder's. */
export function readWitnesses(path: string): ListedWitness[] {
  if (!existsSync(path))
    throw new FlywheelError(
      "not_found",
      `There is nothing at ${path}.`,
      "Name a JSON file of witnesses, or a folder of them.",
    );
  const inFolder = (): string[] =>
    readdirSync(path)
      .filter((name) => name.endsWith(".json"))
      .sort()
      .map((name) => join(path, name));
  const witnesses = (statSync(path).isDirectory() ? inFolder() : [path]).flatMap((file) =>
    witnessesIn(readJson(file), file),
  );
  if (witnesses.length === 0) throw badFile(`${path} holds no witness that can be run.`);
  return witnesses;
}

function readJson(file: string): unknown {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch (error) {
    throw badFile(`${file} cannot be read as JSON: ${messageOf(error)}.`, { cause: error });
  }
}

function witnessesIn(value: unknown, file: string): ListedWitness[] {
  if (Array.isArray(value)) return value.flatMap((item) => witnessesIn(item, file));
  if (typeof value !== "object" || value === null) return [];
  const held = Object.entries(value).filter(([key]) => CONTAINER_KEYS.includes(key));
  if (held.length > 0) return held.flatMap(([, inner]) => witnessesIn(inner, file));

  const { success, output } = v.safeParse(WITNESS, value);
  if (!success) throw badFile(`${file} holds a witness with a field of the wrong type.`);
  const [command, directory] = [output.cmd ?? output.command, output.cwd ?? output.directory];
  if (!command || output.replayable === false) return [];
  if (!directory || !isAbsolute(directory)) throw badFile(`${file} holds a witness with no absolute directory.`);
  return [{ command, directory, exitCode: output.observed_exit_code ?? output.observedExitCode ?? null }];
}

function badFile(message: string, options?: ErrorOptions): FlywheelError {
  const remedy = 'A witness is {"cmd": "npm test", "cwd": "/absolute/path"}. A file holds one, or a list of them.';
  return new FlywheelError("bad_input", message, remedy, options);
}
