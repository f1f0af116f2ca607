import { fstatSync } from "node:fs";
import { finderFor } from "../mask/masker.js";
import type { Finder } from "../mask/search/finder.js";
import { pipeRoleOf } from "../model/shell/pipe-readers.js";
import type { NamedSecret } from "../model/secret.js";
import type { Env } from "../os/folders.js";
import { heldByProject } from "../os/project-text.js";
import { isTerminal } from "../os/terminal.js";
import type { Child, Launch } from "./child.js";
import { childEnvironment } from "./environment.js";
import { Gate } from "./gate.js";
import { Parent } from "./parent.js";
import { isSameTarget } from "./pipes.js";
import { PrivateFolder } from "./private-files.js";
import { findReader, type Reader } from "./reader.js";
import type { Relay } from "./relay.js";
import { catchSignals, send } from "./signals.js";
import { spawnChild } from "./spawn.js";
import { withValues } from "./variables.js";

/** How long a shell or wrapper in the pipeline is given to start its reader. */
const READER_START_MS = 3000;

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
  /** Gets the output before it is masked. The chunk is reused once this returns. */
  onOutput?: (chunk: Buffer) => void;
  /** A secret has shown in output that is data, and none of it is passed on any more. */
  onCutOff: (reader: Reader, isInsideLine: boolean) => void;
  /** Takes over the streams that a background process keeps open. `reader` is stdout's, if that is a pipe. */
  leave: (relays: Relay[], reader: Reader | undefined) => Promise<void>;
}

interface ChildResult {
  /** 128+n for a signal. */
  status: number;
  /** What became of its output. Absent if that was dropped, because warden was told to end. */
  output?: {
    /** Those of warden's streams that got a marker. */
    masked: (1 | 2)[];
    endsInsideLine: boolean;
    /** A marker went down a pipe to a reader that could not be identified. */
    isReaderUnknown: boolean;
    isCopied: boolean;
  };
}

/** Resolves once the child's output is through. */
export async function runChild(request: ChildRequest): Promise<ChildResult> {
  const [program = "", ...args] = request.command;
  const env = withValues(childEnvironment(request.inherited, request.keepToken), request.env);
  const folder = new PrivateFolder(request.inherited);
  /** Signals that came before the child was there to take them. */
  const early: NodeJS.Signals[] = [];
  let onSignal = (signal: NodeJS.Signals): void => void early.push(signal);
  const stopCatching = catchSignals((signal) => onSignal(signal));
  const removeFolder = (): void => folder.remove();
  process.once("exit", removeFolder);
  try {
    const launch = {
      program,
      args,
      env: { ...env, ...folder.write(request.files) },
      cwd: request.cwd,
    };
    const isMasked = request.hidden.length > 0;
    const child = await start(launch, isMasked);

    const onShut = (reader: Reader): void => request.onCutOff(reader, isInsideLine(parent));
    const gate = isMasked ? openGate(onShut) : undefined;
    const makeFinder = (): Finder =>
      finderFor(request.hidden, (texts) => heldByProject(texts, request.cwd, request.inherited));
    const parent = new Parent(child, folder, makeFinder, gate);
    if (request.onOutput)
      for (const { source } of child.outputs) source.prependListener("data", request.onOutput);
    if (request.files.length > 0) parent.supervisor.watch();
    onSignal = (signal) => parent.onSignal(signal);
    for (const signal of early) send(child.pid, signal);
    const status = await parent.wait((open) => {
      const isStdoutOpen = open.some((relay) => relay.gate);
      return request.leave(open, isStdoutOpen ? (gate?.reader ?? findReader(0)) : undefined);
    });
    return { status, output: parent.gaveUp ? undefined : outputOf(parent) };
  } finally {
    removeFolder();
    process.off("exit", removeFolder);
    stopCatching();
  }
}

async function start(launch: Launch, masked: boolean): Promise<Child> {
  const interactive = masked && [1, 0, 2].every(isTerminal) && !startsBackgroundJob(launch);
  const child = interactive ? (await import("./terminal.js")).spawnOnTerminal(launch) : undefined;
  return child ?? spawnChild(launch, masked);
}

/** A terminal of the command's own would hang up on the job when the shell ends. */
function startsBackgroundJob({ program, args }: Launch): boolean {
  const hasJob = (script: string): boolean =>
    /(?<![&<>|])&(?=[\s)]|$)/.test(script) && !/\bwait\b/.test(script);
  return args.some(hasJob) && pipeRoleOf([program, ...args]) === "shell";
}

function openGate(onShut: (reader: Reader) => void): Gate | undefined {
  const target = fstatSync(1);
  if (!(target.isFIFO() || target.isSocket()) || isSameTarget(1, 2)) return undefined;
  return new Gate(() => findReader(READER_START_MS), onShut, target.isFIFO());
}

function isInsideLine({ relays }: Parent): boolean {
  return relays.some((relay) => relay.output.carriesErrors && relay.endsInsideLine);
}

function outputOf(parent: Parent): ChildResult["output"] {
  const { relays } = parent;
  const failure = relays.find((relay) => relay.failure)?.failure;
  if (failure) throw failure;
  return {
    masked: relays.filter((relay) => relay.hasMasked).map((relay) => relay.output.fd),
    isReaderUnknown: relays.some(
      ({ gate, hasLostReader }) => gate?.reader?.kind === "unknown" && !hasLostReader,
    ),
    isCopied: relays.some(({ gate }) => gate?.reader?.isCopied),
    endsInsideLine: isInsideLine(parent),
  };
}
