import { finderFor } from "../mask/masker.js";
import type { NamedSecret } from "../model/secret.js";
import type { Env } from "../os/folders.js";
import { heldByProject } from "../os/project-text.js";
import { isTerminal } from "../os/terminal.js";
import type { Child, Launch } from "./child.js";
import { childEnvironment } from "./environment.js";
import { Parent } from "./parent.js";
import { PrivateFolder } from "./private-files.js";
import { catchSignals, send } from "./signals.js";
import { spawnChild } from "./spawn.js";

interface ChildRequest {
  command: readonly string[];
  inherited: Env;
  cwd: string;
  env: readonly NamedSecret[];
  /** The content of private temporary files, whose paths the variables hold. */
  files: readonly NamedSecret[];
  /** With nothing to hide, the child inherits warden's streams. */
  hidden: readonly NamedSecret[];
  keepToken: boolean;
  /** Is shown the output before it is masked, and may not keep it. */
  onOutput?: (chunk: Buffer) => void;
}

export interface ChildResult {
  /** 128+n for a signal. */
  status: number;
  /** What became of its output. Absent if that was dropped, because warden was told to end. */
  output?: {
    /** Those of warden's streams that got a marker. */
    masked: (1 | 2)[];
    endsInsideLine: boolean;
    leftBackgroundProcess: boolean;
  };
}

/** Resolves once the child's output is through. */
export async function runChild(request: ChildRequest): Promise<ChildResult> {
  const [program = "", ...args] = request.command;
  const env = childEnvironment(request.inherited, request.env, request.keepToken);
  const folder = new PrivateFolder(request.inherited);
  const early: NodeJS.Signals[] = [];
  const run = { onSignal: (signal: NodeJS.Signals): void => void early.push(signal) };
  const stopCatching = catchSignals((signal) => run.onSignal(signal));
  const removeFolder = (): void => folder.remove();
  process.once("exit", removeFolder);
  try {
    const launch = { program, args, env: { ...env, ...folder.write(request.files) }, cwd: request.cwd };
    const child = await start(launch, request.hidden.length > 0);

    const parent = new Parent(child, folder, () =>
      finderFor(request.hidden, (texts) => heldByProject(texts, request.cwd, request.inherited)),
    );
    if (request.onOutput)
      for (const { source } of child.outputs) source.prependListener("data", request.onOutput);
    if (request.files.length > 0) parent.supervisor.watch();
    run.onSignal = (signal) => parent.onSignal(signal);
    for (const signal of early) send(child.pid, signal);
    const status = await parent.wait();
    return { status, output: parent.gaveUp ? undefined : outputOf(parent) };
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

function outputOf({ relays, leftBackgroundProcess }: Parent): ChildResult["output"] {
  const failure = relays.find((relay) => relay.failure)?.failure;
  if (failure) throw failure;
  return {
    masked: relays.filter((relay) => relay.hasMasked).map((relay) => relay.output.fd),
    leftBackgroundProcess,
    endsInsideLine: relays.some((relay) => relay.output.carriesErrors && relay.endsInsideLine),
  };
}
