// A process that the command left behind may still write. A second warden masks that, so that the first can end.
import { spawn } from "node:child_process";
import { closeSync, readSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { isatty, ReadStream } from "node:tty";
import { forbidCoreDumps } from "../../child/core-dumps.js";
import { withoutCredentials } from "../../child/environment.js";
import { Gate } from "../../child/gate.js";
import type { Reader } from "../../child/reader.js";
import { Relay, type RelayState } from "../../child/relay.js";
import type { Sink } from "../../child/sink.js";
import { finderFor } from "../../mask/masker.js";
import type { Failure } from "../../model/errors.js";
import type { NamedSecret } from "../../model/secret.js";
import { whenReady } from "../../os/files.js";
import { heldByProject } from "../../os/project-text.js";
import { encode, messageReader } from "../../session/pipes/wire.js";
import type { Cli } from "../cli.js";
import { markerInData } from "./cut-off.js";

/** Goes over a socket, since it holds values. */
interface Orders {
  hidden: readonly NamedSecret[];
  streams: (RelayState & { fd: 1 | 2 })[];
  /** Set where stdout is data, with what to say should a secret show. */
  data?: { reader: Reader; failure?: Failure };
}

/** Each stream and its destination go above stderr, where Node leaves their modes alone. */
const FIRST_FD = 3;

export async function leaveToSecondWarden(
  cli: Cli,
  hidden: readonly NamedSecret[],
  relays: readonly Relay[],
  reader: Reader | undefined,
): Promise<void> {
  const isToldAlready = relays.some(({ gate }) => gate?.isShut);
  const failure =
    reader?.kind === "data" && !isToldAlready ? markerInData(cli, hidden, reader) : undefined;
  const open = relays.filter(({ isOpen }) => isOpen);
  if (open.length === 0) return;
  const second = spawn(process.execPath, [process.argv[1] ?? "", "mask-background"], {
    env: { ...withoutCredentials(cli.env), NODE_OPTIONS: undefined },
    detached: true,
    // Pass only the streams that are still open. The caller waits until every holder closes a stream.
    stdio: [
      "pipe",
      "ignore",
      failure ? 2 : "ignore",
      ...open.flatMap(({ output }) => [output.source, output.fd]),
    ],
  });
  second.on("error", () =>
    cli.io.note("a background process's later output is lost: warden could not start again"),
  );
  const streams = open.map((relay) => ({ ...relay.handOver(), fd: relay.output.fd }));
  await Promise.all(open.map((relay) => relay.done));
  const orders: Orders = {
    hidden,
    streams,
    data: reader?.kind === "data" ? { reader, failure } : undefined,
  };
  await new Promise((resolve) =>
    second.stdin?.on("error", resolve).end(encode(orders), () => resolve(true)),
  );
}

/** The second warden. It ends when the streams do. */
export async function maskBackground(cli: Cli): Promise<void> {
  forbidCoreDumps(cli.env, true);
  // It saves no code cache: by the time that it ends, the home folder may have been removed.
  process.removeAllListeners("exit");
  const { hidden, streams, data } = readOrders();
  const finder = finderFor(hidden, (texts) => heldByProject(texts, cli.cwd(), cli.env));
  const relay = async (state: Orders["streams"][number], at: number): Promise<void> => {
    const from = FIRST_FD + 2 * at;
    const source = isatty(from) ? new ReadStream(from) : new Socket({ fd: from, writable: false });
    const tell = (): void => data?.failure && cli.io.error(data.failure, false);
    const gate = data && state.fd === 1 ? new Gate(() => data.reader, tell) : undefined;
    if (gate && !data?.failure) gate.reader = data?.reader;
    const output = { source, fd: state.fd, carriesErrors: false };
    await new Relay(output, () => finder, { gate, state, sink: waitingSink(from + 1) }).done;
    closeSync(from + 1);
  };
  await Promise.all(streams.map(relay));
}

function readOrders(): Orders {
  let orders: Orders = { hidden: [], streams: [] };
  const take = messageReader((message) => (orders = message as Orders));
  for (;;) {
    const chunk = Buffer.allocUnsafe(64 * 1024);
    const length = whenReady(() => readSync(0, chunk));
    if (length === 0) return orders;
    take(chunk.subarray(0, length));
  }
}

/** The caller goes on using this descriptor, so it must not be made non-blocking. */
function waitingSink(fd: number): Sink {
  return {
    writeNow: () => 0,
    write(bytes, done) {
      try {
        for (let at = 0; at < bytes.length;) at += whenReady(() => writeSync(fd, bytes, at));
      } catch (error) {
        done(error as Error);
        return;
      }
      done();
    },
    backlog: () => 0,
    abandon: () => undefined,
  };
}
