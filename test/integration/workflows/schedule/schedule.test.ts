import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { saveTick } from "../../../../src/platform/home/last-tick.js";
import { Store } from "../../../../src/platform/store/store.js";
import { cronWord } from "../../../../src/workflows/schedule/cron.js";
import { tick } from "../../../../src/workflows/schedule/tick.js";
import { LAUNCHCTL } from "../../../support/command-lines.js";
import { machineOf } from "../../../support/drafts.js";
import { createWorld, GREET_MISTAKE, GREET_SCRIPT, ROOT, SCRIPT_MISTAKE } from "../../../support/world.js";

const ODD = `a b 100%h 'c' "d" $e \\ & <é>`;

/** Each keeps its state in the home folder. The PATH holds nothing else, so no real scheduler can be reached. */
const STAND_INS = {
  systemctl: `[ -e "$HOME/refuse" ] && [ "$2" = enable ] && { echo refused >&2; exit 1; }
    case $2 in enable) : > "$HOME/on";; disable) /bin/rm "$HOME/on";; is-*) [ -e "$HOME/on" ];; esac`,
  launchctl: LAUNCHCTL,
  crontab: `[ "$1" = - ] && exec /bin/cat > "$HOME/table"
    [ -e "$HOME/refuse" ] && { echo "Permission denied" >&2; exit 1; }
    [ -e "$HOME/table" ] && exec /bin/cat "$HOME/table"; echo "no crontab for you" >&2; exit 1`,
};

function machineWith(...programs) {
  const world = createWorld();
  for (const name of programs) world.installTool(name, STAND_INS[name]);
  const home = join(world.root, ODD);
  const env = { PATH: `${world.tools}:.`, FLYWHEEL_HOME: home, CODEX_HOME: "/work/codex", OPENAI_API_KEY: "made-up" };
  const flywheel = world.open(env);
  const inHome = (name) => join(world.home, name);
  return { world, flywheel, schedule: flywheel.schedule, inHome, other: () => world.open({ PATH: world.tools }) };
}

/** What cron hands to the shell. Its variants differ on which backslashes they take away. */
const CRONS = [/\\([%\\])|(\\.)|%.*/gs, /\\(%)|(\\.)|%.*/gs].map((rule) => (line) => line.replace(rule, "$1$2"));

describe("install", () => {
  test("a systemd timer: quoted, journalled, with Node by its link on the PATH, without secrets, and removed again", async () => {
    const { world, flywheel, schedule, inHome } = machineWith("systemctl", "crontab");
    const { job, changed, problems } = await schedule.install();
    expect([job.scheduler, changed, problems]).toEqual(["systemd", true, []]);
    const [service, timer] = job.files.map((path) => readFileSync(path, "utf8"));
    expect(service.match(/^Environment=.*/gm)).toEqual([
      `Environment="HOME=${world.home}"`,
      `Environment="PATH=${world.tools}"`,
      'Environment="LANG=C.UTF-8"',
      'Environment="CODEX_HOME=/work/codex"',
      String.raw`Environment="FLYWHEEL_HOME=${world.root}/a b 100%%h 'c' \"d\" $e \\ & <é>"`,
    ]);
    expect(service).toContain(`ExecStart="${world.tools}/node" "${ROOT}/dist/cli.js" "tick"\n`);
    expect(timer).toContain("OnCalendar=*-*-* 0,6,12,18:17:00\nPersistent=true");
    expect((await schedule.install()).changed).toBe(false);

    rmSync(inHome("on"));
    expect((await schedule.status()).problems).toMatchObject([{ code: "inactive" }]);
    expect(await schedule.install()).toMatchObject({ changed: true, problems: [] });
    expect([(await schedule.remove()).changed, (await schedule.status()).job]).toEqual([true, null]);
    expect([...job.files, inHome("on")].filter(existsSync)).toEqual([]);
    expect((await schedule.remove()).changed).toBe(false);
    expect(flywheel.verifyLedger()).toMatchObject({ ok: true, entries: 4 });
  });

  test("a launchd job is loaded afresh when it changes, and gives way to another scheduler", async () => {
    const { schedule, inHome } = machineWith("launchctl", "crontab");
    await schedule.install();
    const { job } = await schedule.install({ everyHours: 24 });
    const plist = readFileSync(inHome("loaded"), "utf8");
    expect(plist).toContain(`a b 100%h 'c' "d" $e \\ &amp; &lt;é&gt;</string>`);
    expect(plist.match(/\d+(?=<\/integer>)/g)).toEqual(["12", "17"]);
    expect((await schedule.install({ scheduler: "cron" })).job).toMatchObject({ scheduler: "cron", times: ["12:17"] });
    expect([...job.files, inHome("loaded")].filter(existsSync)).toEqual([]);
  });

  test("a launchd job is replaced though the old one takes a while to end", async () => {
    const { world, schedule, inHome } = machineWith("launchctl");
    await schedule.install();
    // After `bootout`, two more requests find the old job, and launchd then refuses the new one once.
    world.installTool(
      "launchctl",
      `[ "$1" = bootout ] && { echo 3 > "$HOME/ending"; echo "Boot-out failed: 36" >&2; exit 36; }
      left=$(/bin/cat "$HOME/ending" || echo 0)
      [ "$left" -gt 0 ] && [ "$1 $left" != "print 1" ] && echo $((left - 1)) > "$HOME/ending"
      case "$1 $left" in "print 1") exit 113;; "bootstrap 0") /bin/cp "$3" "$HOME/loaded";; bootstrap*) exit 5;; esac`,
    );
    await schedule.install({ everyHours: 24 });
    expect(readFileSync(inHome("loaded"), "utf8").match(/Hour/g)).toHaveLength(1);
  });

  test("a cron line runs a tick, and the user's lines and another home's stay", async () => {
    const { schedule, inHome, other } = machineWith("crontab");
    await other().schedule.install();
    const theirs = Buffer.concat([readFileSync(inHome("table")), Buffer.from("# caf\xe9\n@daily backup\n", "latin1")]);
    writeFileSync(inHome("table"), theirs);
    await schedule.install({ everyHours: 1 });
    await schedule.install({ everyHours: 12 });
    const added = readFileSync(inHome("table")).subarray(theirs.length).toString();
    const [, command] = /^17 0,12 \* \* \* (.*)\n$/.exec(added);
    execFileSync("/bin/sh", ["-c", CRONS[0](command)], { env: {} });
    expect((await schedule.status()).lastTick.result).toBe("ok");
    await schedule.remove();
    expect(readFileSync(inHome("table"))).toEqual(theirs);
  });

  test("any path survives cron and the shell", () => {
    const words = fc.sample(fc.string({ unit: fc.constantFrom(..."a %\\'\"$#`é") }), 300);
    const line = `printf '\\%s\\n' ${words.map(cronWord).join(" ")}`;
    for (const cron of CRONS)
      expect(execFileSync("/bin/sh", ["-c", cron(line)], { encoding: "utf8" })).toBe(`${words.join("\n")}\n`);
  });

  test("a refusal changes nothing", async () => {
    await expect(machineWith().schedule.install()).rejects.toMatchObject({ code: "unavailable" });
    const { schedule, inHome } = machineWith("systemctl", "crontab");
    await expect(schedule.install({ everyHours: 5 })).rejects.toMatchObject({ code: "bad_input" });
    const { files } = (await schedule.install()).job;
    await schedule.remove();

    writeFileSync(inHome("refuse"), "");
    writeFileSync(inHome("table"), "@daily backup\n");
    await expect(schedule.install()).rejects.toThrow(/refused/);
    await expect(schedule.install({ scheduler: "cron" })).rejects.toThrow(/Permission denied/);
    expect([files.filter(existsSync), readFileSync(inHome("table"), "utf8")]).toEqual([[], "@daily backup\n"]);

    rmSync(inHome("refuse"));
    writeFileSync(files[1], "[Timer]\n");
    await expect(schedule.install()).rejects.toMatchObject({ code: "conflict" });
    expect((await schedule.remove()).changed).toBe(false);
    expect(files.filter(existsSync)).toEqual([files[1]]);
  });
});

describe("tick", () => {
  test("asks no writer and applies nothing until the settings say so", async () => {
    const world = createWorld();
    world.write("CLAUDE.md", "# Ours\n");
    world.write("greet.sh", GREET_SCRIPT);
    world.repeat(SCRIPT_MISTAKE);
    world.repeat([{ command: "absent", output: "bash: absent: command not found", exit: 127 }]);
    const asked = join(world.root, "asked");
    const flywheel = world.open();
    const tickWith = (schedule) => {
      const settings = { writer: { command: `: > ${asked}; exit 1` }, schedule };
      world.write(join(flywheel.home, "config.json"), JSON.stringify(settings));
      return flywheel.schedule.tick();
    };
    const done = () => [existsSync(asked), world.read("CLAUDE.md").includes("sh ./greet.sh")];

    expect((await tickWith({})).result).toBe("ok");
    expect([flywheel.status().queue.length, ...done()]).toEqual([1, false, false]);
    expect(world.read(join(flywheel.home, "atlas.html"))).toContain("<html");
    await tickWith({ apply: true, atlas: false });
    expect(done()).toEqual([false, true]);
    expect((await tickWith({ useWriter: true, atlas: false })).result).toBe("failed");
    expect(done()).toEqual([true, true]);
    expect(flywheel.status().lastTick.steps.filter(({ ok }) => !ok)).toMatchObject([{ step: "fixes" }]);
  });

  test("harvests once, and advances field trials once", async () => {
    const world = createWorld();
    const store = new Store(world.env.FLYWHEEL_HOME);
    onTestFinished(() => store.close());
    const advancing = vi.spyOn(store.field, "unfinished").mockImplementation(() => {
      world.claude(GREET_MISTAKE);
      return [];
    });
    const { result } = await tick(store.home, () => ({ store, machine: machineOf(world), now: Date.now }), Date.now);
    // The session that appeared after the first harvest is left for the next tick.
    expect([result, advancing.mock.calls.length, store.sessions.list()]).toEqual(["ok", 1, []]);
  });

  test("a field trial that cannot be advanced fails its own step, and no other", async () => {
    const world = createWorld();
    world.claude(GREET_MISTAKE);
    const store = new Store(world.env.FLYWHEEL_HOME);
    onTestFinished(() => store.close());
    vi.spyOn(store.field, "unfinished").mockImplementation(() => {
      throw new Error("The trial's log cannot be read.");
    });
    const { steps } = await tick(store.home, () => ({ store, machine: machineOf(world), now: Date.now }), Date.now);
    expect(steps).toMatchObject([
      { step: "harvest", ok: true, detail: "Read 1 changed transcript." },
      { step: "field", ok: false },
      { step: "fixes", ok: true },
      { step: "atlas", ok: true },
    ]);
  });

  test("a store that will not open is a failed tick", async () => {
    const world = createWorld();
    world.write(join(world.env.FLYWHEEL_HOME, "flywheel.db"), "not a database, however long one looks at it");
    const { schedule } = world.open();
    expect(await schedule.tick()).toMatchObject({ result: "failed", steps: [{ step: "start" }] });
    expect((await schedule.status()).problems).toMatchObject([{ code: "tick_failed" }]);
  });

  test("never overlaps, and a killed tick leaves no lock behind", async () => {
    const flywheel = createWorld().open();
    mkdirSync(join(flywheel.home, "schedule"), { recursive: true });
    const hold = `globalThis.db = new (require("libsql"))(process.argv[1]); db.exec("BEGIN IMMEDIATE"); console.log(); process.stdin.resume()`;
    const holder = spawn(process.execPath, ["-e", hold, join(flywheel.home, "schedule/tick.lock")], { cwd: ROOT });
    onTestFinished(() => void holder.kill());
    await once(holder.stdout, "data");
    saveTick(flywheel.home, { result: "running", startedAt: new Date().toISOString(), endedAt: null, steps: [] });
    expect((await flywheel.schedule.tick()).result).toBe("skipped");
    expect(flywheel.status().lastTick.result).toBe("running");

    holder.kill("SIGKILL");
    await once(holder, "exit");
    expect(flywheel.status().lastTick.result).toBe("interrupted");
    const ticks = await Promise.all([flywheel.schedule.tick(), flywheel.schedule.tick()]);
    expect(ticks.map(({ result }) => result).sort()).toEqual(["ok", "skipped"]);
  });
});
