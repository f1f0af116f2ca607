import { usageError } from "../../model/errors.js";
import { isTerminal } from "../../os/terminal.js";
import type { Cli } from "../cli.js";
import { promptHidden } from "./prompt.js";

/** From a prompt, or the first line of stdin. A new one is asked for twice. */
export async function readPassphrase(cli: Cli, isNew: boolean): Promise<Buffer> {
  const read = async (label: string): Promise<string> =>
    new TextDecoder()
      .decode(await (isTerminal(0) ? promptHidden(cli.io, label) : cli.io.readStdin(4096)))
      .split(/\r?\n/)[0] ?? "";
  const passphrase = await read("Passphrase");
  if (passphrase === "")
    throw usageError(
      "no passphrase was given",
      `type one, pipe one in, or use ${isNew ? "--to" : "--identity"}`,
    );
  if (isNew && isTerminal(0) && (await read("The same again")) !== passphrase)
    throw usageError("the two passphrases differ, so nothing was written", "try again");
  return Buffer.from(passphrase);
}
