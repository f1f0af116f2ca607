import type { Command } from "commander";
import { deliver, type Source } from "../../broker/access/deliver.js";
import { readLane } from "../../broker/access/read-lane.js";
import { chooseField, selectLanes } from "../../catalog/select.js";
import type { Context } from "../../context.js";
import { fieldsOf, type ServedLane, variablesOf } from "../../model/catalog.js";
import { WardenError } from "../../model/errors.js";
import { type DeliveryOptions, readRequest } from "../delivery/request.js";
import { addDeliveryOptions } from "./delivery-options.js";
import { examples } from "./help.js";

export function define(command: Command, context: Context): void {
  addDeliveryOptions(command)
    .usage("<lanes...> [options] [--exec -- COMMAND [ARG...]]")
    .argument("<lanes...>", "one lane, or several with --exec")
    .addHelpText(
      "after",
      examples(
        "warden access npm-publish --exec -- npm publish",
        "# No shell runs the command. Single quotes keep your own shell from expanding the variable first:",
        `warden access api --exec -- sh -c 'curl -H "Authorization: Bearer $API_TOKEN" "$API_URL"'`,
        "warden access orders-db --out .env.local --format dotenv",
        "warden access npm-publish --wrap --ttl 5m",
        "warden access npm-publish --fingerprint",
      ),
    )
    .action(async (ids: string[], options: DeliveryOptions) => {
      if (ids.length > 1 && !options.exec) {
        throw new WardenError(
          "usage",
          "only --exec takes several lanes, or a command",
          "end with `--exec -- COMMAND`, or name one lane",
        );
      }
      const request = await readRequest(context, options);
      const lanes = await selectLanes(await context.catalog(), ids);
      rejectSharedVariables(lanes);
      const sourceOf = (lane: ServedLane): Source => ({
        subject: lane,
        leased: lane.engine === "dynamic",
        fetch: (direct) => {
          const oneField = options.field !== undefined || options.format === "raw";
          return readLane(context, lane, {
            direct,
            fields: oneField ? [chooseField(lane, options.field)] : fieldsOf(lane),
          });
        },
        store: () => context.store(),
      });
      await deliver(context, lanes.map(sourceOf), request);
    });
}

function rejectSharedVariables(lanes: readonly ServedLane[]): void {
  const claims = new Map<string, string>();
  for (const lane of lanes) {
    for (const [variable] of variablesOf(lane)) {
      const other = claims.get(variable);
      if (other)
        throw new WardenError(
          "usage",
          `${other} and ${lane.id} both set ${variable}`,
          "use one of them, or rename the variable in the catalog",
        );
      claims.set(variable, lane.id);
    }
  }
}
