// A `put` takes two steps, so that no value is asked for or issued until every check that can do without it has passed.
import { randomBytes } from "node:crypto";
import { chooseField } from "../../catalog/select.js";
import { fieldsOf } from "../../model/catalog/catalog.js";
import type { WriteIntent } from "../../model/change.js";
import type { ErrorCode } from "../../model/errors.js";
import { Secret, valueAsArgument, valueFromBytes, withinLimit } from "../../model/secret.js";
import { type Checksums, checksumVerifier } from "../../rules/checksum.js";
import { fingerprinter } from "../../stores/fingerprint.js";
import type { Call } from "../call.js";
import { admitWrite, withFailureAudit } from "./admit.js";
import { OpenPut } from "./open-put.js";
import { performWrite, type Written } from "./submit.js";

export interface PutRequest extends Checksums {
  lane: string;
  field?: string;
  message?: string;
  raw?: boolean;
  force?: boolean;
  /** The command leaves the old credential valid, so its new one can wait for review. */
  additive?: boolean;
  /** Where the value will come from. A random one never leaves the broker. */
  from: "input" | "random" | "command";
}

export async function beginPut(
  call: Call,
  request: PutRequest,
): Promise<{ id: string; field: string }> {
  const { message, force, raw = false, from, sha256, expect } = request;
  const lane = await call.lane(request.lane);
  // `--field name=value`, after the habit of `bao kv put`.
  if (request.field?.includes("=") && !fieldsOf(lane).includes(request.field))
    throw valueAsArgument();
  const field = chooseField(lane, request.field);
  const unverified = from === "input" && (sha256 ?? expect) === undefined;
  const intent: WriteIntent = {
    lane,
    action: "put",
    mode: "put",
    message,
    force,
    unverified,
    issued: from === "command",
  };
  return withFailureAudit(call, intent, async () => {
    const fingerprint = fingerprinter(call);
    const verify = checksumVerifier(request, fingerprint);
    const base = await admitWrite(call, intent);
    const open = new OpenPut({ field, base, intent, raw, from, fingerprint, verify });
    if (from === "command")
      intent.isBudgeted = await (
        await import("./rotate.js")
      ).checkBeforeCommand(call, open.plan, request.additive === true);
    return { id: call.leaveOpen(open), field };
  });
}

interface PutInput {
  id: string;
  input?: Buffer;
  /** The program whose output it is, and how that ended unless it succeeded. */
  command?: { program: string; failure?: string };
}

type Put = Written & { fingerprint: string };

export function put(call: Call, { id, input, command }: PutInput): Promise<Put> {
  const { plan } = call.close(id, OpenPut);
  const { field, base, intent, raw, from, fingerprint, verify } = plan;
  const bytes = from === "random" ? undefined : withinLimit(input ?? Buffer.alloc(0));
  const write = async (): Promise<Put> => {
    const value = valueToPut(bytes, raw);
    if (bytes) verify(bytes, value);
    const change = { action: "put", changes: new Map([[field, value]]) } as const;
    return { ...(await performWrite(call, intent, base, change)), fingerprint: fingerprint(value) };
  };
  return withFailureAudit(call, intent, async () => {
    if (!command) return write();
    return (await import("./rotate.js")).storeOrKeep(
      call,
      plan,
      { ...command, output: bytes ?? Buffer.alloc(0) },
      write,
    );
  });
}

/** With no input, a random one. */
export function valueToPut(input: Buffer | undefined, raw: boolean): Secret {
  // Hexadecimal needs no quoting in a URL, a shell or a config file.
  if (!input) return new Secret(randomBytes(32).toString("hex"));
  // Nothing but white space is as good as nothing.
  return input.toString().trim() === "" ? new Secret("") : valueFromBytes(withinLimit(input), raw);
}

/** For a caller that could not get the value. */
export function abandonPut(call: Call, { id, code }: { id: string; code: ErrorCode }): void {
  call.audit({
    event: "write",
    mode: "put",
    outcome: code,
    lane: call.close(id, OpenPut).plan.intent.lane.id,
  });
}
