import { realpathSync } from "node:fs";
import type { Ending } from "../../../child/foreground.js";
import { pathWithoutLaunchers, WAY_OUT, withoutLauncher } from "../../../harness/always/folder.js";
import { FILTERED_PROGRAMS } from "../../../harness/harnesses.js";
import { EXIT } from "../../../model/errors.js";
import { type NestedRequest, runNested } from "../../../session/nested.js";
import { runSession, type SessionEnd } from "../../../session/session.js";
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
      (url: string, earlier: string[] | undefined) => [...(earlier ?? []), url],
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
      const isLaunched = cli.env[WAY_OUT] !== undefined;
      cli.forget([WAY_OUT]);
      // Or the harness's name would lead to its launcher, and so into a second session.
      cli.env = { ...cli.env, PATH: pathWithoutLaunchers(cli.env.PATH) };
      const ending = await run(cli, options, isLaunched);
      if (!ending) return;
      // The harness has run, so its launcher has nothing to add.
      Reflect.deleteProperty(process.env, WAY_OUT);
      process.exitCode = ending.status;
      if (ending.breach) throw ending.breach;
      if (ending.wasInterrupted) process.kill(process.pid, "SIGINT");
    });
}

/** Undefined if there is no command to run. */
async function run(
  cli: Cli,
  options: Options,
  isLaunched: boolean,
): Promise<(Ending & Pick<SessionEnd, "breach">) | undefined> {
  const command = withoutLauncher(cli.childCommand);
  const warden = [process.execPath, realpathSync(process.argv[1] ?? "")];
  const note = (message: string): void => cli.io.note(message);
  const nested = await startNested(cli, options, { command, warden, note });
  if (nested) return nested;
  const { file, isApproved } = await settleCatalog(cli, { ...options, isLaunched });
  if (command.length === 0) {
    if (isApproved)
      note("no edit of the catalog waits. Start a session with `warden session -- claude`");
    else process.exitCode = EXIT.queued;
    return undefined;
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
  reportEnd(cli.io, end, [
    ...(options.class ? ["--class", options.class] : []),
    // Only the origin counts, and the rest may hold a login.
    ...(options.gateway ?? []).flatMap((url) => ["--gateway", URL.parse(url)?.origin ?? "URL"]),
    ...(options.isolate ? ["--isolate"] : []),
  ]);
  return end;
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
