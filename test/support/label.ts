import { labelCall } from "../../src/diagnose/label/call.js";

/** Labels one shell command by the built-in rules. */
export function label(input, output, exitCode, directory = "/app") {
  return labelCall(
    { tool: "Bash", kind: "shell", input, directory },
    { output, exitCode, flagged: false, excuse: null },
  );
}
