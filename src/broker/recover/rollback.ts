import { lanesOn } from "../../model/catalog.js";
import { MissingSecret } from "../../model/store.js";
import { rollbackTarget } from "../../rules/recovery.js";
import type { Call } from "../call.js";
import { admitWrite } from "../write/admit.js";
import { performWrite, withFailureAudit, type Written } from "../write/submit.js";
import { readMetadata } from "./history.js";

export async function rollback(
  call: Call,
  request: { lane: string; to?: number; message?: string },
): Promise<Written & { restored: number }> {
  const lane = await call.lane(request.lane);
  const intent = { mode: "rollback", message: request.message };
  return withFailureAudit(call, lane, intent.mode, async () => {
    const base = await admitWrite(call, lane, "rollback", intent);
    const to = rollbackTarget(lane, await readMetadata(call, lane), request.to);
    const outcome = await performWrite(call, lane, base, { action: "rollback", to }, intent);
    return { ...outcome, lane: lane.id, restored: to };
  });
}

export async function softDelete(call: Call, request: { lane: string; message?: string }): Promise<Written> {
  const lane = await call.lane(request.lane);
  const intent = { mode: "delete", message: request.message };
  const outcome = await withFailureAudit(call, lane, intent.mode, async () => {
    const base = await admitWrite(call, lane, "delete", intent);
    if (base.fields.size === 0) throw new MissingSecret(lane, base.version);
    return performWrite(call, lane, base, { action: "delete" }, intent);
  });
  const others = lanesOn(await call.catalog(), lane).flatMap(({ id }) => (id === lane.id ? [] : id));
  if (others.length > 0) call.note(`the same secret is behind ${others.join(", ")}`);
  return { ...outcome, lane: lane.id };
}
