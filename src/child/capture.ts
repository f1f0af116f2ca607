// Runs the command of `put --from-exec`, and keeps what it prints from everyone.
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { usageError } from "../model/errors.js";
import { MAX_VALUE_BYTES } from "../model/secret.js";
import type { Env } from "../os/folders.js";
import { startHelper } from "../os/helper-programs.js";
import { withCallersCoreDumps } from "./core-dumps.js";
import { childEnvironment } from "./environment.js";
import { startFailure } from "./start-failure.js";

interface Capture {
  output: Buffer;
  /** Unmasked. Absent if it was past the limit. */
  stderr: Buffer | undefined;
  /** How the command ended, unless it succeeded. */
  failure?: string;
}

export const MOST_STDERR_BYTES = 1024 * 1024;
/** How long a background process may keep a pipe open. */
const LINGER_MS = 2000;

export async function captureOutput(
  command: readonly string[],
  inherited: Env,
  keepToken: boolean,
): Promise<Capture> {
  const [program = "", ...args] = command;
  const env = childEnvironment(inherited, keepToken);
  // warden outlives these signals from here on: to die before it has stored the value would lose it.
  // Ctrl-C needs no passing on, since the terminal sends it to the child too.
  process.on("SIGINT", () => undefined);
  for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
  const child = withCallersCoreDumps({ program, args, env, cwd: "." }, (launch) =>
    startHelper(launch.program, launch.args, {
      env,
      stdin: "inherit",
      buffer: false,
      forceKillAfterDelay: false,
    }),
  );
  if (child.pid === undefined) throw startFailure(program, (await child).code);
  const stdout = new Collector(MAX_VALUE_BYTES);
  const stderr = new Collector(MOST_STDERR_BYTES);
  child.stdout.on("data", (chunk: Buffer) => {
    if (!stdout.add(chunk)) child.stdout.destroy();
  });
  child.stderr.on("data", (chunk: Buffer) => stderr.add(chunk));
  await once(child, "exit");
  const [isWhole] = await Promise.all([ends(child.stdout), ends(child.stderr)]);

  const output = stdout.bytes();
  if (!output) {
    const hint = "make it print the value alone";
    throw usageError(`${program} printed more than the limit of ${MAX_VALUE_BYTES} bytes`, hint);
  }
  const failure = failureOf(child, isWhole);
  return { output, stderr: stderr.bytes(), failure: failure && `${program} ${failure}` };
}

function failureOf(
  { signalCode, exitCode }: Pick<ChildProcess, "signalCode" | "exitCode">,
  isWhole: boolean,
): string | undefined {
  if (signalCode) return `was ended by ${signalCode}`;
  if (exitCode) return `exited with status ${exitCode}`;
  return isWhole ? undefined : "left a process behind that may still be printing";
}

async function ends(stream: Readable): Promise<boolean> {
  await Promise.race([
    finished(stream).catch(() => undefined),
    sleep(LINGER_MS, undefined, { ref: false }),
  ]);
  // After a stall, the timer comes due before the pipe has had its turn.
  for (let turn = 0; turn < 10 && !stream.readableEnded; turn++) await nextTurn();
  stream.destroy();
  return stream.readableEnded;
}

class Collector {
  readonly #chunks: Buffer[] = [];

  constructor(private room: number) {}

  /** False once past the limit. */
  add(chunk: Buffer): boolean {
    this.room -= chunk.length;
    if (this.room >= 0) this.#chunks.push(chunk);
    return this.room >= 0;
  }

  bytes(): Buffer | undefined {
    return this.room >= 0 ? Buffer.concat(this.#chunks) : undefined;
  }
}
