import { systemCodeOf } from "../core/model/errors.js";
import { printWarning, reportError, runCli } from "./run.js";

const args = process.argv.slice(2);
// A reader such as `head` may stop listening, which is no failure of ours.
process.stdout.on("error", (error) => process.exit(systemCodeOf(error) === "EPIPE" ? 0 : reportError(error, args)));
process.removeAllListeners("warning").on("warning", printWarning);
void runCli(args);
