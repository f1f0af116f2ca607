import type { CurrentSecret, WriteIntent } from "../../model/change.js";
import type { Secret } from "../../model/secret.js";
import type { Fingerprinter } from "../../stores/fingerprint.js";

export interface PutPlan {
  field: string;
  base: CurrentSecret;
  intent: WriteIntent;
  raw: boolean;
  from: "input" | "random" | "command";
  fingerprint: Fingerprinter;
  verify: (input: Buffer, value: Secret) => void;
}

/** A `put` that has passed its first checks, and waits for its value. */
export class OpenPut {
  constructor(readonly plan: PutPlan) {}
}
