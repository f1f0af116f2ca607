import { closeSync, openSync, readFileSync, readSync } from "node:fs";
import { resolve } from "node:path";
import { requireFile } from "../../catalog/dotenv/file.js";
import { EXIT, usageError } from "../../model/errors.js";
import { errorCode, readNamedFile } from "../../os/files.js";
import type { Cli } from "../cli.js";
import { readPassphrase } from "../input/passphrase.js";
import { reportLanes } from "./report.js";

const MAX_BYTES = 32 * 1024 * 1024;

export function isSealed(file: string): boolean {
  requireFile(file);
  const start = Buffer.alloc(64);
  const fd = openSync(file, "r");
  readSync(fd, start);
  closeSync(fd);
  return /^(?:age-encryption\.org\/|\s*-----BEGIN AGE ENCRYPTED FILE-----)/.test(
    new TextDecoder().decode(start),
  );
}

export async function importSealed(
  cli: Cli,
  file: string,
  identity: string | undefined,
  replace: boolean,
): Promise<void> {
  if (requireFile(file) > MAX_BYTES)
    throw usageError(`${file} is over the limit of 32 MiB`, "export fewer lanes at a time");
  const content = readFileSync(file);
  if (identity === undefined && /^-> (?!scrypt)/m.test(content.toString("latin1", 0, 64)))
    throw usageError(
      `${file} is sealed for a recipient`,
      "name the file with your age key, as --identity FILE",
    );
  const key =
    identity === undefined
      ? { passphrase: await readPassphrase(cli, false) }
      : { identities: readIdentities(resolve(cli.cwd(), identity)) };
  const lanes = await cli.ask("importSealed", { content, key, replace });
  if (reportLanes(cli, lanes)) process.exitCode = EXIT.queued;
  else cli.io.note(`in the store: ${lanes.map(({ id }) => id).join(", ")}`);
  if (cli.json) cli.io.json({ lanes });
}

/** The error leaves out the name, which may be the key itself. */
function readIdentities(file: string): Buffer {
  try {
    return readNamedFile(file);
  } catch (error) {
    throw usageError(
      `the file named by --identity could not be read (${errorCode(error) ?? "unknown cause"})`,
      "name the file that `age-keygen` wrote",
    );
  }
}
