import { existsSync } from "node:fs";
import { join } from "node:path";

const HOW_TO_ADD = `It must export FORMATS, a list of the ways in which that client stores a session (see codex.ts beside it):

  name     for the test's title
  layout   "lines" (appended to), "document" (rewritten whole) or "database"
  files    given {session, cwd, start, steps}, the files by their path in a home folder, the transcript first.
           Each command is one reply of 300 input, 9,000 cached and 100 output tokens.
  novelty  for "lines": a record of a type that the reader has never seen
  lacks    what the format cannot hold: "directory", "later prompts", "usual place"`;

/** The sample formats that the conformance tests run a client on. */
export async function loadFormats({ name }) {
  if (!existsSync(join(import.meta.dirname, "formats", `${name}.ts`)))
    throw new Error(`The client ${name} has no sample. Add test/support/formats/${name}.ts. ${HOW_TO_ADD}`);
  return (await import(`./formats/${name}.ts`)).FORMATS;
}

/** Writes so many sessions of these steps in the world's project, where the client would keep them. */
export async function writeSessions(world, client, steps, count) {
  const { files } = (await loadFormats(client)).findLast(({ lacks = [] }) => !lacks.includes("usual place"));
  for (let day = 1; day <= count; day++) {
    const story = {
      session: `${day}f0c9a7b-e2d4-4c11-9a55-0123456789ab`,
      cwd: world.project,
      start: `2026-03-0${day}T10:00:00Z`,
      steps,
    };
    for (const [name, content] of Object.entries(files(story))) world.write(join(world.home, name), content);
    // A client with a database has one file for all sessions, which the next one overwrites.
    await world.harvested();
  }
}
