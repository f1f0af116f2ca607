import { lanesOn } from "../../model/catalog/catalog.js";
import { MissingSecret } from "../../model/store.js";
import { bringsBackExposed, rollbackTarget } from "../../rules/recovery.js";
import type { Call } from "../call.js";
import { writeLane, type Written } from "../write/submit.js";
import { readHistory } from "./history.js";

type VersionRequest = { lane: string; message?: string; to?: number };

export async function rollback(
  call: Call,
  request: VersionRequest,
): Promise<Written & { restored: number }> {
  const lane = await call.lane(request.lane);
  const { message } = request;
  let restored = 0;
  const written = await writeLane(
    call,
    { lane, action: "rollback", mode: "rollback", message },
    async () => {
      const found = await readHistory(call, lane);
      restored = rollbackTarget(lane, found, request.to);
      if (bringsBackExposed(found, restored))
        call.note(
          `warning: version ${restored} of ${lane.id} was exposed, so restoring it makes the lane tainted again`,
        );
      return { action: "rollback", to: restored };
    },
  );
  return { ...written, restored };
}

export async function softDelete(call: Call, request: VersionRequest): Promise<Written> {
  const lane = await call.lane(request.lane);
  const { message } = request;
  const written = await writeLane(
    call,
    { lane, action: "delete", mode: "delete", message },
    (base) => {
      if (base.fields.size === 0) throw new MissingSecret(lane, base.version);
      return { action: "delete" };
    },
  );
  const others = lanesOn(await call.catalog(), lane).flatMap(({ id }) =>
    id === lane.id ? [] : id,
  );
  if (others.length > 0) call.note(`the same secret is behind ${others.join(", ")}`);
  return written;
}
