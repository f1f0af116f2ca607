import type { Permit } from "../../broker/access/deliver.js";
import type { Delivery } from "../../model/delivery.js";
import { usageError, WardenError } from "../../model/errors.js";
import { which } from "../../os/which.js";
import type { Cli } from "../cli.js";
import type { Command } from "../command.js";
import { deliver } from "../delivery/deliver.js";
import { addDeliveryOptions, type DeliveryOptions } from "../delivery/request.js";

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
      const askPermit = async (delivery: Delivery): Promise<Permit> => {
        const [program] = cli.childCommand;
        if (program === undefined || which(program, cli.env, cli.cwd()))
          return cli.ask("unwrap", { lanes: id === undefined ? [] : [id], field: options.field, delivery });
        const hint = "check its name; the token is not spent";
        throw new WardenError("not-found", `${program} is not a program that can be run`, hint);
      };
      await deliver(cli, options, askPermit, () => cli.io.readStdin(MAX_TOKEN_BYTES));
    });
}
