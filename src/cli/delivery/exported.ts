// `warden env` lists what it exports, so that a later call can tell that from what a person set by hand.
import { Secret } from "../../model/secret.js";
import type { Cli } from "../cli.js";

/** Holds `NAME:FINGERPRINT` for each variable, between commas. */
export const EXPORTED = "WARDEN_EXPORTED";

/** The variables that still have the value that `warden env` gave them, each with its fingerprint. */
export async function stillExported(cli: Cli): Promise<Map<string, string>> {
  const listed = [...(cli.env[EXPORTED] ?? "").matchAll(/([A-Za-z_]\w*):(\w+)/g)].flatMap(
    ([, name = "", mark = ""]) => {
      const value = cli.env[name];
      return typeof value === "string" ? { name, mark, secret: new Secret(value) } : [];
    },
  );
  const marks =
    listed.length > 0
      ? await cli.ask("exportMarks", { values: listed.map(({ secret }) => secret) })
      : [];
  return new Map(
    listed.filter(({ mark }, at) => mark === marks[at]).map(({ name, mark }) => [name, mark]),
  );
}
