// The broker of a caller inside a session. Named pipes are the one way out that harnesses' sandboxes leave open.
import { closeSync, constants, existsSync, openSync, read } from "node:fs";
import { join } from "node:path";
import type { Broker, OperationName, Reply } from "../../broker/broker.js";
import { toFailure, WardenError } from "../../model/errors.js";
import { attempt } from "../../os/attempt.js";
import { errorCode, randomWord, writeAll } from "../../os/files.js";
import { openOwnPipe, WRITE_NOW } from "../../os/named-pipes.js";
import { CONTROL_PIPE } from "../locate.js";
import { type Answer, encode, messageReader, pipesOf } from "./wire.js";

declare const WARDEN_VERSION: string;

const WAIT_MS = 8000;
const PIPE_BYTES = 64 * 1024;

function sessionEnded(): WardenError {
  const hint =
    "ask a person to start `warden session` again; nothing inside the old one can reach the store";
  return new WardenError("unreachable", "the warden session that this runs in has ended", hint);
}

/** It uses the descriptors themselves, since loading Node's streams would take a tenth of a call. */
export function connectToSession(folder: string, catalog: string | undefined): Broker {
  const { questions, answers } = openPipes(folder);
  // The parent then closes its end, which frees a read that would keep this process from ending.
  process.once("exit", () => closeSync(questions));
  const waiting = new Map<number, (reply: Reply<unknown>) => void>();
  let asked = 0;
  let greeting = encode({ version: WARDEN_VERSION, catalog, folder: attempt(() => process.cwd()) });
  const take = messageReader((message) => {
    const { number, reply } = message as Answer;
    waiting.get(number)?.(reply);
    waiting.delete(number);
  });
  const listen = (): void =>
    read(answers, Buffer.allocUnsafe(PIPE_BYTES), (error, length, chunk) => {
      if (error ?? length === 0) {
        for (const answer of waiting.values())
          answer({ notes: [], failure: toFailure(sessionEnded()) });
        waiting.clear();
      } else take(chunk.subarray(0, length));
      if (waiting.size > 0) listen();
    });

  const ask = (name: OperationName, request: unknown): Promise<Reply<unknown>> =>
    new Promise((resolve) => {
      asked++;
      // If the parent is gone, the read finds that out.
      writeAll(questions, greeting + encode({ number: asked, name, request }));
      greeting = "";
      waiting.set(asked, resolve);
      if (waiting.size === 1) listen();
    });
  // With a `then` method, awaiting this object would send a question named "then".
  const get = (_: object, name: OperationName | "then"): unknown =>
    name === "then" ? undefined : (request: unknown) => ask(name, request);
  return new Proxy({}, { get }) as Broker;
}

/** A sandbox may create no file, so the caller makes up an id and the parent gives it a pair of pipes. */
function openPipes(folder: string): { questions: number; answers: number } {
  const id = randomWord() + randomWord();
  const paths = pipesOf(folder, id);
  try {
    const control = openSync(join(folder, CONTROL_PIPE), WRITE_NOW);
    writeAll(control, `${id}\n`);
    closeSync(control);
    waitFor(paths.questions);
    return {
      questions: openOwnPipe(paths.questions, WRITE_NOW),
      answers: openOwnPipe(paths.answers, constants.O_RDONLY),
    };
  } catch (error) {
    throw ["ENOENT", "ENXIO"].includes(errorCode(error) ?? "") ? sessionEnded() : error;
  }
}

function waitFor(file: string): void {
  const sleeper = new Int32Array(new SharedArrayBuffer(4));
  let waited = 0;
  let step = 0.1;
  while (!existsSync(file)) {
    if (waited > WAIT_MS) {
      const hint = "if it is suspended, a person resumes it with `fg`";
      throw new WardenError(
        "unreachable",
        "the warden session that this runs in does not answer",
        hint,
      );
    }
    Atomics.wait(sleeper, 0, 0, step);
    waited += step;
    step = Math.min(step * 1.2, 20);
  }
}
