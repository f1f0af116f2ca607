// Serves a broker to each caller inside a session, over a pair of named pipes of its own.
import { execFile } from "node:child_process";
import { constants, openSync, renameSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import type { Broker, Reply } from "../../broker/broker.js";
import type { SessionHost } from "../../broker/session/host.js";
import { WardenError } from "../../model/errors.js";
import { openOwnPipe, READ_NOW, SYSTEM_PATH } from "../../os/named-pipes.js";
import { CONTROL_PIPE } from "../locate.js";
import { encode, messageReader, pipesOf } from "./wire.js";

type Checks = typeof import("./answer.js");

/** Making pipes means running mkfifo, so they are made ahead and in batches. */
const BATCH = 16;
const GREETING_MS = 30_000;
/** The number on an answer to a message that had none. A caller counts its questions from 1. */
const NO_QUESTION = 0;
/** A pipe that is opened for both reading and writing does not block, and never reaches its end. */
const HOLD_OPEN = constants.O_RDWR | constants.O_NONBLOCK;

export class PipeServer {
  readonly #spare: string[] = [];
  #made = 0;
  #making: Promise<void> | undefined;

  constructor(
    private readonly folder: string,
    private readonly host: SessionHost,
  ) {}

  async listen(): Promise<void> {
    const control = join(this.folder, CONTROL_PIPE);
    await this.#makeSpares(control);
    const input = new Socket({
      fd: openOwnPipe(control, HOLD_OPEN),
      readable: true,
      writable: false,
    });
    createInterface({ input }).on("line", (id) => {
      // A caller that gets no pipes gives up by itself, and says so.
      if (/^[a-z\d]{8,40}$/.test(id)) this.#accept(id).catch(() => undefined);
    });
  }

  /** Loads zod and the schemas while the session's command starts, so that no call waits for them. */
  prepare(): Promise<Checks> {
    return import("./answer.js");
  }

  /** Callers that run out of spares at the same time wait for one batch. */
  #makeSpares(...others: string[]): Promise<void> {
    this.#making ??= this.#makeBatch(others).finally(() => {
      this.#making = undefined;
    });
    return this.#making;
  }

  async #makeBatch(others: readonly string[]): Promise<void> {
    const ids = Array.from({ length: BATCH }, (_, at) => `spare-${this.#made + at}`);
    this.#made += BATCH;
    const paths = ids.flatMap((id) => Object.values(pipesOf(this.folder, id)));
    try {
      await promisify(execFile)("mkfifo", ["-m", "600", ...others, ...paths], {
        env: { PATH: SYSTEM_PATH },
      });
    } catch {
      const hint = "set XDG_STATE_HOME or WARDEN_HOME to a local disk that has room";
      throw new WardenError("unexpected", `named pipes could not be made in ${this.folder}`, hint);
    }
    this.#spare.push(...ids);
  }

  async #takeSpare(): Promise<string> {
    for (;;) {
      const spare = this.#spare.pop();
      if (spare !== undefined) return spare;
      await this.#makeSpares();
    }
  }

  /** Opens a spare pair of pipes, and renames it to the id that the caller made up. */
  async #accept(id: string): Promise<void> {
    const checks = await this.prepare();
    const from = pipesOf(this.folder, await this.#takeSpare());
    const to = pipesOf(this.folder, id);
    const questions = new Socket({
      fd: openSync(from.questions, READ_NOW),
      readable: true,
      writable: false,
    });
    const answers = new Socket({
      fd: openSync(from.answers, HOLD_OPEN),
      readable: false,
      writable: true,
    });
    const unclaimed = setTimeout(() => questions.destroy(), GREETING_MS);
    const removeNames = (): void => {
      clearTimeout(unclaimed);
      for (const path of Object.values(to)) rmSync(path, { force: true });
    };
    for (const pipe of [questions, answers]) pipe.on("error", () => questions.destroy());
    questions.on("close", () => {
      answers.destroy();
      removeNames();
      if (this.#spare.length < BATCH / 4) this.#makeSpares().catch(() => undefined);
    });
    this.#serve(checks, questions, answers, removeNames);
    renameSync(from.answers, to.answers);
    renameSync(from.questions, to.questions);
  }

  /** The first message is the greeting, and each later one is a question. */
  #serve(checks: Checks, questions: Socket, answers: Socket, onGreeting: () => void): void {
    let isGreeted = false;
    let broker: Broker | undefined;
    const send = (number: number, reply: Reply<unknown>): void => {
      if (reply.failure?.code === "denied") this.host.doubtToken();
      if (!answers.destroyed) answers.write(encode({ number, reply }));
    };
    const take = messageReader((message) => {
      if (!isGreeted) {
        isGreeted = true;
        onGreeting();
        const greeting = checks.readGreeting(message);
        if (greeting) broker = this.host.brokerFor(greeting);
        else send(NO_QUESTION, checks.OTHER_VERSION);
        return;
      }
      const number = checks.numberOf(message);
      if (!broker) send(number, checks.OTHER_VERSION);
      else
        checks
          .answerQuestion(broker, message)
          .then((reply) => send(number, reply))
          .catch(() => questions.destroy());
    });
    questions.on("close", () => void broker?.hangUp(null));
    questions.on("data", (chunk: Buffer) => {
      try {
        take(chunk);
      } catch {
        // The line is too long, is not JSON or has no number, so the rest cannot be trusted either.
        send(NO_QUESTION, checks.MALFORMED);
        questions.destroy();
      }
    });
  }
}
