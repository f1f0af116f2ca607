// `put --from-exec`. Its command may revoke the old key, so all checks come first and no capture is lost.
import { isUtf8 } from "node:buffer";
import { basename } from "node:path";
import { finderFor, Masker } from "../../mask/masker.js";
import { explain, usageError, WardenError } from "../../model/errors.js";
import { marker } from "../../model/marker.js";
import { type NamedSecret, Secret, valueFromBytes } from "../../model/secret.js";
import { objectToBoundValue } from "../../rules/access.js";
import { checkCommandSucceeded, GuardError, messageHolds } from "../../rules/guards.js";
import { checkApprovable } from "../../rules/locks.js";
import { checkMayIssue } from "../../rules/writes.js";
import { boundFieldsOn } from "../access/bound.js";
import { withVerifiedPublicFields } from "../access/public-fields.js";
import type { Call } from "../call.js";
import { spendBudget } from "./budget.js";
import { reasonToWait } from "./limits.js";
import { OpenWrite, type WritePlan } from "./open-write.js";
import { offlineProposals, propose, type QueuedWrite } from "./queue.js";
import { authorship } from "./submit.js";

/** Returns whether the write will land at once. It then has its place in the budget. */
export async function checkBeforeCommand(
  call: Call,
  { intent, base }: WritePlan,
  isAdditive: boolean,
): Promise<boolean> {
  const { lane } = intent;

  // Both can fail, so try them now: the config may be broken, and the command may revoke the token.
  await Promise.all([call.config("guards"), authorship(call, intent)]);
  checkApprovable(await call.asWriter(lane, base));
  let wait = await reasonToWait(call, intent, base);
  if (!wait) {
    const writes = await call.stores.writesOf(lane);
    await writes.assertAllowed({ cas: base.version });
    ({ wait } = await spendBudget(call));
  }
  if (!wait) return true;
  const { proposals } = await call.stores.ledgerOf(lane);
  await proposals.assertAllowed();
  checkMayIssue(call.caller, lane, wait, isAdditive);
  if (!isAdditive)
    call.note(`the new value will wait for review, and until then ${lane.id} delivers the old one`);
  return false;
}

/** The command's stderr, fit to show. It is masked here, so that the old values need not leave the broker. */
export async function maskStderr(
  call: Call,
  request: { id: string; stderr: Buffer; output: Buffer; tokens: NamedSecret[] },
): Promise<string> {
  const { intent, name: field, base, from } = call.resume(request.id, OpenWrite).plan;
  if (from !== "command") throw usageError("this write runs no command", "use --from-exec");
  const lane = await withVerifiedPublicFields(intent.lane, base.fields);
  // What gets masked would confirm a guess at a bound value, piece by piece.
  const withheld = objectToBoundValue(call.caller, lane)
    ? await boundFieldsOn(call, lane, base)
    : [];
  const old = [...base.fields].filter(
    ([name]) => !lane.public?.includes(name) && !withheld.includes(name),
  );
  const values = [...old, [field, new Secret(request.output.toString().trim())] as const].map(
    ([name, secret]) => ({ name, secret }),
  );
  const masker = new Masker(
    finderFor([...values, ...request.tokens].filter(({ secret }) => secret.byteLength > 0)),
  );
  const text = Buffer.concat([masker.write(request.stderr), masker.end()]).toString();
  // The command may have put the new key here alone, so whatever could be a key goes too.
  return text.replace(/[\w+/=~-]{16,}/g, (word) =>
    /\d|[a-z][A-Z]/.test(word) ? marker("possible key") : word,
  );
}

/** If `write` fails, or the command did, its output is kept as a proposal. */
export async function storeOrKeep<T>(
  call: Call,
  plan: WritePlan,
  { program, failure, output }: { program: string; failure?: string; output: Buffer },
  write: () => Promise<T>,
): Promise<T> {
  const outcome = failure ? "failed" : "captured";
  call.audit({
    event: "write",
    mode: "from-exec",
    outcome,
    lane: plan.intent.lane.id,
    program: basename(program),
  });
  try {
    checkCommandSucceeded(failure);
    return await write();
  } catch (error) {
    throw output.toString().trim() === "" ? error : await keep(call, plan, output, explain(error));
  }
}

/** Returns the refusal, with word of where the value now is. */
async function keep(
  call: Call,
  plan: WritePlan,
  output: Buffer,
  refusal: WardenError,
): Promise<WardenError> {
  const { name: field, base, raw, intent } = plan;
  const { lane, message = "" } = intent;
  const isText = isUtf8(output);
  const changes = new Map([
    [field, isText ? valueFromBytes(output, raw) : new Secret(output.toString("base64"))],
  ]);
  const hasValue = messageHolds(message, await withVerifiedPublicFields(lane, changes), changes);
  const request: QueuedWrite = {
    current: base,
    change: { action: "put", changes },
    issued: true,
    author: await authorship(call, hasValue ? { ...intent, message: undefined } : intent),
    wait: {
      rule: refusal instanceof GuardError ? refusal.rule : refusal.code,
      reason: `a capture that was not stored${isText ? "" : ", kept as base64"}: ${refusal.message}`,
    },
  };
  let where: string;
  try {
    const id = await propose(call, lane, request);
    where = `the captured value is kept as proposal ${id}: ask a person to run \`warden review show ${id}\``;
  } catch {
    const id = await propose(call, lane, request, await offlineProposals(call)).catch(
      (error: unknown) => {
        const cause = `${refusal.message}; the captured value could not be kept either: ${explain(error).message}`;
        const hint = "fix that, then issue another value: the old one may be revoked";
        throw new WardenError(refusal.code, cause, hint);
      },
    );
    where = `the captured value is kept, encrypted, on this machine as proposal ${id}: \`warden review list\` here sends it to the store`;
  }
  const hint = `${where}; running the command again would issue another`;
  // The audit log takes the rule from the error's class.
  return Object.assign(refusal, { hint });
}
