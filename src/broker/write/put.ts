import { randomBytes } from "node:crypto";
import { resolve } from "node:path";
import type { Context } from "../../context.js";
import type { ServedLane } from "../../model/catalog.js";
import { explain, WardenError } from "../../model/errors.js";
import { MAX_VALUE_BYTES, Secret } from "../../model/secret.js";
import { valueFromBytes } from "../../model/value.js";
import { errorCode } from "../../os/files.js";
import { isTerminal } from "../../os/terminal.js";
import { type Checksums, checksumVerifier } from "../../rules/checksum.js";
import { fingerprinter } from "../../stores/fingerprint.js";
import { admitWrite } from "./admit.js";
import { withFailureAudit } from "./record.js";
import { performWrite, type WriteOutcome } from "./submit.js";

export interface PutOptions extends Checksums {
  message?: string;
  raw?: boolean;
  force?: boolean;
  fromFile?: string;
  generate?: boolean;
  fromExec?: boolean;
  keepToken?: boolean;
}

interface Stored {
  outcome: WriteOutcome;
  fingerprint: string;
}

/** Takes no value until every check that can do without it has passed. */
export function put(context: Context, lane: ServedLane, field: string, options: PutOptions): Promise<Stored> {
  const { message, force, raw, generate, fromExec, keepToken, sha256, expect } = options;
  const intent = {
    mode: "put",
    message,
    force,
    unverified: !generate && !fromExec && (sha256 ?? expect) === undefined,
  };
  return withFailureAudit(context, lane, intent.mode, async () => {
    const fingerprint = fingerprinter(context);
    const verify = checksumVerifier(options, fingerprint);
    const base = await admitWrite(context, lane, "put", intent);
    const write = async (input: Buffer): Promise<Stored> => {
      // Nothing but white space is as good as nothing.
      const value = input.toString().trim() === "" ? new Secret("") : valueFromBytes(input, raw === true);
      verify(input, value);
      const outcome = await performWrite(
        context,
        lane,
        base,
        { action: "put", changes: new Map([[field, value]]) },
        intent,
      );
      return { outcome, fingerprint: fingerprint(value) };
    };
    if (!fromExec) return write(await readInput(context, `${field} for ${lane.id}`, options));
    const { rotate } = await import("./rotate.js");
    return rotate(context, { ...intent, lane, field, base, raw, keepToken }, write);
  });
}

async function readInput(
  { io, cwd }: Context,
  label: string,
  { generate, fromFile = "-" }: PutOptions,
): Promise<Buffer> {
  // Hexadecimal needs no quoting in a URL, a shell or a config file.
  if (generate) return Buffer.from(randomBytes(32).toString("hex"));
  if (fromFile !== "-") return readFile(resolve(cwd, fromFile));
  const input = isTerminal(0)
    ? await (await import("../../cli/prompt.js")).promptHidden(io, label)
    : await io.readStdin(MAX_VALUE_BYTES);
  return withinLimit(input);
}

/** The error leaves out the name, which may be a value typed in the wrong place. */
async function readFile(file: string): Promise<Buffer> {
  let chunks: Buffer[];
  try {
    const stream = process.getBuiltinModule("node:fs").createReadStream(file, { end: MAX_VALUE_BYTES });
    chunks = (await stream.toArray()) as Buffer[];
  } catch (error) {
    const cause = errorCode(error) ?? explain(error).message;
    throw new WardenError(
      "usage",
      `the file named by --from-file could not be read (${cause})`,
      "check its path and permissions",
    );
  }
  return withinLimit(Buffer.concat(chunks));
}

function withinLimit(input: Buffer): Buffer {
  if (input.length <= MAX_VALUE_BYTES) return input;
  throw new WardenError(
    "usage",
    `the input is over the limit of ${MAX_VALUE_BYTES} bytes`,
    "keep large data elsewhere, encrypted, and its key here",
  );
}
