import { usageError } from "../../../model/errors.js";
import { MAX_VALUE_BYTES, valueFromBytes } from "../../../model/secret.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";

export function define(command: Command, cli: Cli): void {
  command
    .option("--raw", "keep the final line end of a single line, as `put --raw` does")
    .examples(
      "warden fingerprint < key.txt",
      "warden access npm-publish --fingerprint   # to compare",
    )
    .action(async ({ raw }: { raw?: true }) => {
      const value = valueFromBytes(await cli.io.readStdin(MAX_VALUE_BYTES), raw === true);
      if (value.byteLength === 0)
        throw usageError("stdin is empty", "pipe in the value: `warden fingerprint < FILE`");
      const fingerprint = await cli.ask("fingerprint", { value });
      if (cli.json) cli.io.json({ fingerprint });
      else cli.io.print(fingerprint);
    });
}
