import type { Command } from "commander";
import { ADD_COMMAND, interimNote, nextStep } from "../../broker/lanes/usage.js";
import { searchLanes } from "../../catalog/search/search.js";
import type { Context } from "../../context.js";
import { WardenError } from "../../model/errors.js";
import { examples } from "./help.js";

export function define(command: Command, context: Context): void {
  command
    .argument("<words...>", "what you need, in your own words")
    .option("--limit <n>", "the most lanes to print", "5")
    .addHelpText("after", examples("warden find publish this package", "warden find DATABASE_URL --json"))
    .action(async (words: string[], { limit }: { limit: string }) => {
      if (!/^[1-9]\d*$/.test(limit))
        throw new WardenError("usage", "--limit is not a count", "give a number such as 10");
      const { io, caller } = context;
      const hits = searchLanes((await context.catalog()).lanes, words.join(" "), Number(limit));
      if (context.options.json) {
        io.json(
          hits.map(({ lane, score }) => ({
            ...lane,
            score: Number(score.toFixed(2)),
            next: nextStep(lane, caller),
          })),
        );
      } else {
        for (const { lane } of hits) {
          const facts = [`${lane.risk} risk`, lane.owner && `owner: ${lane.owner}`, interimNote(lane)].filter(
            Boolean,
          );
          io.print(
            `${lane.id}${lane.title ? `: ${lane.title}` : ""} (${facts.join("; ")})`,
            `  ${nextStep(lane, caller)}`,
          );
        }
      }
      const [best] = hits;
      if (!best) io.note("no lane fits. See them all with `warden list`, or propose one:", ADD_COMMAND);
      else if (best.coverage <= 0.5 && !context.options.json)
        io.note("no lane matches most of those words. If none of these fits, propose one:", ADD_COMMAND);
    });
}
