import type { Command } from "commander";
import { deliver } from "../../broker/access/deliver.js";
import { wrappedSource } from "../../broker/access/wrapped.js";
import { findServedLane } from "../../catalog/select.js";
import type { Context } from "../../context.js";
import { WardenError } from "../../model/errors.js";
import { which } from "../../os/which.js";
import { type DeliveryOptions, readRequest } from "../delivery/request.js";
import { addDeliveryOptions } from "./delivery-options.js";
import { examples } from "./help.js";

export function define(command: Command, context: Context): void {
  addDeliveryOptions(command)
    .usage("[lane] [options] [--exec -- COMMAND [ARG...]] < TOKEN")
    .argument("[lane]", "use this lane's variables; without one, each field's name in capitals")
    .addHelpText(
      "after",
      examples(
        "warden unwrap npm-publish --exec -- npm publish < token.txt",
        "warden unwrap --out key.pem < token.txt",
      ),
    )
    .action(async (id: string | undefined, options: DeliveryOptions) => {
      // The error for an unknown lane would repeat it.
      if (id !== undefined && /^(hv[sb]|[sb]|wdn)\.[\w.-]{20,}$/.test(id)) {
        throw new WardenError(
          "usage",
          "the token goes on stdin, since others can see arguments",
          "pipe it in: `warden unwrap ... < FILE`",
        );
      }
      const request = await readRequest(context, options);
      const lane = id === undefined ? undefined : await findServedLane(await context.catalog(), id);
      const [program] = context.childCommand;
      if (program !== undefined && !which(program, context.env, context.cwd)) {
        throw new WardenError(
          "not-found",
          `${program} is not a program that can be run`,
          "check its name; the token is not spent",
        );
      }
      await deliver(context, [wrappedSource(context, lane, options.field)], request);
    });
}
