// The broker of a caller inside a session. Named pipes are the one way out that harnesses' sandboxes leave open.
import { closeSync, existsSync, openSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import type { Broker, OperationName, Reply } from "../../broker/broker.js";
import { toFailure, WardenError } from "../../model/errors.js";
import { errorCode } from "../../os/files.js";
import { READ_NOW, WRITE_NOW } from "../../os/named-pipes.js";
import { CONTROL_PIPE } from "../locate.js";
import { type Answer, encode, onMessages, pipesOf } from "./wire.js";

declare const WARDEN_VERSION: string;

const WAIT_MS = 8000;

export function sessionEnded(): WardenError {
  const hint = "ask a person to start `warden session` again; nothing inside the old one can reach the store";
  return new WardenError("unreachable", "the warden session that this runs in has ended", hint);
}

export function connectToSession(folder: string, catalog: string | undefined): Broker {
  const { questions, answers } = openPipes(folder);
  const waiting = new Map<number, (reply: Reply<unknown>) => void>();
  let asked = 0;
  const ended = (): Reply<unknown> => ({ notes: [], failure: toFailure(sessionEnded()) });
  onMessages(answers, (message) => {
    const { number, reply } = message as Answer;
    waiting.get(number)?.(reply);
    waiting.delete(number);
  });
  for (const pipe of [questions, answers]) pipe.on("error", () => answers.destroy());
  answers.on("close", () => waiting.forEach((resolve) => resolve(ended())));
  questions.write(encode({ version: WARDEN_VERSION, catalog }));

  const ask = (name: OperationName, request: unknown): Promise<Reply<unknown>> =>
    new Promise((resolve) => {
      if (answers.destroyed) resolve(ended());
      waiting.set(++asked, resolve);
      questions.write(encode({ number: asked, name, request }));
    });
  // A promise looks for `then` on whatever it is resolved with.
  const get = (_: object, name: OperationName | "then"): unknown =>
    name === "then" ? undefined : (request: unknown) => ask(name, request);
  return new Proxy({}, { get }) as Broker;
}

/** A sandbox may create no file, so the caller makes up an id and the parent gives it a pair of pipes. */
function openPipes(folder: string): { questions: Socket; answers: Socket } {
  const id = [0, 1].map(() => Math.random().toString(36).slice(2)).join("");
  const paths = pipesOf(folder, id);
  try {
    const control = openSync(join(folder, CONTROL_PIPE), WRITE_NOW);
    writeSync(control, `${id}\n`);
    closeSync(control);
    waitFor(paths.questions);
    return {
      answers: new Socket({ fd: openSync(paths.answers, READ_NOW), readable: true, writable: false }),
      questions: new Socket({ fd: openSync(paths.questions, WRITE_NOW), readable: false, writable: true }),
    };
  } catch (error) {
    throw ["ENOENT", "ENXIO", "EPIPE"].includes(errorCode(error) ?? "") ? sessionEnded() : error;
  }
}

function waitFor(file: string): void {
  const sleeper = new Int32Array(new SharedArrayBuffer(4));
  for (let waited = 0, step = 0.1; !existsSync(file); waited += step, step = Math.min(step * 1.2, 20)) {
    if (waited > WAIT_MS) {
      const hint = "if it is suspended, a person resumes it with `fg`";
      throw new WardenError("unreachable", "the warden session that this runs in does not answer", hint);
    }
    Atomics.wait(sleeper, 0, 0, step);
  }
}
