import type { Command } from "commander";
import type { Context } from "../../context.js";
import { WardenError } from "../../model/errors.js";
import { MAX_VALUE_BYTES } from "../../model/secret.js";
import { valueFromBytes } from "../../model/value.js";
import { fingerprinter } from "../../stores/fingerprint.js";
import { examples } from "./help.js";

export function define(command: Command, context: Context): void {
  command
    .option("--raw", "keep the final line end of a single line, as `put --raw` does")
    .addHelpText(
      "after",
      examples("warden fingerprint < key.txt", "warden access npm-publish --fingerprint   # to compare"),
    )
    .action(async ({ raw }: { raw?: true }) => {
      const value = valueFromBytes(await context.io.readStdin(MAX_VALUE_BYTES), raw === true);
      if (value.byteLength === 0)
        throw new WardenError("usage", "stdin is empty", "pipe in the value: `warden fingerprint < FILE`");
      const fingerprint = fingerprinter(context)(value);
      if (context.options.json) context.io.json({ fingerprint });
      else context.io.print(fingerprint);
    });
}
