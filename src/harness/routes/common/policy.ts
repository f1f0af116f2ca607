import { WardenError } from "../../../model/errors.js";

export function policyConflict(file: string, key: string): WardenError {
  return new WardenError(
    "guard",
    `your organisation sets ${key} in ${file}, which would defeat the session's filter or hook`,
    "ask its administrator to change that, or use `warden setup` without a session",
  );
}
