import type { HostOffer } from "../broker/import/usual-hosts.js";
import { isTerminal } from "../os/terminal.js";
import type { Cli } from "./cli.js";

/** One question for all, or else a note. Nothing is bound without a yes. */
export async function offerHosts(cli: Cli, all: readonly HostOffer[], mayAsk = true): Promise<void> {
  const byLane = new Map<string, HostOffer["hosts"]>();
  for (const { lane, hosts } of all) byLane.set(lane, { ...byLane.get(lane), ...hosts });
  const offers = [...byLane].map(([lane, hosts]) => ({ lane, hosts }));
  if (offers.length === 0) return;
  const lines = offers.map(({ lane, hosts }) => {
    const lists = Object.entries(hosts).map(([name, list]) => `${name}: ${JSON.stringify(list)}`);
    return `lane ${lane}, hosts: { ${lists.join(", ")} }`;
  });
  const lead = "a command could get a placeholder for these, with the value sent only to its usual hosts";
  if (!mayAsk || !cli.canPrompt || !isTerminal(2)) {
    cli.io.note(
      `${lead}. For that, add this to the catalog, and have a person run \`warden policy apply\`:`,
      ...lines,
    );
    return;
  }
  cli.io.note(`${lead}:`, ...lines);
  if (!(await (await import("./prompt.js")).confirm("Bind them to these hosts?"))) return;
  await cli.ask("acceptHosts", { offers });
  cli.io.note("bound. If a program does not work through the proxy, start it with --no-proxy");
}
