import type { Permit } from "../../../broker/access/deliver.js";
import type { Delivery } from "../../../model/delivery.js";
import { usageError } from "../../../model/errors.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { deliver } from "../../delivery/deliver.js";
import { addDeliveryOptions, type DeliveryOptions } from "../../delivery/request.js";

const MAX_TOKEN_BYTES = 4096;

export function define(command: Command, cli: Cli): void {
  addDeliveryOptions(command)
    .usage("[lane] [options] [--exec -- COMMAND [ARG...]] < TOKEN")
    .argument("[lane]", "use this lane's variables; without one, each field's name in capitals")
    .examples(
      "warden unwrap npm-publish --exec -- npm publish < token.txt",
      "warden unwrap --out key.pem < token.txt",
    )
    .action(async (id: string | undefined, options: DeliveryOptions) => {
      // The error for an unknown lane would repeat it.
      if (id !== undefined && /^(hv[sb]|[sb]|wdn)\.[\w.-]{20,}$/.test(id)) {
        const hint = "pipe it in: `warden unwrap ... < FILE`";
        throw usageError("the token goes on stdin, since others can see arguments", hint);
      }
      const request = { lanes: id === undefined ? [] : [id], field: options.field };
      const askPermit = (delivery: Delivery): Promise<Permit> =>
        cli.ask("unwrap", { ...request, delivery });
      await deliver(cli, options, askPermit, () => cli.io.readStdin(MAX_TOKEN_BYTES));
    });
}
