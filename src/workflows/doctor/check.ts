import { FlywheelError, messageOf, systemCodeOf } from "../../core/model/errors.js";

export interface DoctorCheck {
  readonly part: "clients" | "sandbox" | "hook" | "writer" | "config" | "store" | "ledger" | "schedule";
  /** The client, for a check of one. */
  readonly agent: string | null;
  /** `off`: an optional part is not set up. `warning`: it works in part, or could not be shown to work. */
  readonly status: "ok" | "off" | "warning" | "failed";
  readonly detail: string;
  readonly remedy: string | null;
}

export interface Checkup {
  /** No check failed. */
  readonly ok: boolean;
  readonly checks: readonly DoctorCheck[];
}

export type CheckResult = Pick<DoctorCheck, "status" | "detail" | "remedy">;

export function ok(detail: string): CheckResult {
  return { status: "ok", detail, remedy: null };
}

export function off(detail: string, remedy: string): CheckResult {
  return { status: "off", detail, remedy };
}

export function warning(detail: string, remedy: string): CheckResult {
  return { status: "warning", detail, remedy };
}

export function failed(detail: string, remedy: string): CheckResult {
  return { status: "failed", detail, remedy };
}

/** Runs one check. An error counts as its failure, so that the other checks still run. */
export async function check(
  part: DoctorCheck["part"],
  examine: () => CheckResult | CheckResult[] | Promise<CheckResult | CheckResult[]>,
  agent: string | null = null,
): Promise<DoctorCheck[]> {
  const results = await Promise.resolve().then(examine).catch(resultFromError);
  return [results].flat().map((result) => ({ part, agent, ...result }));
}

export function resultFromError(error: unknown): CheckResult {
  if (error instanceof FlywheelError) return failed(error.message, error.remedy);
  if (systemCodeOf(error) === undefined) throw error;
  return failed(`${messageOf(error)}.`, "Check that the files are yours, and that the disk is not full.");
}
