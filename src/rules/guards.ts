// The checks that stop a destructive write. Each failure names its rule and the way on.
import { findSecrets } from "../detect/find.js";
import type { ServedLane } from "../model/catalog/catalog.js";
import type { CollapseRule } from "../model/change.js";
import { usageError, WardenError } from "../model/errors.js";
import { FILLER, MARKER_PREFIX } from "../model/marker.js";
import { type Fields, Secret } from "../model/secret.js";
import { locate } from "../model/store.js";
import { count } from "../text/text.js";

export class GuardError extends WardenError {
  constructor(
    readonly rule: string,
    cause: string,
    hint: string,
  ) {
    super("guard", `${cause} (rule: ${rule})`, hint);
  }
}

const SHORTEST_MESSAGE = 10;
const LONGEST_MESSAGE = 2000;

/** `needed` says what calls for a message, if anything does. */
export function checkMessage(message = "", needed: string | undefined): void {
  if (message.length > LONGEST_MESSAGE)
    throw usageError(`--message is over the limit of ${LONGEST_MESSAGE} characters`, "shorten it");
  if (needed === undefined || Array.from(message.trim()).length >= SHORTEST_MESSAGE) return;
  const cause = `${needed} needs a --message of ${SHORTEST_MESSAGE} or more characters`;
  throw new GuardError(
    "message",
    cause,
    'say why, as in --message "rotated after the quarterly review"',
  );
}

/** Whether the message repeats a secret field. A short value counts only as a whole word, and a tiny one never. */
export function messageHolds(
  message: string,
  lane: Pick<ServedLane, "public">,
  fields: Fields,
): boolean {
  const text = new Secret(message);
  const words = [...message.split(/\s+/), ...message.split(/[\s"'`(),:;=]+|\.(?!\S)/)].filter(
    (word) => word.length >= 4,
  );
  // A stored value may end in a line end that the message lacks.
  const isWord = (value: Secret): boolean =>
    words.some((word) => value.byteLength - Buffer.byteLength(word) <= 2 && value.includes(word));
  return [...fields]
    .filter(([field]) => !lane.public?.includes(field))
    .some(([, value]) => (value.byteLength >= 8 && text.includes(value)) || isWord(value));
}

export function checkMessageHoldsNone(
  message: string | undefined,
  lane: ServedLane,
  fields: Fields,
): void {
  if (message === undefined || !messageHolds(message, lane, fields)) return;
  const hint =
    "messages are shown to everyone: reword it, and treat a value that was typed in a command as exposed";
  throw new GuardError("message", "the --message holds the value", hint);
}

/** An agent reads the reason for a rejection. */
export function checkReasonHoldsNone(
  reason: string | undefined,
  lane: ServedLane | undefined,
  fields: Fields,
): void {
  checkMessage(reason, undefined);
  if (reason === undefined) return;
  if (!messageHolds(reason, lane ?? {}, fields) && findSecrets(reason).length === 0) return;
  throw new GuardError("message", "the reason holds a secret", "the agent will read it: reword it");
}

/** What no flag and no approval can store. */
export function checkValues(changes: Fields): void {
  for (const [field, value] of changes) {
    if (value.byteLength === 0) {
      const hint = "check what supplies it; to remove a variable, use `warden unset`";
      throw new GuardError("empty", `the new ${field} is empty`, hint);
    }
    if (value.includes(MARKER_PREFIX) || value.includes(FILLER)) {
      const hint =
        "it was copied from masked output; take the real one from its source with --from-exec or --from-file";
      throw new GuardError("marker", `the new ${field} holds warden's mask marker`, hint);
    }
  }
}

/** What a script prints where it found nothing. */
const NOTHINGS = ["null", "undefined", "None"].map((word) => new Secret(word));

/** Each setting comes from the longest prefix that states it. */
export function collapseRuleFor(
  lane: ServedLane,
  rules: readonly CollapseRule[] = [],
): Required<CollapseRule> {
  const matching = rules
    .filter(({ prefix = "" }) => locate(lane).startsWith(prefix.replace(/^\//, "")))
    .sort((a, b) => (a.prefix?.length ?? 0) - (b.prefix?.length ?? 0));
  return Object.assign(
    { ratio: 0.2, minimum: 16, exempt: false },
    ...matching,
  ) as Required<CollapseRule>;
}

/** The refusal for a value that shrinks too far, which the caller may override. */
export function findCollapse(
  { ratio, minimum, exempt }: Required<CollapseRule>,
  before: Fields,
  changes: Fields,
): GuardError | undefined {
  if (exempt) return undefined;
  const hint =
    "check the value; if it is right, add --force, which is audited and notifies the operator";
  for (const [field, value] of changes) {
    const old = before.get(field);
    if (!old || old.equals(value)) continue;
    const was = old.byteLength;
    const now = value.byteLength;
    if (now / was < ratio && was - now >= minimum) {
      const cause = `${field} would collapse from ${was} to ${count(now, "byte")}, under ${Math.round(ratio * 100)}% of its size`;
      return new GuardError("collapse", cause, hint);
    }
    if (NOTHINGS.some((word) => word.equals(value)))
      return new GuardError(
        "collapse",
        `${field} would collapse to a script's word for no value`,
        hint,
      );
  }
  return undefined;
}

export function checkCommandSucceeded(failure: string | undefined): void {
  const hint = "fix the command, and check whether the old value still works";
  if (failure)
    throw new GuardError("failed-command", `${failure}, so its output is not stored`, hint);
}
