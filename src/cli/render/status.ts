import { count, grouped } from "../../core/model/text.js";
import { describeHookFault } from "../../fix/apply/hook.js";
import { describeTickFault, type Tick } from "../../platform/home/last-tick.js";
import type { Status } from "../../report/queries/status.js";
import { dim, type Fact, hanging, type NextStep, nextSteps, oneLine, red, yellow } from "../terminal.js";
import { minute, renderEmptyStore } from "./figures.js";
import { describeUnapproved, stepsForUnapproved } from "./fix.js";

const LISTED = 5;

/** `key: value` lines, which scripts written for flywheel 0.1 read. */
export function renderStatus(status: Status): string[] {
  const { sessions, failures, friction, eligible, proposable, queue, missing, ledger, offers, lastTick } = status;
  const entries: Fact[] = [
    ["home", oneLine(status.home)],
    ["sessions", grouped(sessions)],
    ["episodes", grouped(status.episodes)],
    ["tiers", describeCounts(status.tiers)],
    ["calls", grouped(status.calls)],
    ["failures", `${grouped(failures)}${failures > 0 ? `, of which ${grouped(friction)} friction` : ""}`],
    ["friction clusters", describeCounts(status.clusters)],
    [
      "proposable clusters",
      `${proposable}${eligible > 0 ? `, of ${eligible} open and seen often enough for an automatic fix` : ""}`,
    ],
    ...status.regressed.map(({ id, title }): [string, string] => [
      "regressed",
      `${yellow(oneLine(title))}  ${dim(id)}`,
    ]),
    ...status.outOfReach.map(({ id, title, reason }): [string, string] => [
      "not fixed",
      `${yellow(oneLine(title))}  ${dim(id)}  ${oneLine(reason)}`,
    ]),
    ...status.hookFaults.map((fault): [string, string] => ["hook", red(oneLine(describeHookFault(fault)))]),
    ["fixes", describeCounts(status.fixes)],
    ...status.unapproved.map(({ fix, objections }): [string, string] => [
      "keep or undo?",
      `${fix}  ${describeUnapproved(objections)}`,
    ]),
    ["review queue", queue.length === 0 ? "0" : `${queue.length} (${some(queue)})`],
    ["no longer in their files", missing.length > 0 ? yellow(some(missing)) : null],
    ["undone, but in their files", status.leftBehind.length > 0 ? yellow(some(status.leftBehind)) : null],
    ["offers", offers.length > 0 ? yellow(some(offers.map(({ action, fix }) => `${action} ${fix}`))) : null],
    ["ledger", `${count(ledger.entries, "entry", "entries")}, ${ledger.ok ? "intact" : red("does not verify")}`],
    ["newest call", status.newestCall ? `${minute(status.newestCall)} UTC` : "none"],
    ["last run", status.lastRun ? `${minute(status.lastRun)} UTC` : "the loop has never run"],
    ["last tick", lastTick && describeTick(lastTick)],
  ];
  const lines = entries.flatMap(([key, value]) => (value === null ? [] : hanging(dim(`${key}: `), value)));
  return [...lines, ...(sessions === 0 ? ["", ...renderEmptyStore("sessions")] : renderSteps(status))];
}

function describeTick(tick: Tick): string {
  const fault = describeTickFault(tick);
  return `${minute(tick.startedAt)} UTC, ${fault === null ? tick.result : red(`failed. ${oneLine(fault)}`)}`;
}

function renderSteps(status: Status): string[] {
  const { ledger, queue, proposable, offers, lastTick } = status;
  const [[regressed], [missing], [unapproved]] = [status.regressed, status.missing, status.unapproved];
  const steps: NextStep[] = [];
  if (!ledger.ok) steps.push(["ledger verify", "see what is wrong with the ledger"]);
  if (unapproved) steps.push(...stepsForUnapproved(unapproved.fix, unapproved.objections));
  if (status.hookFaults.length > 0) steps.push(["doctor", "check the hook"]);
  if (lastTick && describeTickFault(lastTick)) steps.push(["tick", "try the tick again"]);
  if (offers.length > 0) steps.push(["watch", "see what is offered, and why"]);
  if (regressed) steps.push([`show ${regressed.id}`, "see why a fix did not hold"]);
  if (missing) steps.push([`show ${missing}`, "read a fix that has left its file"]);
  if (status.leftBehind[0]) steps.push([`undo ${status.leftBehind[0]}`, "take it out of this branch too"]);
  if (queue[0]) steps.push([`show ${queue[0]}`, "read a fix that waits for you"]);
  if (proposable > queue.length) steps.push(["loop", "propose and test fixes, changing none of your files"]);
  return nextSteps(...steps);
}

function describeCounts(counts: Readonly<Record<string, number>>): string {
  const parts = Object.entries(counts).flatMap(([name, amount]) => (amount > 0 ? `${grouped(amount)} ${name}` : []));
  return parts.join(", ") || "none";
}

function some(ids: readonly string[]): string {
  return ids.slice(0, LISTED).join(", ") + (ids.length > LISTED ? ", …" : "");
}
