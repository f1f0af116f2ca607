export interface CheckResult {
  check: string;
  /** Set when the check is about one lane. */
  lane?: string;
  /** Only `fail` is a finding. */
  status: "ok" | "note" | "fail";
  detail: string;
}
