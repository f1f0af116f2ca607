import type { Secret } from "../../model/secret.js";
import { fingerprinter } from "../../stores/fingerprint.js";
import type { Call } from "../call.js";

export function fingerprintOf(call: Call, { value }: { value: Secret }): string {
  return fingerprinter(call)(value);
}
