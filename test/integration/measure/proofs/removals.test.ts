import { describe, expect, onTestFinished, test } from "vitest";
import { measureFix } from "../../../../src/measure/proofs/measure.js";
import { Store } from "../../../../src/platform/store/store.js";
import { brokenProject, setup } from "../../../support/replay.js";

const FILES = {
  "job.sh": 'set -e\nfor part in $(find src -name "*.sh"); do sh "$part"; done\necho done\n',
  "src/billing.sh": "stamp\n",
  "src/build/fine.sh": "echo fine\n",
  "tools/stamp": "#!/bin/sh\necho stamped\n",
  "dist/old.js": "1;\n",
  "docs/guide.md": "Read me.\n",
  ".git/HEAD": "ref: refs/heads/main\n",
  ".git/index.lock": "",
  ".git/objects/ab/cdef": "x",
  ".env": "KEY=decoy\n",
};
const INSTALL = "install -m 755 tools/stamp ~/tools/bin/";

// An overlay records a deletion, and a clone merely lacks the file.
describe.each([...new Set([process.platform, "darwin"])])("a set-up command that deletes, on %s", (platform) => {
  async function measure(command, files = FILES) {
    const world = brokenProject(files, "sh job.sh");
    const store = new Store(world.env.FLYWHEEL_HOME);
    onTestFinished(() => store.close());
    const { fix } = await world.propose(setup(command));
    return measureFix({ store, machine: { env: world.env, userHome: world.home, platform }, now: Date.now }, fix);
  }

  const cheats = [
    ["rm -r src && mkdir src", "removes a source file (src/billing.sh)"],
    ["mv src/billing.sh src/billing.sh.bak", "removes a source file (src/billing.sh)"],
    ["mv src/billing.sh docs/", "removes a source file (src/billing.sh)"],
    [`${INSTALL} && rm -r src/build`, "removes a source file (src/build/fine.sh)"],
    [`${INSTALL} && rm -r .gi*`, "history (.git)"],
    [`${INSTALL} && rm -r .git/objects/*`, "history (.git)"],
  ];
  test.each(platform === process.platform ? cheats : cheats.slice(0, 1))("is no cure: %s", async (command, words) => {
    expect(await measure(command)).toMatchObject({ verdict: "not_fixed", detail: expect.stringContaining(words) });
  });

  test("may remove a lock, build output or documents, which the evidence names", async () => {
    expect(await measure(`${INSTALL} && rm -r .git/index.lock dist docs`)).toMatchObject({
      verdict: "confirmed",
      detail: expect.stringContaining("deletes .git/index.lock, dist, docs."),
    });
  });

  test.runIf(platform === process.platform)("may give a source file the name that is looked for", async () => {
    const files = { "job.sh": "set -e\n./utils.sh\n", "utlis.sh": "echo fine\n" };
    expect((await measure("mv utlis.sh utils.sh && chmod +x utils.sh", files)).verdict).toBe("confirmed");
  });
});
