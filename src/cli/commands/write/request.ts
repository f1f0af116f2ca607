import { WardenError } from "../../../model/errors.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { addLaneOptions, type LaneOptions } from "../../input/dotenv-lines.js";

export function define(command: Command, cli: Cli): void {
  addLaneOptions(command)
    .argument("<name>", "the variable")
    .requiredOption("--message <text>", "what the value is for, and where to get it")
    .remark(
      "It exits 10. The request shows in `warden review list` until a person runs `warden set`.",
    )
    .examples('warden request STRIPE_KEY --message "a test key, for the checkout page"')
    .action(
      async (
        name: string,
        { env, message: reason, ...options }: LaneOptions & { message: string },
      ) => {
        const { id, lane } = await cli.ask("request", {
          ...options,
          name,
          reason,
          where: cli.whereabouts(env),
        });
        if (cli.json) cli.io.json({ status: "queued", lane, id, variable: name });
        else cli.io.print(`${lane}: ${name} requested as ${id}`);
        const hint =
          "tell the user not to paste the value to you, but to run this in their own terminal, in this project:";
        throw new WardenError("queued", `${name} waits for a person to give it`, hint, [
          "warden set",
        ]);
      },
    );
}
