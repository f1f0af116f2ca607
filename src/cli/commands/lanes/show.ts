import {
  basesOf,
  hostsOf,
  isServed,
  type Lane,
  type ServedLane,
} from "../../../model/catalog/catalog.js";
import { locate } from "../../../model/store.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { interimNote } from "../../report/lane.js";

type Row = [label: string, text: string | undefined];

export function define(command: Command, cli: Cli): void {
  command
    .argument("<lane>")
    .examples("warden show npm-publish", "warden show npm-publish --json")
    .action(async (id: string) => {
      const { io } = cli;
      const { lane, use, writes } = await cli.ask("show", { lane: id });
      if (cli.json) {
        io.json({ ...lane, use });
        return;
      }
      const details: Row[] = isServed(lane)
        ? [...servedRows(lane), ["agent writes", writes]]
        : [["route", lane.route]];
      io.table(
        [],
        [...commonRows(lane), ...details].flatMap(([label, text]) =>
          text ? [[{ text: label, colour: "dim" }, text] as const] : [],
        ),
      );
      io.print("", ...use);
    });
}

function commonRows(lane: Lane): Row[] {
  const { proposed } = lane;
  return [
    ["lane", lane.id],
    ["title", lane.title],
    ["keywords", lane.keywords?.join(", ")],
    ["owner", lane.owner],
    ["interim", interimNote(lane)],
    ["risk", lane.risk],
    ["status", lane.status],
    ["proposed", proposed && `by ${proposed.by} at ${proposed.at}: ${proposed.reason}`],
    [
      "nearest",
      proposed?.nearest?.length
        ? `${proposed.nearest.join(", ")} (similarity ${proposed.similarity ?? "?"})`
        : undefined,
    ],
  ];
}

function servedRows(lane: ServedLane): Row[] {
  const remarkOn = (field: string): string => {
    const hosts = hostsOf(lane, field);
    if (hosts) return ` (bound to ${hosts.join(", ") || "no host"})`;
    return lane.public?.includes(field) ? " (public)" : "";
  };
  const variableRows = (label: "env" | "files"): Row[] =>
    Object.entries(lane[label] ?? {}).map(([variable, field]) => [
      label,
      `${variable} from ${field}${remarkOn(field)}${lane.optional?.includes(variable) ? " (optional)" : ""}`,
    ]);
  const list = (items: readonly string[] | undefined): string | undefined =>
    items && (items.join(", ") || "none");
  return [
    ["secret", `${locate(lane)} (${lane.engine})`],
    ["stands for", lane.dotenv],
    ["extends", basesOf(lane).join(", ")],
    ...variableRows("env"),
    ...variableRows("files"),
    ["requests", list(lane.requests)],
    ["commands", list(lane.commands)],
    ["agents", list(lane.agents)],
    ["writers", list(lane.lock?.writers)],
    ["approvals", lane.lock?.approvals?.toString()],
    ["checksum", lane.lock?.checksum ? "required" : undefined],
  ];
}
