export interface CheckResult {
  check: string;
  /** Set when the check is about one lane. */
  lane?: string;
  /** Only `fail` is a finding. */
  status: "ok" | "note" | "fail";
  detail: string;
}

export type Verdict = Pick<CheckResult, "status" | "detail">;

export const ok = (detail: string): Verdict => ({ status: "ok", detail });
export const remark = (detail: string): Verdict => ({ status: "note", detail });
export const failing = (detail: string): Verdict => ({ status: "fail", detail });
