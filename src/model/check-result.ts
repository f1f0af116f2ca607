export interface CheckResult {
  check: string;
  /** Set when the check is about one lane. */
  lane?: string;
  /** Only `fail` is a finding. */
  status: "ok" | "note" | "fail";
  detail: string;
}

export type CheckOutcome = Pick<CheckResult, "status" | "detail">;

export const ok = (detail: string): CheckOutcome => ({ status: "ok", detail });
export const remark = (detail: string): CheckOutcome => ({ status: "note", detail });
export const failing = (detail: string): CheckOutcome => ({ status: "fail", detail });
