import { type Command, InvalidArgumentError } from "commander";
import { FlywheelError } from "../../core/model/errors.js";
import { readSmallFile } from "../../platform/system/files.js";
import { type CommonFlags, withCommonFlags, withFlywheel } from "../options.js";
import { renderResealing, renderVerification } from "../render/ledger.js";
import { renderTrace } from "../render/why.js";
import { show } from "../terminal.js";

export function addLedgerCommands(program: Command): void {
  withCommonFlags(program.command("why"))
    .description("trace a rule back to its failures, writer, evidence and approval")
    .argument("<fix>", "a fix's id, or the id in a note's marker; the start of either will do")
    .action((id: string, flags: CommonFlags) =>
      withFlywheel(flags, (flywheel) => show(flags.json, flywheel.ledger.why(id), renderTrace)),
    );

  const ledger = program.command("ledger").description("check or export the signed record of every decision");
  withCommonFlags(ledger.command("verify"))
    .description("look for tampering; exits with 1 if there is any")
    .option("--key <file>", "a public key that you kept elsewhere, which must have signed the last entry")
    .option("--head <hash>", "a head that you noted earlier, which the ledger must still hold", parseHash)
    .action((flags: CommonFlags & { key?: string; head?: string }) =>
      withFlywheel(flags, (flywheel) => {
        const key = flags.key === undefined ? undefined : readPublicKey(flags.key);
        const verification = flywheel.ledger.verify({ key, head: flags.head });
        show(flags.json, verification, renderVerification);
        if (!verification.ok) process.exitCode = 1;
      }),
    );

  withCommonFlags(ledger.command("export"))
    .description("print in-toto statements in DSSE envelopes, one to a line; with --json, as one array")
    .action((flags: CommonFlags) =>
      withFlywheel(flags, (flywheel) =>
        show(flags.json, flywheel.ledger.export(), (envelopes) => envelopes.map((each) => JSON.stringify(each))),
      ),
    );

  withCommonFlags(ledger.command("key"))
    .description("print the public key, as PEM")
    .action((flags: CommonFlags) =>
      withFlywheel(flags, (flywheel) => show(flags.json, flywheel.ledger.key(), ({ pem }) => [pem.trimEnd()])),
    );

  withCommonFlags(ledger.command("reseal"))
    .description("vouch for the ledger as it stands, after a lost key or a restored backup")
    .action((flags: CommonFlags) =>
      withFlywheel(flags, (flywheel) => {
        const resealing = flywheel.ledger.reseal();
        show(flags.json, resealing, renderResealing);
        if (!resealing.verification.ok) process.exitCode = 1;
      }),
    );
}

function parseHash(text: string): string {
  if (/^sha256:[0-9a-f]{64}$/.test(text)) return text;
  throw new InvalidArgumentError("Give the whole head, as `ledger verify` printed it: sha256: and 64 digits.");
}

function readPublicKey(path: string): string {
  const content = readSmallFile(path);
  if (content) return new TextDecoder().decode(content);
  throw new FlywheelError(
    "not_found",
    `There is no file ${path}.`,
    "Give one that holds what `flywheel ledger key` printed.",
  );
}
