import { fstatSync } from "node:fs";
import type { Grant } from "../../broker/access/deliver.js";
import { inheritedSecrets, withoutHomeLogin } from "../../child/environment.js";
import { isSameTarget } from "../../child/pipes.js";
import { findReader, type Reader } from "../../child/reader.js";
import { runChild } from "../../child/run.js";
import { isSetting } from "../../detect/stored.js";
import { EXIT } from "../../model/errors.js";
import { type NamedSecret, Secret } from "../../model/secret.js";
import { isTerminal } from "../../os/terminal.js";
import { lendsLogin } from "../../rules/caller.js";
import type { Cli } from "../cli.js";

/** Loads what starting a command takes. */
export function prepareToRun(): void {
  process.getBuiltinModule("node:child_process");
}

/** Runs the caller's command with what was granted, and takes its status. */
export async function runWithGrant(
  cli: Cli,
  id: string,
  grant: Grant & { mode: "exec" },
): Promise<void> {
  const { io, env: inherited, childCommand: command } = cli;
  const { files, leases, keepToken, proxy } = grant;
  const callersOwn = (name: string): NamedSecret => ({
    name,
    secret: new Secret(inherited[name] ?? ""),
  });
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
    io.note(
      `the lane's value replaces your own for ${replaced.map(({ name }) => name).join(", ")}`,
    );
  const env: NamedSecret[] = [...grant.env];
  const callerSide = proxy && (await import("../../proxy/caller-side.js"));
  if (callerSide)
    env.push(...(await callerSide.reachProxies(proxy, inherited, cli.sessionFolder !== undefined)));
  const watch = proxy?.id
    ? (await import("./proxy-notes.js")).watchProxies(cli, proxy.id)
    : undefined;
  const stopRenewing =
    leases.length > 0 ? (await import("./leases.js")).keepAlive(cli, id, leases) : undefined;
  let told: Promise<void> | undefined;
  const tellOfData = (reader: Reader, isInsideLine: boolean): void => {
    told = import("./cut-off.js").then(({ markerInData }) => {
      if (isInsideLine) io.rawError("\n");
      io.error(markerInData(cli, hidden, reader), cli.json);
    });
  };
  const running = runChild({
    command,
    inherited: lendsLogin(cli.caller, keepToken) ? inherited : withoutHomeLogin(inherited),
    cwd: cli.cwd(),
    env,
    files,
    hidden,
    keepToken,
    onOutput: watch?.onOutput,
    onCutOff: tellOfData,
    leave: async (relays, reader) =>
      (await import("./background.js")).leaveToSecondWarden(cli, hidden, relays, reader),
  });
  const { status, output } = await running.finally(stopRenewing);
  await watch?.settled();
  if (output?.masked.includes(1) && fstatSync(1).isFile() && !isSameTarget(1, 2))
    tellOfData({ ...findReader(0), commands: [] }, output.endsInsideLine);
  await told;
  process.exitCode = status || (told ? EXIT.finding : 0);
  if (!output) return;
  const notes: string[] = [];
  if (status === EXIT.refused)
    notes.push("exit status 7 came from the child; warden refused nothing");
  // A person at a terminal sees the marker, and needs no line about it.
  const isMarkerUnseen = output.masked.some((fd) => !cli.canPrompt || !isTerminal(fd));
  if (output.isReaderUnknown)
    notes.push(
      "masked output went to an unknown reader; if it is data, pipe inside the command: -- sh -c 'COMMAND | READER'",
    );
  else if (isMarkerUnseen && !told)
    notes.push(
      `secrets are masked in this output${output.isCopied ? ", and in tee's file" : " only"}`,
    );
  const npmNote = status !== 0 && proxy && callerSide?.noteOnNpmProxy(proxy, inherited, cli.cwd());
  if (npmNote) notes.push(npmNote);
  if (output.endsInsideLine && !told && notes.length > 0) io.rawError("\n");
  for (const note of notes) io.note(note);
}
