// `put --from-exec`. Its command may revoke the old key, so all checks come first and no capture is lost.
import { isUtf8 } from "node:buffer";
import { basename } from "node:path";
import { type Capture, captureOutput } from "../../child/capture.js";
import type { Context } from "../../context.js";
import type { ServedLane } from "../../model/catalog.js";
import { explain, WardenError } from "../../model/errors.js";
import { Secret } from "../../model/secret.js";
import { valueFromBytes } from "../../model/value.js";
import { collapseRuleFor, GuardError, messageHolds } from "../../rules/guards.js";
import { lockFor, reasonToWait } from "../../rules/writes.js";
import type { Intent } from "./admit.js";
import type { CurrentSecret } from "./commit.js";
import { NO_IDENTITIES } from "./locks.js";
import { proposalRef, propose, type QueuedWrite, unsentShelf } from "./queue.js";
import { authorship } from "./submit.js";

interface Rotation extends Intent {
  lane: ServedLane;
  field: string;
  base: CurrentSecret;
  raw?: boolean;
  keepToken?: boolean;
}

/** Runs the command and gives its output to `write`. If that fails, the output is kept as a proposal. */
export async function rotate<T>(
  context: Context,
  rotation: Rotation,
  write: (output: Buffer) => Promise<T>,
): Promise<T> {
  const { lane, field, base } = rotation;
  await checkAhead(context, rotation);
  const old = new Map([...base.fields].filter(([name]) => !lane.public?.includes(name)));
  const capture = await captureOutput(context, field, old, rotation.keepToken === true);
  const program = basename(context.childCommand[0] ?? "");
  context.audit({
    event: "write",
    mode: "from-exec",
    outcome: capture.failure ? "failed" : "captured",
    lane: lane.id,
    program,
  });
  try {
    if (capture.failure)
      throw new GuardError(
        "failed-command",
        `${capture.failure}, so its output is not stored`,
        "fix the command, and check whether the old value still works",
      );
    return await write(capture.output);
  } catch (error) {
    throw capture.output.toString().trim() === ""
      ? error
      : await keep(context, rotation, capture, explain(error));
  }
}

async function checkAhead(context: Context, { lane, base }: Rotation): Promise<void> {
  const store = await context.store();
  await collapseRuleFor(context, lane);
  if (store.kind === "local" && lockFor(await context.catalog(), lane).approvals > 1) {
    const cause = `${NO_IDENTITIES}, so nobody could approve the new value`;
    throw new GuardError(
      "lock.approvals",
      cause,
      "keep this lane on a server, or take lock.approvals out of the catalog",
    );
  }
  if (await reasonToWait(context, lane, "put", base))
    await store.assertWritable(await proposalRef(context, "probe"), { cas: 0 });
  else await store.assertWritable(lane, { cas: base.version });
}

/** Returns the refusal, with word of where the value now is. */
async function keep(
  context: Context,
  rotation: Rotation,
  { output }: Capture,
  refusal: WardenError,
): Promise<WardenError> {
  const { lane, field, base, raw, message = "" } = rotation;
  const isText = isUtf8(output);
  const changes = new Map([
    [field, isText ? valueFromBytes(output, raw === true) : new Secret(output.toString("base64"))],
  ]);
  const request: QueuedWrite = {
    current: base,
    change: { action: "put", changes },
    author: authorship(context, messageHolds(message, lane, changes) ? { mode: rotation.mode } : rotation),
    wait: {
      rule: refusal instanceof GuardError ? refusal.rule : refusal.code,
      reason: `a capture that was not stored${isText ? "" : ", kept as base64"}: ${refusal.message}`,
    },
  };
  let where: string;
  try {
    const id = await propose(context, lane, request);
    where = `the captured value is kept as proposal ${id}: ask a person to run \`warden review show ${id}\``;
  } catch {
    const id = await propose(context, lane, request, await unsentShelf(context)).catch((error: unknown) => {
      const cause = `${refusal.message}; the captured value could not be kept either: ${explain(error).message}`;
      throw new WardenError(
        refusal.code,
        cause,
        "fix that, then issue another value: the old one may be revoked",
      );
    });
    where = `the captured value is kept, encrypted, on this machine as proposal ${id}: \`warden review list\` here sends it to the store`;
  }
  const hint = `${where}; running the command again would issue another`;
  // The audit log takes the rule from the error's class.
  return Object.assign(refusal, { hint });
}
