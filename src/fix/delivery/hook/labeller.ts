import { hookedClientNamed } from "../../../clients/registry.js";
import { safeExcerpt } from "../../../core/redact/excerpt.js";
import { MAX_COMMAND_LENGTH } from "../../../core/shell/parse.js";
import { labelCall } from "../../../diagnose/label/call.js";
import { readConfig } from "../../../platform/config/config.js";

/** Exported from here because it needs redaction, which this bundle has and the hook's own does not. */
export { rewordingOf } from "../../../platform/advice/reworded.js";

interface EndedCall {
  readonly home: string;
  readonly client: string;
  readonly command: string;
  readonly directory: string | null;
  /** The result, as the client reported it to the hook. */
  readonly report: string;
}

/** The id of the signature that harvest would give the call, or null if it did not run and fail. */
export function labelSignature({ home, client, command, directory, report }: EndedCall): string | null {
  const request = { tool: "shell", kind: "shell", input: safeExcerpt(command, MAX_COMMAND_LENGTH), directory } as const;
  const { hooks, errors } = hookedClientNamed(client);
  const result = hooks.readReport?.(report) ?? { output: report, exitCode: null, flagged: false, excuse: null };
  const { failure } = labelCall(request, result, errors, readConfig(home).rules);
  return failure && !failure.stopped ? failure.cluster : null;
}
