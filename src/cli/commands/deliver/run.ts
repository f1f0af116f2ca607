import type { Permit } from "../../../broker/access/deliver.js";
import type { Delivery } from "../../../model/delivery.js";
import { usageError } from "../../../model/errors.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { deliver } from "../../delivery/deliver.js";
import { addExecOptions, type DeliveryOptions } from "../../delivery/request.js";

export function define(command: Command, cli: Cli): void {
  command
    .usage("[lanes...] [--env NAME] -- COMMAND [ARG...]")
    .argument("[lanes...]", "default: the one that stands for the nearest dotenv files")
    .option("--env <name>", "the MODE of .env.MODE (default: NODE_ENV, else by the command)");
  addExecOptions(command)
    .examples(
      "warden run -- npm start",
      "warden run --env production -- npm run build",
      "warden run npm-publish -- npm publish",
    )
    .action((lanes: string[], { env, ...options }: DeliveryOptions & { env?: string }) => {
      if (!cli.childCommand[0])
        throw usageError("run needs a command after --", "as in `warden run -- npm start`");
      if (lanes.length > 0 && env !== undefined)
        throw usageError(
          "--env chooses a lane, so it does not go with one that is named",
          "leave one of them out",
        );
      return deliver(cli, { ...options, exec: true }, (delivery) =>
        lanes.length > 0
          ? cli.ask("access", { lanes, delivery })
          : permitNearest(cli, env, delivery),
      );
    });
}

async function permitNearest(
  cli: Cli,
  env: string | undefined,
  delivery: Delivery,
): Promise<Permit> {
  const reply = await cli.ask("run", { where: cli.whereabouts(env), delivery });
  if (!Array.isArray(reply)) return reply;
  const { chooseMode } = await import("../../delivery/choose-mode.js");
  const mode = await chooseMode(cli, reply, (delivery.mode === "exec" && delivery.callerHas) || []);
  return cli.ask("runInMode", { cwd: cli.cwd(), mode, delivery });
}
