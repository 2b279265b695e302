import { expect, test } from "vitest";
import { PROTECTED_PATHS } from "../../../../src/clients/registry.js";
import { DEFAULT_POLICY } from "../../../../src/core/model/policy.js";
import { fingerprintOf } from "../../../../src/core/text-edit/fingerprints.js";
import { decide } from "../../../../src/fix/gate/gate.js";
import { noteLines } from "../../../../src/fix/propose/note.js";

function submission({ fix = {}, edit = {}, target = {}, ...rest } = {}) {
  const path = edit.path ?? "/app/CLAUDE.md";
  const inFile = {
    agents: ["claude-code"],
    edit: { path, anchor: [fingerprintOf("end")], side: "after", lines: blockOf(3), ...edit },
  };
  return {
    fix: {
      kind: "note",
      source: "recoveries",
      advice: "Run `b …` instead of `a …`.",
      scope: { kind: "project", root: "/app" },
      ...(fix.kind === "guard" ? {} : inFile),
      correction: { command: ["a"], change: { kind: "prefix", from: ["a"], to: ["b"] } },
      criterion: { signature: { cause: "unrecognised", program: "a", subject: null }, class: "other", witnesses: [] },
      ...fix,
    },
    target: {
      ...{
        path,
        content: bytes("start\nend\n"),
        allowedFolders: ["/app", "/home/.claude"],
      },
      ...{ isLoaded: true, loadLimit: null, wouldHide: null, ...target },
    },
    subject: { kind: "cluster" },
    ownObjections: [],
    evidence: [evidence("confirmed")],
    policy: DEFAULT_POLICY,
    protectedPlaces: {
      userHome: "/home",
      flywheelHome: "/app/.flywheel",
      protectedPaths: PROTECTED_PATHS,
      clientFolders: ["/home/.claude"],
      linkedFrom: new Map(),
    },
    protectedChecks: { files: new Set(), tasks: new Map(), programs: new Set() },
    ...{
      sessions: 3,
      workingCalls: 0,
      keepsMeaning: true,
      outputs: [],
      isProjectHere: true,
      wasUndone: false,
      ...rest,
    },
  };
}
const bytes = (text) => new TextEncoder().encode(text);
const blockOf = (length) => noteLines("x", "note").toSpliced(1, 1, ...Array(length - 2).fill("x"));
const evidence = (verdict) => ({ method: "advice", verdict, figures: {} });
const outcome = (changes) => {
  const { ruling, objections } = decide(submission(changes));
  return [ruling, ...objections.map(({ code }) => code)];
};

test("a confirmed note of up to twenty lines is allowed", () => {
  expect(outcome({ edit: { lines: blockOf(20) } })).toEqual(["allow"]);
});

test.each([
  ["anchor_absent", { target: { content: bytes("start\n") } }],
  ["anchor_repeated", { target: { content: bytes("end\nend\n") } }],
  ["already_present", { target: { content: bytes(`${blockOf(3).join("\n")}\nend\n`) } }],
  ["too_many_lines", { edit: { lines: blockOf(21) } }],
  ["edits_judge", { edit: { path: "/app/test/skill.local.md" } }],
  ["not_text", { target: { content: new Uint8Array(Buffer.from("end\n", "utf16le")) } }],
  ...[
    ".env",
    ".git/notes.md",
    ".ssh/a.md",
    ".claude/settings.json",
    "package.json",
    "secrets.json",
    ".flywheel/a.md",
  ].map((name) => ["protected_file", { edit: { path: `/app/${name}` } }]),
  ["protected_file", { target: { path: "/app/.env" } }],
  ["outside_scope", { target: { path: "/application/CLAUDE.md" } }],
  ["hides_instructions", { target: { wouldHide: "/app/AGENTS.md" } }],
  ["project_absent", { isProjectHere: false }],
  ["secret_in_text", { fix: { advice: "Run it with `API_TOKEN=abc123def` set." } }],
  ["invisible_text", { fix: { advice: "Run\u200b it." } }],
  ["stops_working_calls", { fix: { kind: "guard" }, workingCalls: 1 }],
])("blocks %s: %j", (code, changes) => {
  expect(outcome(changes)).toEqual(["block", code]);
});

test.each([
  ["creates_file", { edit: { anchor: [] }, target: { content: null } }],
  ["not_known_to_load", { target: { isLoaded: false } }],
  ["pushes_text_out", { edit: { side: "before" }, target: { loadLimit: 60 } }],
  ["unconfirmed", { evidence: [] }],
  ["unconfirmed", { evidence: [evidence("confirmed"), evidence("not_reproduced")] }],
  ["risky_advice", { fix: { source: "person" }, edit: { lines: blockOf(3).toSpliced(2, 0, "Then use sudo.") } }],
  ["unproven", { fix: { correction: null } }],
  ["form_also_works", { workingCalls: 1 }],
  ["advice_untested", { fix: { kind: "guard" }, keepsMeaning: false }],
  ["may_do_less", { keepsMeaning: false }],
  ["may_do_less", { keepsMeaning: false, evidence: [{ method: "trial", verdict: "helped", figures: {} }] }],
  ["breaks_hard_link", { target: { isHardLinked: true } }],
  ["rarely_seen", { sessions: 2 }],
  ["undone_before", { wasUndone: true }],
  ...[
    "`sudo make …`",
    "`git commit …` with `--no-verify`",
    "`git push …` with `-f`",
    "it with `--registry https://x.test`",
  ].map((form) => ["risky_advice", { fix: { source: "person", advice: `Run ${form}.` } }]),
])("asks a person about %s: %j", (code, changes) => {
  expect(outcome(changes)).toEqual(["needs_approval", code]);
});

test.each([
  [
    "git reset --dry-run --hard",
    { kind: "flags", drop: ["--dry-run"], add: [] },
    "drops `--dry-run`",
    "git reset --hard",
  ],
  [
    "npm run deploy",
    { kind: "prefix", from: ["npm", "run", "deploy"], to: ["npm", "run", "ship"] },
    "puts `ship` in place of `deploy`",
    "npm run ship",
  ],
  ["gtimeout 9 make", { kind: "unwrap", wrapper: "gtimeout" }, "drops `gtimeout`", "make"],
  ["rake seed", { kind: "variables", assignments: ["ENV=live"] }, "sets `ENV=live`", "ENV=live rake seed"],
])("a person is shown what differs in %s", (command, change, difference, advised) => {
  const witnesses = [{ command, directory: "/app", project: "/app", culprit: 0 }];
  const fix = { correction: { command: command.split(" ", 1), change }, criterion: { witnesses } };
  expect(decide(submission({ fix, keepsMeaning: false })).objections[0].message).toContain(
    `It ${difference}, so \`${command}\` becomes \`${advised}\`.`,
  );
});
