import { type Command, Option } from "commander";

/** The modes that `access` and `unwrap` share. */
export function addDeliveryOptions(command: Command): Command {
  return command
    .option("--exec", "run the command that follows with the values in its environment, and mask its output")
    .option("--no-mask", "with --exec, leave the output as it is (for people)")
    .option("--keep-token", "with --exec, leave the store's token in the environment, masked")
    .option("--out <file>", "write a private file that git would not track")
    .addOption(
      new Option("--format <format>", "raw for one field and dotenv for several, unless told").choices([
        "raw",
        "dotenv",
        "json",
      ]),
    )
    .option("--force", "with --out, replace the file")
    .option("--wrap", "print a token that opens once, to hand the values to someone else")
    .option("--ttl <duration>", "with --wrap, its life (default: 2m; at most 15m for an agent)")
    .option("--fingerprint", "print a keyed fingerprint, to compare values without seeing them")
    .option("--field <field>", "only this field")
    .option("--unsafe-stdout", "print a high-risk value (for people)");
}
