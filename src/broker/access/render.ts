import { dotenvEntry } from "../../catalog/dotenv/spell.js";
import type { ServedLane } from "../../model/catalog/catalog.js";
import type { Format } from "../../model/delivery.js";
import { usageError } from "../../model/errors.js";
import { type Fields, namedValues, type Secret } from "../../model/secret.js";

/** The text of a delivery to a file or to stdout. One value is raw unless told otherwise, and several are dotenv. */
export function render(
  { lane, values }: { lane: Pick<ServedLane, "id" | "env" | "files">; values: Fields },
  format: Format | undefined,
  warn: (message: string) => void,
): string {
  const [only, ...others] = values.values();
  if (only && others.length === 0 && (format ?? "raw") === "raw") return only.reveal();
  if (format === "raw")
    throw usageError(`${lane.id} has several fields`, "choose one with --field");
  const entries = namedValues({ ...lane.env, ...lane.files }, values).map(
    ({ name, secret }) => [name, secret.reveal()] as const,
  );
  if (format === "json") return `${JSON.stringify(Object.fromEntries(entries), null, 2)}\n`;
  return entries.map(([variable, text]) => dotenvEntry(variable, text, warn)).join("");
}

/** For a field that has been found to be public. */
export function publicText(value: Secret): string {
  return value.reveal();
}
