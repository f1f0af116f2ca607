import type { Grant } from "../../broker/access/deliver.js";
import { dotenvEntry, refuseNul } from "../../catalog/dotenv/spell.js";
import type { EnvFormat } from "../../model/delivery.js";
import type { Cli } from "../cli.js";
import { EXPORTED } from "./exported.js";

type Entry = readonly [name: string, text: string];

/** `earlier` is what the last `warden env` gave this shell. */
export function printEnv(
  { io, env: inherited }: Cli,
  env: (Grant & { mode: "env" })["env"],
  format: EnvFormat,
  earlier: ReadonlyMap<string, string>,
): void {
  const entries = env.map(({ name, secret }): Entry => [name, secret.reveal()]);
  // The earlier ones stay listed, since fish and a dotenv file cannot unset them.
  const marks = new Map([...earlier, ...env.map(({ name, mark }): Entry => [name, mark])]);
  const all: Entry[] = [...entries, [EXPORTED, [...marks].map((pair) => pair.join(":")).join()]];
  if (format === "json") io.json(Object.fromEntries(entries));
  else if (format === "dotenv")
    io.raw(
      all.map(([name, text]) => dotenvEntry(name, text, (message) => io.note(message))).join(""),
    );
  else {
    const stale = [...earlier.keys()].filter((name) => !env.some((each) => each.name === name));
    io.raw([...all.map(exportLine), ...stale.map((name) => `unset ${name};\n`)].join(""));
    const replaced = entries.filter(
      ([name, text]) => inherited[name] && inherited[name] !== text && !earlier.has(name),
    );
    if (replaced.length > 0)
      io.note(`this replaces your own ${replaced.map(([name]) => name).join(", ")}`);
  }
}

/** Inside single quotes fish and sh read a backslash differently, so it is escaped outside them. */
function exportLine([name, text]: Entry): string {
  refuseNul(name, text);
  return `export ${name}='${text.replace(/['\\]/g, "'\\$&'")}';\n`;
}
