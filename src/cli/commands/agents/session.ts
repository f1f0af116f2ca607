import { realpathSync } from "node:fs";
import type { Ending } from "../../../child/foreground.js";
import { FILTERED_PROGRAMS } from "../../../harness/harnesses.js";
import { EXIT } from "../../../model/errors.js";
import { type NestedRequest, runNested } from "../../../session/nested.js";
import { runSession } from "../../../session/session.js";
import type { Cli } from "../../cli.js";
import type { Command } from "../../command.js";
import { reportEnd } from "../../report/session.js";
import { settleCatalog } from "./settle-catalog.js";

interface Options {
  class?: string;
  gateway?: string[];
  isolate?: true;
  yes?: true;
}

export function define(command: Command, cli: Cli): void {
  command
    .usage("[options] -- HARNESS [ARG...]")
    .argument(
      "[command...]",
      `${FILTERED_PROGRAMS.join(", ")}; any other is filtered if it honours HTTPS_PROXY`,
    )
    .option("--class <class>", "the agent's class, for lanes that have `agents`")
    .option(
      "--isolate",
      "also hide warden's keys, its store and your token file (Linux, with bubblewrap)",
    )
    .option(
      "--gateway <url>",
      "also filter what goes to this address through the session's proxy; may be repeated",
      (url: string, earlier: string[] = []) => [...earlier, url],
    )
    .option("--yes", "approve the edits of the catalog that widen access")
    .remark(
      "With no command it only shows those edits, and asks. A running session takes the approval at once.",
    )
    .examples(
      "warden session -- claude",
      "warden session --class deploy -- codex",
      "warden session --yes",
    )
    .action(async (_: string[], options: Options) => {
      const command = cli.childCommand;
      const warden = [process.execPath, realpathSync(process.argv[1] ?? "")];
      const note = (message: string): void => cli.io.note(message);
      const nested = await startNested(cli, options, { command, warden, note });
      if (nested) {
        process.exitCode = nested.status;
        if (nested.wasInterrupted) process.kill(process.pid, "SIGINT");
        return;
      }
      const { file, isApproved } = await settleCatalog(cli, options);
      if (command.length === 0) {
        if (isApproved)
          cli.io.note(
            "no edit of the catalog waits. Start a session with `warden session -- claude`",
          );
        else process.exitCode = EXIT.queued;
        return;
      }
      const end = await runSession(cli, {
        command,
        agentClass: options.class ?? (cli.env.WARDEN_AGENT_CLASS || undefined),
        isolate: options.isolate === true,
        gateways: options.gateway ?? [],
        catalogFile: file,
        warden,
        note,
      });
      process.exitCode = end.status;
      reportEnd(cli.io, end, [
        ...(options.class ? ["--class", options.class] : []),
        ...(options.gateway ?? []).flatMap((url) => ["--gateway", url]),
        ...(options.isolate ? ["--isolate"] : []),
      ]);
      if (end.breach) throw end.breach;
      if (end.wasInterrupted) process.kill(process.pid, "SIGINT");
    });
}

/** Inside a session a harness joins that session. It can approve nothing, and choose no class or isolation. */
async function startNested(
  cli: Cli,
  options: Options,
  request: Pick<NestedRequest, "command" | "warden" | "note">,
): Promise<Ending | undefined> {
  const { env, sessionFolder: session } = cli;
  if (session === undefined || (options.class ?? options.isolate ?? options.yes)) return undefined;
  return runNested({
    ...request,
    env,
    cwd: cli.cwd(),
    session,
    openRelay: () => cli.ask("openRelay", null),
    openProxy: (terms) => cli.ask("openProxy", terms),
  });
}
