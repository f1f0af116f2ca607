import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { addLaneOptions, type LaneOptions, removeComment } from "../../input/dotenv-lines.js";
import { printWrite, RULE_HELP } from "../../report/write.js";

export function define(command: Command, cli: Cli): void {
  addLaneOptions(command)
    .argument("<name>", "the variable")
    .option("--message <text>", "why; an agent needs 10 or more characters")
    .remark(`Earlier versions keep the value; see \`warden history\`.\n${RULE_HELP}`)
    .examples("warden unset API_KEY")
    .action(async (name: string, { env, ...options }: LaneOptions & { message?: string }) => {
      const { lane, written, file } = await cli.ask("unset", {
        ...options,
        name,
        where: cli.whereabouts(env),
      });
      if (file && !written?.proposal) removeComment(cli, name, file);
      printWrite(cli, written ?? { lane, version: 0 }, `removed ${name}`, { variable: name });
    });
}
