import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { deliver } from "../../delivery/deliver.js";
import { addDeliveryOptions, type DeliveryOptions } from "../../delivery/request.js";

export function define(command: Command, cli: Cli): void {
  addDeliveryOptions(command)
    .usage("<lanes...> [options] [--exec -- COMMAND [ARG...]]")
    .argument("<lanes...>", "one lane, or several with --exec")
    .examples(
      "warden access npm-publish --exec -- npm publish",
      "# No shell runs the command. Single quotes keep your own shell from expanding the variable first:",
      `warden access api --exec -- sh -c 'curl -H "Authorization: Bearer $API_TOKEN" "$API_URL"'`,
      "warden access orders-db --out .env.local --format dotenv",
      "warden access npm-publish --wrap --ttl 5m",
      "warden access npm-publish --fingerprint",
    )
    .action((lanes: string[], options: DeliveryOptions) =>
      deliver(cli, options, (delivery) =>
        cli.ask("access", { lanes, field: options.field, delivery }),
      ),
    );
}
