// The part of a write that is `put`'s own: one field of a lane that exists.
import { chooseField } from "../../catalog/select.js";
import { fieldsOf } from "../../model/catalog/catalog.js";
import type { WriteIntent } from "../../model/change.js";
import { valueAsArgument } from "../../model/secret.js";
import { type Checksums, checksumVerifier } from "../../rules/checksum.js";
import { fingerprinter, type Fingerprinter } from "../../stores/fingerprint.js";
import type { Call } from "../call.js";
import { admitWrite, withFailureAudit } from "./admit.js";
import {
  type GivenValue,
  OpenWrite,
  valueToWrite,
  type WritePlan,
  type WriteResult,
} from "./open-write.js";
import { performWrite } from "./submit.js";

export interface PutRequest extends Checksums {
  mode: "put";
  lane: string;
  field?: string;
  from: WritePlan["from"];
  message?: string;
  raw?: boolean;
  force?: boolean;
  /** The command leaves the old credential valid, so its new one can wait for review. */
  additive?: boolean;
}

interface PutPlan extends WritePlan {
  fingerprint: Fingerprinter;
  verify: ReturnType<typeof checksumVerifier>;
}

export async function openPut(call: Call, request: PutRequest): Promise<OpenWrite> {
  const { message, force, raw = false, from, sha256, expect } = request;
  const lane = await call.lane(request.lane);
  // People who know `bao kv put` type `--field name=value`.
  if (request.field?.includes("=") && !fieldsOf(lane).includes(request.field))
    throw valueAsArgument();
  const name = chooseField(lane, request.field);
  const intent: WriteIntent = {
    lane,
    action: "put",
    mode: "put",
    message,
    force,
    unverified: from === "input" && sha256 === undefined && expect === undefined,
    issued: from === "command",
  };
  return withFailureAudit(call, intent, async () => {
    const fingerprint = fingerprinter(call);
    // A malformed checksum is refused now, before the value is asked for.
    const verify = checksumVerifier(request, fingerprint);
    const base = await admitWrite(call, intent);
    const plan = { intent, base, name, from, raw, fingerprint, verify };
    if (from === "command") {
      const { checkBeforeCommand } = await import("./rotate.js");
      intent.isBudgeted = await checkBeforeCommand(call, plan, request.additive === true);
    }
    return new OpenWrite(plan, (laterCall, given) => storeField(laterCall, plan, given));
  });
}

function storeField(
  call: Call,
  plan: PutPlan,
  { input, command }: GivenValue,
): Promise<WriteResult> {
  const { intent, base, name, raw, fingerprint, verify } = plan;
  const write = async (): Promise<WriteResult> => {
    const value = valueToWrite(input, raw);
    if (input) verify(input, value);
    const changes = new Map([[name, value]]);
    const written = await performWrite(call, intent, base, { action: "put", changes });
    return { written, fingerprint: fingerprint(value) };
  };
  return withFailureAudit(call, intent, async () => {
    if (!command || !input) return write();
    const { storeOrKeep } = await import("./rotate.js");
    return storeOrKeep(call, plan, { ...command, output: input }, write);
  });
}
