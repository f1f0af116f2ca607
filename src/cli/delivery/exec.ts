import type { Grant } from "../../broker/access/deliver.js";
import { inheritedSecrets } from "../../child/environment.js";
import { runChild } from "../../child/run.js";
import { marker } from "../../mask/marker.js";
import { EXIT } from "../../model/errors.js";
import type { Cli } from "../cli.js";

/** Runs the caller's command with what was granted, and takes its status. */
export async function runWithGrant(cli: Cli, id: string, grant: Grant & { mode: "exec" }): Promise<void> {
  const { io, env: inherited, childCommand: command } = cli;
  const { env, files, leases, keepToken } = grant;
  const hidden =
    grant.hidden === "nothing" ? [] : [...grant.hidden, ...(keepToken ? inheritedSecrets(inherited) : [])];
  const stopRenewing =
    leases.length > 0 ? (await import("./leases.js")).keepAlive(cli, id, leases) : undefined;
  const running = runChild({ command, inherited, cwd: cli.cwd(), env, files, hidden, keepToken });
  const { status, output } = await running.finally(stopRenewing);
  process.exitCode = status;
  if (!output) return;
  if (output.endsInsideLine && (status === EXIT.refused || output.wasMasked)) io.rawError("\n");
  if (status === EXIT.refused) io.note("exit status 7 came from the child; warden refused nothing");
  if (output.wasMasked)
    io.note(
      `${marker("NAME")} hides a secret in this output only; the command had the real value, so there is nothing to fix`,
    );
}
