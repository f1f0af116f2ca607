// Runs the command of `put --from-exec`, and keeps what it prints from everyone.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { Context } from "../context.js";
import { marker } from "../mask/marker.js";
import { finderFor, Masker } from "../mask/masker.js";
import { WardenError } from "../model/errors.js";
import { type Fields, MAX_VALUE_BYTES, Secret } from "../model/secret.js";
import { errorCode } from "../os/files.js";
import { childEnvironment, inheritedSecrets } from "./environment.js";
import { startFailure } from "./start-failure.js";

export interface Capture {
  output: Buffer;
  /** How the command ended, unless it succeeded. */
  failure?: string;
}

const MOST_STDERR_BYTES = 1024 * 1024;
/** How long a background process may keep a pipe open. */
const LINGER_MS = 2000;

/** The command's stderr is held until the new value is known, then shown with that and the `old` ones masked. */
export async function captureOutput(
  context: Context,
  field: string,
  old: Fields,
  keepToken: boolean,
): Promise<Capture> {
  const [program = "", ...args] = context.childCommand;
  const env = childEnvironment(context.env, new Map(), keepToken);
  // From before the start until warden ends, since dying ahead of the write would lose the value.
  // Ctrl-C reaches the child by itself.
  process.on("SIGINT", () => undefined);
  for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
  const child = spawn(program, args, { env, stdio: ["inherit", "pipe", "pipe"] });
  const [stdout, stderr] = [new Collector(MAX_VALUE_BYTES), new Collector(MOST_STDERR_BYTES)];
  child.stdout.on("data", (chunk: Buffer) => stdout.add(chunk) || child.stdout.destroy());
  child.stderr.on("data", (chunk: Buffer) => stderr.add(chunk));
  await once(child, "exit").catch((error: unknown) => {
    throw startFailure(program, errorCode(error));
  });
  const [isWhole] = await Promise.all([ends(child.stdout), ends(child.stderr)]);

  const output = stdout.bytes();
  if (!output)
    throw new WardenError(
      "usage",
      `${program} printed more than the limit of ${MAX_VALUE_BYTES} bytes`,
      "make it print the value alone",
    );
  const failure = child.signalCode
    ? `was ended by ${child.signalCode}`
    : child.exitCode
      ? `exited with status ${child.exitCode}`
      : isWhole
        ? undefined
        : "left a process behind that may still be printing";
  showMasked(context, stderr.bytes(), output, field, old);
  return { output, failure: failure && `${program} ${failure}` };
}

async function ends(stream: Readable): Promise<boolean> {
  await Promise.race([finished(stream).catch(() => undefined), sleep(LINGER_MS, undefined, { ref: false })]);
  // After a stall, the timer comes due before the pipe has had its turn.
  for (let turn = 0; turn < 10 && !stream.readableEnded; turn++) await nextTurn();
  stream.destroy();
  return stream.readableEnded;
}

function showMasked(
  { env, io }: Context,
  stderr: Buffer | undefined,
  output: Buffer,
  field: string,
  old: Fields,
): void {
  if (!stderr) io.note(`the command wrote over ${MOST_STDERR_BYTES} bytes to stderr, which is not shown`);
  if (!stderr?.length) return;
  const fresh = output.toString().trim();
  const values = [...old, [field, new Secret(fresh)] as const].map(([name, secret]) => ({ name, secret }));
  const masker = new Masker(
    finderFor([...values, ...inheritedSecrets(env)].filter(({ secret }) => secret.byteLength > 0)),
  );
  const text = Buffer.concat([masker.write(stderr), masker.end()]).toString();
  // The command may have put the new key here alone, so whatever could be a key goes too.
  const hideKeys = (word: string): string => (/\d|[a-z][A-Z]/.test(word) ? marker("possible key") : word);
  io.rawError(text.replace(/[\w+/=~-]{16,}/g, hideKeys));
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
