import { HOST_FORMS } from "../../../model/hosts/hosts.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { addLaneOptions, type LaneOptions } from "../../input/dotenv-lines.js";

export function define(command: Command, cli: Cli): void {
  addLaneOptions(command)
    .argument("<name>", "the variable")
    .argument("[hosts...]", "all of its hosts; default: the token's usual ones")
    .option("--remove", "take away these hosts, or with none the binding")
    .remark(`A host is ${HOST_FORMS}.\nOnly a person may add a host to a binding, or remove one.`)
    .examples(
      "warden bind GITHUB_TOKEN",
      "warden bind API_KEY api.example.com",
      "warden bind API_KEY --remove",
    )
    .action(
      async (
        name: string,
        given: string[],
        { env, ...options }: LaneOptions & { remove?: boolean },
      ) => {
        const { lane, hosts } = await cli.ask("bind", {
          ...options,
          name,
          hosts: given,
          where: cli.whereabouts(env),
        });
        if (cli.json) cli.io.json({ lane, variable: name, hosts });
        else
          cli.io.print(
            `${lane}: ${name} ${hosts.length > 0 ? `goes only to ${hosts.join(", ")}` : "has no hosts"}`,
          );
      },
    );
}
