import { beforeEach, describe, expect, test } from "vitest";
import { brokenProject, setup } from "../../../../support/replay.js";
import { skipStoreCopies } from "../../../../support/store-copies.js";
import { snapshot } from "../../../../support/world.js";

const FILES = {
  "job.sh": 'set -e\nfor part in $(find src -name "*.sh"); do sh "$part"; done\necho done\n',
  "src/billing.sh": "stamp\n",
  "tools/stamp": "#!/bin/sh\necho stamped\n",
  "dist/old.js": "1;\n",
  "docs/guide.md": "Read me.\n",
  ".git/HEAD": "ref: refs/heads/main\n",
  ".git/index.lock": "",
  ".git/objects/ab/cdef": "x",
  ".env": "KEY=decoy\n",
};
const INSTALL = "install -m 755 tools/stamp ~/tools/bin/";

// An overlay records a deletion, and a clone merely lacks the file. The unit tests have the rules on what may go.
beforeEach(skipStoreCopies);

describe.each([...new Set([process.platform, "darwin"])])("a set-up command that deletes, on %s", (platform) => {
  test.runIf(platform === process.platform)(
    "is no cure if code or history goes, be it removed, moved or in a folder that is made anew",
    async () => {
      const draft = setup("rm -r src .git/objects/* && mkdir src && mv dist .git/HEAD docs/");
      expect(await brokenProject(FILES, "sh job.sh").measureBriefly(draft, { platform })).toMatchObject({
        verdict: "not_fixed",
        detail: expect.stringMatching(
          /history \(\.git\).*deletes .git\/HEAD, .git\/objects\/ab, dist, src\/billing.sh\.$/,
        ),
      });
    },
  );

  test("may remove a lock, build output or documents, which the evidence names, and only in the sandbox", async () => {
    const world = brokenProject(FILES, "sh job.sh");
    const mine = () => [snapshot(world.project), snapshot(world.tools)];
    const before = mine();
    const draft = setup(`${INSTALL} && rm -r .git/index.lock dist docs && mkdir docs`);
    expect(await world.measureBriefly(draft, { platform })).toMatchObject({
      verdict: "confirmed",
      detail: expect.stringContaining("deletes .git/index.lock, dist, docs/guide.md."),
    });
    expect(mine()).toEqual(before);
  });
});

test("a set-up command may give a source file the name that is looked for", async () => {
  const world = brokenProject({ "job.sh": "set -e\n./utils.sh\n", "utlis.sh": "echo fine\n" }, "sh job.sh");
  expect((await world.measureBriefly(setup("mv utlis.sh utils.sh && chmod +x utils.sh"))).verdict).toBe("confirmed");
});
