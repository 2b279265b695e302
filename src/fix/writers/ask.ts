import { FlywheelError, messageOf } from "../../core/model/errors.js";
import type { Draft } from "../../core/model/fix.js";
import { failed, quoted, timedOut } from "../../core/model/writer-errors.js";
import { RUN_FOLDER_PREFIX } from "../../platform/system/own-runs.js";
import { withScratchFolder } from "../../platform/system/scratch.js";
import { type Brief, withRefusal } from "./brief.js";
import { parseReply } from "./reply.js";
import type { WriteRequest, WriterConfig } from "./writer.js";

const MAX_REPLIES = 3;

/**
 * Asks for a draft until `accept` takes one. Where the reply is malformed, or `accept` throws `bad_input`, the writer is
 * told why and asked again. Any other failure ends it at once.
 */
export async function askWriter<Result>(
  config: WriterConfig,
  brief: Brief,
  accept: (draft: Draft) => Result,
): Promise<Result> {
  const { name } = config.writer;
  let text = brief.text;
  for (let replies = 1; ; replies++) {
    const reply = await requestReply(config, { brief: text, kinds: brief.kinds });
    try {
      const draft = parseReply(reply, brief.kinds);
      if (draft.kind !== "none") return accept(draft);
      const remedy = "Try another --kind or --model, or name the file to change with --target.";
      throw new FlywheelError("no_fix_known", `The ${name} writer knows no fix: ${quoted(draft.reason)}`, remedy);
    } catch (error) {
      if (!(error instanceof FlywheelError && error.code === "bad_input")) throw error;
      if (replies === MAX_REPLIES) throw unusable(name, error.message, reply);
      text = withRefusal(brief, reply, `${error.message} ${error.remedy}`.trim());
    }
  }
}

/** Gets one reply from the writer, within its time limit. */
export function requestReply(
  { writer, timeoutMs }: WriterConfig,
  asked: Omit<WriteRequest, "folder" | "signal">,
): Promise<string> {
  return withScratchFolder(async (folder) => {
    const controller = new AbortController();
    const { signal } = controller;
    const timer = setTimeout(() => controller.abort(timedOut(writer.name, timeoutMs)), timeoutMs);
    const timeIsUp = new Promise((_resolve, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    try {
      // A library user's writer may pay no heed to the signal.
      const reply: unknown = await Promise.race([timeIsUp, writer.write({ ...asked, folder, signal })]);
      if (typeof reply === "string") return reply;
      throw new Error("`write` must give the reply as a string");
    } catch (error) {
      if (error instanceof FlywheelError) throw error;
      throw Object.assign(failed(writer.name, messageOf(error), "Check the writer, or choose another."), {
        cause: error,
      });
    } finally {
      clearTimeout(timer);
    }
  }, RUN_FOLDER_PREFIX);
}

function unusable(writer: string, reason: string, reply: string): FlywheelError {
  const last = reply.trim() === "" ? "" : ` It read: ${quoted(reply)}`;
  return new FlywheelError(
    "bad_reply",
    `None of the ${writer} writer's ${MAX_REPLIES} replies could be used. The last was refused: ${reason}${last}`,
    "No fix was stored. Try another model, or read the brief with `flywheel propose --cluster ID --brief`.",
  );
}
