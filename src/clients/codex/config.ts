import { join } from "node:path";
import { parse } from "smol-toml";
import { FlywheelError, messageOf } from "../../core/model/errors.js";
import type { JsonObject } from "../../core/model/json.js";
import type { Machine } from "../../core/model/machine.js";
import { readSmallText } from "../../platform/system/files.js";
import { FOLDERS } from "./folders.js";

/** The user's own `config.toml`. It is only ever read. */
export function readCodexConfig(machine: Machine): JsonObject {
  const path = join(FOLDERS.config(machine), "config.toml");
  const text = readSmallText(path) ?? "";
  try {
    return parse(text) as JsonObject;
  } catch (cause) {
    // The rest of the message quotes the file, which may hold a key.
    const message = `${path} is not valid TOML (${messageOf(cause).split("\n")[0]}).`;
    throw new FlywheelError("bad_input", message, "Mend it: Codex cannot start with it either.", { cause });
  }
}
