import type { Context } from "../context.js";
import type { NamedSecret } from "../mask/forms.js";
import { marker } from "../mask/marker.js";
import { EXIT } from "../model/errors.js";
import type { Secret } from "../model/secret.js";
import { isTerminal } from "../os/terminal.js";
import type { Child, Launch } from "./child.js";
import { childEnvironment } from "./environment.js";
import { PrivateFolder } from "./private-files.js";
import type { Relay } from "./relay.js";
import { catchSignals, send } from "./signals.js";
import { spawnChild } from "./spawn.js";

export interface ChildRequest {
  command: readonly string[];
  /** Each variable and its value. */
  env: ReadonlyMap<string, Secret>;
  /** Each variable and the content of a private temporary file, whose path it holds. */
  files: ReadonlyMap<string, Secret>;
  /** What to hide, named by variable, kept tokens included. Empty means no masking at all: the child inherits the streams. */
  masked: readonly NamedSecret[];
  keepToken: boolean;
}

/** Resolves to the child's status (128+n for a signal) once its output is through. */
export async function runChild(context: Context, request: ChildRequest): Promise<number> {
  const [program = "", ...args] = request.command;
  const env = childEnvironment(context.env, request.env, request.keepToken);
  const folder = new PrivateFolder(context.env);
  const early: NodeJS.Signals[] = [];
  const run = { onSignal: (signal: NodeJS.Signals): void => void early.push(signal) };
  const stopCatching = catchSignals((signal) => run.onSignal(signal));
  const removeFolder = (): void => folder.remove();
  process.once("exit", removeFolder);
  try {
    const launch = { program, args, env: { ...env, ...folder.write(request.files) }, cwd: context.cwd };
    const child = await start(launch, request.masked.length > 0);
    // The masker loads while the child starts. A chunk loads with no turn of the event loop, so no output is missed.
    const { Parent } = await import("./parent.js");
    const parent = new Parent(child, folder, request.masked);
    if (request.files.size > 0) parent.supervisor.watch();
    run.onSignal = (signal) => parent.onSignal(signal);
    for (const signal of early) send(child.pid, signal);
    const status = await parent.wait();
    if (!parent.gaveUp) report(context, status, parent.relays);
    return status;
  } finally {
    removeFolder();
    process.off("exit", removeFolder);
    stopCatching();
  }
}

async function start(launch: Launch, masked: boolean): Promise<Child> {
  const interactive = masked && [1, 0, 2].every(isTerminal);
  const child = interactive ? (await import("./terminal.js")).spawnOnTerminal(launch) : undefined;
  return child ?? spawnChild(launch, masked);
}

function report({ io }: Context, status: number, relays: readonly Relay[]): void {
  const failure = relays.find((relay) => relay.failure)?.failure;
  if (failure) throw failure;
  const notes = [];
  if (status === EXIT.refused) notes.push("exit status 7 came from the child; warden refused nothing");
  if (relays.some((relay) => relay.hasMasked))
    notes.push(
      `${marker("NAME")} hides a secret in this output only; the command had the real value, so there is nothing to fix`,
    );
  if (notes.length > 0 && relays.some((relay) => relay.output.carriesErrors && relay.endsInsideLine))
    io.rawError("\n");
  for (const note of notes) io.note(note);
}
