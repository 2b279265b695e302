import { execFile, execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeEach, describe, expect, test } from "vitest";
import { parseInvocation } from "../../../../src/clients/shared/hooks/invocation.js";
import { readToken, repositoryNamed } from "../../../../src/diagnose/outcomes/hosts.js";
import { recordTurn } from "../../../../src/diagnose/outcomes/record-turn.js";
import { pull, startGitHub } from "../../../support/github.js";
import { skipStoreCopies } from "../../../support/store-copies.js";
import { fails, ok, prompt, tool } from "../../../support/transcripts.js";
import { CLI, createWorld } from "../../../support/world.js";

const START = "2026-03-05T10:00:00Z";
const EDIT = tool("Edit", { file_path: "a.js" });
const COMMIT = ok("git commit -am work");
const MERGED = pull(1, "fix", { merged: 6 });

/** By default, one episode that edits on the branch `fix` on 5 March, in a clone of acme/app. */
async function setUp(pulls, { branch = "fix", steps = [EDIT], remotes = ["acme/app"], env = {}, ...repository } = {}) {
  const world = createWorld();
  const github = await startGitHub({ "acme/app": { pulls, ...repository } });
  const git = (...args) => execFileSync("git", args, { cwd: world.project, env: world.env, encoding: "utf8" }).trim();
  for (const [index, remote] of remotes.entries())
    git("remote", "add", `r${index}`, remote.includes(":") ? remote : `git@git.example.com:${remote}.git`);
  if (steps) world.claude(steps, { session: "s", start: START, extra: { gitBranch: branch } });
  Object.assign(world.env, { GITHUB_API_URL: `${github.origin}/api/v3`, ...env });
  const flywheel = await world.harvested();
  const gold = (more = {}) => flywheel.labels.fromPullRequests({ repos: ["acme/app"], ...more });
  return { world, github, flywheel, git, gold, episode: () => flywheel.labels.latest()[0] };
}

const verdictsOf = ({ linked, unlinked }) => [
  ...linked.map(({ label, pullRequest }) => `${label} #${pullRequest.split("#")[1]}`),
  ...unlinked.map(({ reason }) => reason),
];

beforeEach(skipStoreCopies);

describe("linking", () => {
  const release = (number, opened) => pull(number, "next", { opened, merged: opened + 1 });
  const FROM_FORK = pull(1, "fix", { merged: 6, from: "me/app" });
  test.each([
    ["merged", [MERGED], {}, "pass #1"],
    ["closed", [pull(1, "fix", { closed: 6 })], {}, "fail #1"],
    ["open", [pull(1, "fix")], {}, "still_open"],
    ["opened afterwards", [pull(1, "fix", { opened: 7, merged: 8 })], {}, "pass #1"],
    ["merged before the work", [pull(1, "fix", { merged: 2 })], {}, "outside_lifetime"],
    ["opened months later", [pull(1, "fix", { opened: 90, merged: 91 })], {}, "outside_lifetime"],
    ["a name used before", [pull(1, "fix", { merged: 2 }), pull(2, "fix", { opened: 4, closed: 6 })], {}, "fail #2"],
    ["a name used again", [MERGED, pull(2, "fix", { opened: 9, closed: 10 })], {}, "pass #1"],
    [
      "closed, then tried again",
      [pull(1, "fix", { closed: 6 }), pull(2, "fix", { opened: 7, merged: 8 })],
      {},
      "ambiguous",
    ],
    ["two at once", [MERGED, pull(2, "fix", { opened: 2, closed: 7, base: "v1" })], {}, "ambiguous"],
    ["a stranger's fork", [FROM_FORK], {}, "other_fork"],
    ["a deleted fork", [pull(1, "fix", { merged: 6, from: null })], {}, "other_fork"],
    ["ours beside a stranger's", [FROM_FORK, pull(2, "fix", { closed: 6 })], {}, "fail #2"],
    ["our own fork", [FROM_FORK], { remotes: ["me/app"] }, "pass #1"],
    ["a renamed repository", [pull(1, "fix", { merged: 6, from: "acme/New" })], { full_name: "acme/New" }, "pass #1"],
    ["an SSH alias", [MERGED], { remotes: ["git@work:Acme/app.git"] }, "pass #1"],
    ["no remote", [MERGED], { remotes: [] }, "unknown_repository"],
    ["the default branch", [MERGED], { default_branch: "fix" }, "default_branch"],
    [
      "a release branch",
      [release(1, 4), release(2, 9), pull(3, "x", { base: "next" })],
      { branch: "next" },
      "default_branch",
    ],
    ["the foot of a stack", [MERGED, pull(2, "more", { base: "fix" })], {}, "pass #1"],
    ["a detached head", [MERGED], { branch: "HEAD" }, "no_branch"],
    ["only reading", [MERGED], { steps: [tool("Read", { file_path: "a.js" })] }, "no_work"],
    [
      "a branch made and left on the way",
      [MERGED],
      { branch: "main", steps: [EDIT, ok("git checkout -b fix && git commit -am x"), ok("git switch main")] },
      "pass #1",
    ],
    ["a branch left before the work", [MERGED], { steps: [ok("git switch -c other"), EDIT] }, "no_pull_request"],
    [
      "a move that failed",
      [MERGED],
      { steps: [fails("git switch no", "fatal: invalid reference: no"), EDIT] },
      "pass #1",
    ],
    ["a file restored", [MERGED], { steps: [ok("git checkout a.js"), ok("git checkout -- src"), EDIT] }, "pass #1"],
    ["two branches", [MERGED], { steps: [COMMIT, ok("git checkout other"), COMMIT] }, "several_branches"],
  ])("%s", async (_case, pulls, options, verdict) => {
    const { gold, episode } = await setUp(pulls, options);
    expect(verdictsOf(await gold())).toEqual([verdict]);
    const { tier, label } = episode();
    expect(tier === "gold" ? label : undefined).toBe(/^pass|^fail/.exec(verdict)?.[0]);
  });

  test.each(["acme/site", "rival/app", "git@elsewhere.example:acme/app.git"])(
    "a branch of the same name in %s is another branch",
    async (remote) => {
      const { gold } = await setUp([MERGED], { remotes: [remote] });
      expect(await gold()).toMatchObject({ linked: [], unlinked: [], otherRepositories: 1, goldEpisodes: 0 });
    },
  );

  test("a Codex session stays on the branch that an earlier prompt moved it to", async () => {
    const { world, flywheel, gold } = await setUp([MERGED], { steps: null });
    const steps = [ok("git switch -c fix"), prompt("More"), COMMIT];
    world.codex(steps, { start: START, meta: { git: { branch: "main" } } });
    await flywheel.harvest();
    expect(verdictsOf(await gold())).toEqual(["pass #1", "pass #1"]);
  });

  test("what the hook recorded beats the transcript, and identifies a deleted fork", async () => {
    const { world, github, flywheel, git, gold } = await setUp([], { branch: "stale" });
    git("checkout", "-q", "-b", "fix");
    git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "work");
    for (const [index, hook_event_name] of ["UserPromptSubmit", "Stop"].entries()) {
      const settings = { home: flywheel.home, userHome: world.home };
      recordTurn(
        parseInvocation({ hook_event_name, session_id: "s", cwd: world.project }, "command-cwd", {
          ...settings,
          at: Date.parse(START) + index * 9000,
        }),
      );
    }
    git("remote", "remove", "r0");
    github.repositories["acme/app"].pulls = [pull(1, "fix", { merged: 6, from: null, sha: git("rev-parse", "HEAD") })];
    expect(verdictsOf(await gold())).toEqual(["pass #1"]);
  });

  test("a label follows its pull request's fate, but never overrules a person", async () => {
    const { github, flywheel, gold, episode } = await setUp([]);
    const methodAfter = async (...pulls) => {
      github.repositories["acme/app"].pulls = pulls;
      await gold();
      return episode().method;
    };
    expect(await methodAfter(pull(1, "fix", { closed: 6 }))).toBe("pull_request.closed");
    expect(await methodAfter()).toBe("pull_request.closed");
    expect(await methodAfter(pull(1, "fix"))).toBe("transcript.clean_edit");
    await flywheel.labels.set(episode().id, "fail");
    expect(await methodAfter(MERGED)).toBe("person");
  });
});

describe("talking to GitHub", () => {
  const others = (amount, day) => Array.from({ length: amount }, (_, at) => pull(day * 100 + at, "x", { merged: day }));
  const limited = (seconds) => () => [
    403,
    { message: "API rate limit exceeded" },
    { "x-ratelimit-remaining": "0", "x-ratelimit-reset": Math.floor(Date.now() / 1000) + seconds },
  ];

  test("0.1's line pages back as far as the oldest episode, with the enterprise token alone", async () => {
    const env = { GH_TOKEN: "public", GITHUB_TOKEN: "public", GH_ENTERPRISE_TOKEN: "ours" };
    const { world, github, flywheel } = await setUp([...others(5, 9), MERGED, ...others(20, 2)], { env });
    const args = [CLI, "gold", "--in", join(flywheel.home, "episodes"), "--repos", "acme/app,"];
    const { stdout } = await promisify(execFile)(process.execPath, args, { env: world.env });
    expect(stdout).toContain("Linked 1 episode to pull requests: 1 pass, 0 fail.");
    expect(github.requests.map(({ authorization }) => authorization)).toEqual(Array(5).fill("token ours"));
  });

  test("with no token in the environment, uses the log-in that gh has for that host", async () => {
    const { world, github, gold } = await setUp([MERGED], { env: { GH_TOKEN: "for-another-host" } });
    world.installTool("gh", `[ "$*" = "auth token --hostname 127.0.0.1" ] && echo "\${GH_TOKEN:-logged-in}"`);
    expect(verdictsOf(await gold())).toEqual(["pass #1"]);
    expect(new Set(github.requests.map(({ authorization }) => authorization))).toEqual(new Set(["token logged-in"]));
    github.upsets.push(() => [401, { message: "Bad credentials" }]);
    await expect(gold()).rejects.toThrow("refused the token from `gh auth token`");
  });

  test("waits out short rate limits, and tries again after a server error", async () => {
    const { github, gold } = await setUp([MERGED], { env: { GITHUB_TOKEN: "public" } });
    const secondary = () => [429, { message: "You have exceeded a secondary rate limit" }, { "retry-after": "1" }];
    github.upsets.push(() => [502, { message: "Bad gateway" }], limited(0), secondary);
    const waits = [];
    expect(verdictsOf(await gold({ onWait: (seconds) => waits.push(seconds) }))).toEqual(["pass #1"]);
    expect(waits).toHaveLength(2);
    expect(github.requests.filter(({ authorization }) => authorization)).toEqual([]);
  });

  test.each([
    [limited(3000), /rate limit .* used up\. Try again after 20/],
    [() => [401, { message: "Bad credentials" }], /refused the token in GH_ENTERPRISE_TOKEN/],
    [() => [403, { message: "Protected by SAML" }], /403 for acme\/app: Protected by SAML/],
    [() => [200, "<html>Sign in</html>"], /is not GitHub's/],
    [() => [200, ""], /cut short/],
    [() => [200, [{ number: "one" }]], /is not GitHub's/],
  ])("upset %# is explained, and leaves no label and no copy", async (upset, explanation) => {
    const { world, github, gold, episode } = await setUp([MERGED], { env: { GH_ENTERPRISE_TOKEN: "ours" } });
    const out = join(world.root, "out");
    github.upsets.push(upset);
    const error = await gold({ out }).catch((caught) => caught);
    expect(`${error.message} ${error.remedy}`).toMatch(explanation);
    expect(existsSync(join(out, "flywheel.db"))).toBe(false);
    expect(await gold({ out })).toMatchObject({ goldEpisodes: 1 });
    expect(world.open({ FLYWHEEL_HOME: out }).labels.latest()).toMatchObject([{ tier: "gold" }]);
    expect(episode().tier).not.toBe("gold");
  });

  test("one repository that is not found stops the run before any label is set", async () => {
    const { gold, episode } = await setUp([MERGED]);
    await expect(gold({ repos: ["acme/app", "acme/typo"] })).rejects.toMatchObject({ code: "not_found" });
    expect(episode().tier).not.toBe("gold");
  });

  test("the token follows neither a next page nor a redirect to another host", async () => {
    const { github, gold } = await setUp([MERGED], { env: { GH_ENTERPRISE_TOKEN: "ours" } });
    const other = await startGitHub();
    github.upsets.push(() => [200, [MERGED], { link: `<${other.origin}/next>; rel="next"` }]);
    await expect(gold()).rejects.toMatchObject({ code: "blocked" });
    github.upsets.push(() => [301, {}, { location: `${other.origin}/moved` }]);
    await expect(gold()).rejects.toMatchObject({ code: "not_found" });
    expect(other.requests).toEqual([{ url: "/moved", authorization: undefined }]);
  });
});

describe("naming a repository", () => {
  const TOKENS = { GITHUB_TOKEN: "public", GITHUB_ENTERPRISE_TOKEN: "enterprise" };
  test.each([
    ["a/b", {}, "https://api.github.com", "public"],
    ["a/b", { GH_TOKEN: "preferred\n" }, "https://api.github.com", "preferred"],
    ["https://github.com/a/b.git", { GH_HOST: "git.example" }, "https://api.github.com", "public"],
    ["a/b", { GITHUB_API_URL: "https://api.github.com/" }, "https://api.github.com", "public"],
    ["a/b", { GH_HOST: "git.example" }, "https://git.example/api/v3", "enterprise"],
    ["git.example:8443/a/b", {}, "https://git.example:8443/api/v3", "enterprise"],
    ["acme.ghe.com/a/b", {}, "https://api.acme.ghe.com", "enterprise"],
    ["github.com.example/a/b", {}, "https://github.com.example/api/v3", "enterprise"],
  ])("%s with %j is at %s", (reference, more, api, token) => {
    const env = { ...TOKENS, ...more };
    const { host, owner, name } = repositoryNamed(reference, env);
    expect([host.api, owner, name, readToken(host, env).token]).toEqual([api, "a", "b", token]);
  });

  test.each(["b", "a/..", "a/b?x", "http://git.example/a/b", "git.example/x/a/b", "https://me:secret@git.example/a/b"])(
    "%s is refused",
    (reference) => {
      const refusal = { code: "bad_input", message: expect.not.stringContaining("secret") };
      expect(() => repositoryNamed(reference, {})).toThrow(expect.objectContaining(refusal));
    },
  );
});
