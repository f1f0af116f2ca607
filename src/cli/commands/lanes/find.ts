import { usageError } from "../../../model/errors.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { ADD_COMMAND, interimNote } from "../../report/lane.js";

export function define(command: Command, cli: Cli): void {
  command
    .argument("<words...>", "what you need, in your own words")
    .option("--limit <n>", "the most lanes to print", "5")
    .examples("warden find publish this package", "warden find DATABASE_URL --json")
    .action(async (words: string[], { limit }: { limit: string }) => {
      if (!/^[1-9]\d*$/.test(limit))
        throw usageError("--limit is not a count", "give a number such as 10");
      const { io } = cli;
      const hits = await cli.ask("find", { need: words.join(" "), limit: Number(limit) });
      if (cli.json)
        io.json(
          hits.map(({ lane, score, next }) => ({ ...lane, score: Number(score.toFixed(2)), next })),
        );
      else {
        for (const { lane, next } of hits) {
          const facts = [
            `${lane.risk} risk`,
            lane.owner && `owner: ${lane.owner}`,
            interimNote(lane),
          ].filter(Boolean);
          io.print(
            `${lane.id}${lane.title ? `: ${lane.title}` : ""} (${facts.join("; ")})`,
            `  ${next}`,
          );
        }
      }
      const [best] = hits;
      if (!best)
        io.note("no lane fits. See them all with `warden list`, or propose one:", ADD_COMMAND);
      else if (best.coverage <= 0.5 && !cli.json)
        io.note(
          "no lane matches most of those words. If none of these fits, propose one:",
          ADD_COMMAND,
        );
    });
}
