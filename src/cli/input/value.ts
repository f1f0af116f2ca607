import { resolve } from "node:path";
import type { GivenValue } from "../../broker/write/open-write.js";
import { inheritedSecrets, withoutHomeLogin } from "../../child/environment.js";
import { explain, usageError } from "../../model/errors.js";
import { MAX_VALUE_BYTES, withinLimit } from "../../model/secret.js";
import { errorCode } from "../../os/files.js";
import { isTerminal } from "../../os/terminal.js";
import { lendsLogin } from "../../rules/caller.js";
import type { Cli } from "../cli.js";

/** `label` names the value in a prompt. */
export async function readValue(cli: Cli, label: string, fromFile = "-"): Promise<Buffer> {
  if (fromFile !== "-") return readFile(resolve(cli.cwd(), fromFile));
  if (!isTerminal(0)) return cli.io.readStdin(MAX_VALUE_BYTES);
  return withinLimit(await (await import("./prompt.js")).promptHidden(cli.io, label));
}

/** Runs the command of `--from-exec`. Its stderr is held until the new value is known, then shown masked. */
export async function captureValue(cli: Cli, id: string, keepToken: boolean): Promise<GivenValue> {
  const { captureOutput, MOST_STDERR_BYTES } = await import("../../child/capture.js");
  const env = lendsLogin(cli.caller, keepToken) ? cli.env : withoutHomeLogin(cli.env);
  const { output, stderr, failure } = await captureOutput(cli.childCommand, env, keepToken);
  if (!stderr)
    cli.io.note(`the command wrote over ${MOST_STDERR_BYTES} bytes to stderr, which is not shown`);
  else if (stderr.length > 0)
    cli.io.rawError(
      await cli.ask("maskStderr", { id, stderr, output, tokens: inheritedSecrets(cli.env) }),
    );
  return { input: output, command: { program: cli.childCommand[0] ?? "", failure } };
}

/** The error leaves out the name, which may be a value typed in the wrong place. */
async function readFile(file: string): Promise<Buffer> {
  let chunks: Buffer[];
  try {
    const stream = process
      .getBuiltinModule("node:fs")
      .createReadStream(file, { end: MAX_VALUE_BYTES });
    chunks = (await stream.toArray()) as Buffer[];
  } catch (error) {
    const cause = errorCode(error) ?? explain(error).message;
    const hint = "check its path and permissions";
    throw usageError(`the file named by --from-file could not be read (${cause})`, hint);
  }
  return withinLimit(Buffer.concat(chunks));
}
