import { describe, expect, test } from "vitest";
import { runBesideModel, SESSION } from "../support/real-clients.js";
import { fails, ok } from "../support/transcripts.js";
import { createWorld } from "../support/world.js";

const UNQUOTED = "grep -rn foo --include=*.ts .";

function sessionUnderZsh(world, commands) {
  const words = ["env", "SHELL=/usr/bin/zsh", ...SESSION.claude, "Search."];
  const { status, requests } = runBesideModel(world, { commands }, words);
  expect(status).toBe(0);
  return requests;
}

describe.runIf(process.platform === "linux")("the real Claude Code under zsh", () => {
  test("fails where the shell refused a command whose exit code 1 the client takes for an answer", async () => {
    const world = createWorld();
    world.write("a.txt", "a\n");
    world.write("b.txt", "b\n");
    const answers = ["grep foo a.txt", "diff a.txt b.txt", "test -f c.txt"];
    sessionUnderZsh(world, [UNQUOTED, "find . -name *.ts", "cd nowhere && grep a a.txt", ...answers]);
    expect([...(await world.harvested()).calls()]).toMatchObject([
      { status: "failed", class: "shell_syntax", shell: "zsh" },
      { status: "failed", class: "shell_syntax" },
      { status: "failed", class: "file_not_found" },
      ...answers.map((input) => ({ input, status: "ok" })),
    ]);
  });

  test("is given advice after such a failure and after one behind a pipe, but not for text that is shown", async () => {
    const world = createWorld();
    const refusal = "(eval):1: no matches found: --include=*.ts";
    world.write("old.log", `${refusal}\n`);
    world.repeat([fails(UNQUOTED, refusal), ok("grep -rn foo --include='*.ts' .", "a.ts:1:foo")]);
    const { flywheel, fix } = await world.proposed({ kind: "note" });
    await flywheel.apply(fix.id, { approved: true });
    await flywheel.installHook({ agent: "claude-code", advise: true });
    const requests = sessionUnderZsh(world, ["cat old.log", UNQUOTED, `${UNQUOTED} | head`]);
    const timesAdvised = requests
      .slice(-4)
      .map((request) => request.split("Flywheel has seen this failure").length - 1);
    expect(timesAdvised).toEqual([0, 0, 1, 2]);
  });
});
