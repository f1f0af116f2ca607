import type { Command } from "commander";
import { HARNESS_NAMES } from "../../harness/harnesses/index.js";
import type { Cli } from "../cli.js";
import { runHook } from "../hook.js";
import { examples } from "./options.js";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<harness>", HARNESS_NAMES)
    .addHelpText(
      "after",
      "\nA harness runs this before each command, with its event on stdin; `warden setup` installs it.\n" +
        "It prints a denial in the harness's own protocol. To pass it prints nothing, or {} for Cursor.\n" +
        examples(
          `echo '{"tool_name":"Bash","tool_input":{"command":"bao print token"}}' | warden hook claude`,
        ),
    )
    .action((name: string) => runHook(cli, name));
}
