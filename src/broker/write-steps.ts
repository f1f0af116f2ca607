// The steps of `put` and `set`: begin, then give the value or abandon.
// Every check that needs no value comes first, so nobody types or issues one that cannot be stored.
import type { Risk } from "../model/catalog/catalog.js";
import type { ErrorCode } from "../model/errors.js";
import { withinLimit } from "../model/secret.js";
import type { Call } from "./call.js";
import type { SetRequest } from "./variables/set.js";
import {
  type GivenValue,
  OpenWrite,
  type WritePlan,
  type WriteResult,
} from "./write/open-write.js";
import { openPut, type PutRequest } from "./write/put.js";

export interface BegunWrite extends Pick<WritePlan, "name" | "from" | "dotenvFile"> {
  id: string;
  lane: string;
  risk: Risk;
}

export async function beginWrite(
  call: Call,
  request: PutRequest | SetRequest,
): Promise<BegunWrite> {
  const open = await openWrite(call, request);
  const { intent, name, from, dotenvFile } = open.plan;
  const { id: lane, risk } = intent.lane;
  return { id: call.leaveOpen(open), lane, risk, name, from, dotenvFile };
}

async function openWrite(call: Call, request: PutRequest | SetRequest): Promise<OpenWrite> {
  if (request.mode === "put") return openPut(call, request);
  const { openSet } = await import("./variables/set.js");
  return openSet(call, request);
}

export function finishWrite(
  call: Call,
  { id, input = Buffer.alloc(0), command }: { id: string } & GivenValue,
): Promise<WriteResult> {
  const open = call.close(id, OpenWrite);
  if (open.plan.from === "random") return open.store(call, {});
  return open.store(call, { input: withinLimit(input), command });
}

/** For a caller that could not get the value. `code` says why. */
export function abandonWrite(call: Call, { id, code }: { id: string; code: ErrorCode }): void {
  const { mode, lane } = call.close(id, OpenWrite).plan.intent;
  // Skipping a variable is an ordinary part of `set`, so only `put` logs it.
  if (mode === "put") call.audit({ event: "write", mode, outcome: code, lane: lane.id });
}
