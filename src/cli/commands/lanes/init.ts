import { Option } from "commander";
import type { Catalog } from "../../../model/catalog/catalog.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { ADD_COMMAND, describeStore } from "../../report/lane.js";

export function define(command: Command, cli: Cli): void {
  const store = new Option(
    "--store <kind>",
    "default: openbao if a server address is set, else local",
  );
  command
    .addOption(store.choices(["local", "openbao"]))
    .examples("warden init", "warden init --store local")
    .action((options: { store?: Catalog["store"] }) => init(cli, options.store));
}

async function init(cli: Cli, chosen: Catalog["store"] | undefined): Promise<void> {
  const { io } = cli;
  const { file, name, store, schemaName, address } = await cli.ask("init", { store: chosen });
  if (cli.json) io.json({ file, name, store });

  const why = chosen
    ? ""
    : `, since ${address ?? "no server address (BAO_ADDR or VAULT_ADDR)"} is set`;
  io.note(`created ${file}${schemaName ? `, with ${schemaName} for editors` : ""}`);
  io.note(
    `secrets go in ${describeStore(store)}${why}. Next, one of:`,
    "warden import",
    ADD_COMMAND,
    ...(store === "openbao" ? ["warden catalog discover MOUNT"] : []),
  );
}
