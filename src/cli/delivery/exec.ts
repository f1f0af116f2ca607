import { fstatSync } from "node:fs";
import type { Grant } from "../../broker/access/deliver.js";
import { inheritedSecrets, withoutHomeLogin } from "../../child/environment.js";
import { isSameTarget } from "../../child/pipes.js";
import { runChild } from "../../child/run.js";
import { isSetting } from "../../detect/stored.js";
import { marker } from "../../model/marker.js";
import { EXIT, type Failure } from "../../model/errors.js";
import { type NamedSecret, Secret } from "../../model/secret.js";
import { lendsLogin } from "../../rules/caller.js";
import type { Cli } from "../cli.js";

/** Loads what starting a command takes. */
export function prepareToRun(): void {
  process.getBuiltinModule("node:child_process");
}

/** Runs the caller's command with what was granted, and takes its status. */
export async function runWithGrant(cli: Cli, id: string, grant: Grant & { mode: "exec" }): Promise<void> {
  const { io, env: inherited, childCommand: command } = cli;
  const { files, leases, keepToken, proxy } = grant;
  const callersOwn = (name: string): NamedSecret => ({ name, secret: new Secret(inherited[name] ?? "") });
  const alsoHidden = [
    ...grant.keptFromCaller.flatMap(({ name, isPublic }) =>
      isPublic && isSetting(name, callersOwn(name).secret) ? [] : callersOwn(name),
    ),
    ...(keepToken ? inheritedSecrets(inherited) : []),
  ];
  const hidden = grant.hidden === "nothing" ? [] : [...grant.hidden, ...alsoHidden];
  const replaced = [...grant.env, ...files].filter(
    ({ name, secret }) => inherited[name] && !secret.equals(callersOwn(name).secret),
  );
  if (replaced.length > 0)
    io.note(`the lane's value replaces your own for ${replaced.map(({ name }) => name).join(", ")}`);
  const env: NamedSecret[] = [...grant.env];
  const callerSide = proxy && (await import("../../proxy/caller-side.js"));
  if (callerSide)
    env.push(...(await callerSide.reachProxies(proxy, inherited, cli.sessionFolder !== undefined)));
  const watch = proxy?.id ? (await import("./proxy-notes.js")).watchProxies(cli, proxy.id) : undefined;
  const stopRenewing =
    leases.length > 0 ? (await import("./leases.js")).keepAlive(cli, id, leases) : undefined;
  const running = runChild({
    command,
    inherited: lendsLogin(cli.caller, keepToken) ? inherited : withoutHomeLogin(inherited),
    cwd: cli.cwd(),
    env,
    files,
    hidden,
    keepToken,
    onOutput: watch?.onOutput,
  });
  const { status, output } = await running.finally(stopRenewing);
  await watch?.settled();
  process.exitCode = status;
  if (!output) return;
  const isDataAltered = output.masked.includes(1) && fstatSync(1).isFile() && !isSameTarget(1, 2);
  const notes = [
    status === EXIT.refused && "exit status 7 came from the child; warden refused nothing",
    output.leftBackgroundProcess &&
      "a background process lives on, and its later output is dropped; redirect that inside the command to keep it",
    output.masked.length > 0 && !isDataAltered && markerNote(output.masked.includes(1), proxy !== undefined),
    (status !== 0 && proxy && callerSide?.noteOnNpmProxy(proxy, inherited, cli.cwd())) ?? false,
  ].filter((note) => note !== false);
  if (output.endsInsideLine && (notes.length > 0 || isDataAltered)) io.rawError("\n");
  for (const note of notes) io.note(note);
  if (!isDataAltered) return;
  io.error(ALTERED_FILE, cli.json);
  process.exitCode = status || EXIT.finding;
}

const ALTERED_FILE: Failure = {
  code: "finding",
  message: `the file on stdout is not what the command wrote: a secret in it became ${marker("NAME")}`,
  hint: "for the real data, use the command's own option for an output file, or redirect inside the command:",
  commands: ["-- sh -c 'COMMAND > FILE'"],
};

function markerNote(isOnStdout: boolean, isProxied: boolean): string {
  const had = `the command had ${isProxied ? "that text, though never a bound value" : "the real value"}`;
  const meaning = `${marker("NAME")} hides a secret in this output`;
  if (!isOnStdout || fstatSync(1).isCharacterDevice())
    return `${meaning} only; ${had}, so there is nothing to fix`;
  return `${meaning}; ${had}. Data for another program would have been changed: pipe or redirect that inside the command, with sh -c`;
}
