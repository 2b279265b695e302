import { describe, expect, test } from "vitest";
import { FORMATS as GEMINI_FORMATS } from "../../support/formats/gemini-cli.js";
import { harvested } from "../../support/harvested.js";
import { claudeRecords, codexRecords, fails, ok, toJsonl } from "../../support/transcripts.js";

async function shellsIn(files) {
  const { flywheel } = await harvested(files);
  return [...flywheel.calls()].map(({ shell }) => shell);
}

describe("the shell that ran a call", () => {
  const claude = (steps, before = []) => ({
    "s.jsonl": toJsonl([...before, ...claudeRecords({ session: "s", steps })]),
  });
  const environment = (shell) => ({
    type: "attachment",
    sessionId: "s",
    attachment: { type: "environment", snapshot: { shell } },
  });

  test.each([
    ["zsh", "zsh"],
    ["/bin/bash", "bash"],
    ["fish", null],
    ["/tmp/evil", null],
  ])("is what Claude Code states, if it runs commands in that: %s", async (stated, shell) => {
    expect(await shellsIn(claude([ok("ls")], [environment(stated)]))).toEqual([shell]);
  });

  test.each([
    ["ls *.ts", "(eval):1: no matches found: *.ts", "zsh"],
    ["cd src", "(eval):cd:1: no such file or directory: src", "zsh"],
    ["python x", "/bin/bash: line 1: python: command not found", "bash"],
    ["python x", "/bin/bash: python: command not found", "bash"],
    ["make", "/bin/bash: line 1: gcc: command not found", null],
    ["ssh mac python", "zsh:1: command not found: python", null],
  ])("is otherwise known from its first error on: %s, %s", async (command, output, shell) => {
    expect(await shellsIn(claude([ok("ls"), fails(command, output), ok("ls")]))).toEqual([null, shell, shell]);
  });

  test("is what Codex recorded for the call, or else for the session", async () => {
    const text = "<environment_context>\n  <cwd>/work/app</cwd>\n  <shell>zsh</shell>\n</environment_context>";
    const item = { type: "CommandExecution", id: "call_1", command: ["/bin/bash", "-lc", "ls"], exit_code: 0 };
    const asked = (args) => ({ call: { type: "function_call", name: "shell", arguments: JSON.stringify(args) } });
    const steps = [
      { record: ["response_item", { type: "message", role: "user", content: [{ text }] }] },
      ok("ls"),
      ok("ls", "", { id: "call_1", items: [item] }),
      ok("ls", "", asked({ command: ["sh", "-c", "ls"] })),
      ok("ls", "", asked({ cmd: "ls", shell: "C:\\PowerShell\\pwsh.exe" })),
    ];
    const files = { "r.jsonl": toJsonl(codexRecords({ session: "s", steps })) };
    expect(await shellsIn(files)).toEqual(["zsh", "bash", "sh", "powershell"]);
  });

  test.each([
    ["/Users/dev/app", "bash"],
    ["C:\\dev\\app", "powershell"],
  ])("is the one that Gemini CLI always starts in %s", async (cwd, shell) => {
    const steps = [{ prompt: "Go" }, ok("ls")];
    const files = GEMINI_FORMATS[0].files({ session: "s", cwd, start: "2026-03-01T10:00:00Z", steps });
    expect(await shellsIn(files)).toEqual([shell]);
  });
});
