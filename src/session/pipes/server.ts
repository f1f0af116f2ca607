// Serves a broker to each caller inside a session, over a pair of named pipes of its own.
import { execFile } from "node:child_process";
import { constants, openSync, renameSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import type { Broker, Reply } from "../../broker/broker.js";
import type { SessionHost } from "../../broker/session/host.js";
import { toFailure, usageError, WardenError } from "../../model/errors.js";
import { openOwnPipe, READ_NOW, SYSTEM_PATH } from "../../os/named-pipes.js";
import { CONTROL_PIPE } from "../locate.js";
import { encode, type Greeting, messageReader, pipesOf, type Question } from "./wire.js";

declare const WARDEN_VERSION: string;

/** Making pipes takes a process, so they are made ahead and in batches. */
const BATCH = 16;
const GREETING_MS = 30_000;
/** An end that is open both ways waits for nobody, and never sees the other side close. */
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

  #makeSpares(...others: string[]): Promise<void> {
    const make = async (): Promise<void> => {
      const ids = Array.from({ length: BATCH }, () => `spare-${this.#made++}`);
      const paths = ids.flatMap((id) => Object.values(pipesOf(this.folder, id)));
      await promisify(execFile)("mkfifo", ["-m", "600", ...others, ...paths], {
        env: { PATH: SYSTEM_PATH },
      }).catch(() => {
        const hint = "set XDG_STATE_HOME or WARDEN_HOME to a local disk that has room";
        throw new WardenError(
          "unexpected",
          `named pipes could not be made in ${this.folder}`,
          hint,
        );
      });
      this.#spare.push(...ids);
    };
    return (this.#making ??= make().finally(() => (this.#making = undefined)));
  }

  async #accept(id: string): Promise<void> {
    let spare: string | undefined;
    while ((spare = this.#spare.pop()) === undefined) await this.#makeSpares();
    const from = pipesOf(this.folder, spare);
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
    const removeNames = (): void =>
      Object.values(to).forEach((path) => rmSync(path, { force: true }));
    const unclaimed = setTimeout(() => questions.destroy(), GREETING_MS);
    for (const pipe of [questions, answers]) pipe.on("error", () => questions.destroy());
    questions.on("close", () => {
      clearTimeout(unclaimed);
      answers.destroy();
      removeNames();
      if (this.#spare.length < BATCH / 4) this.#makeSpares().catch(() => undefined);
    });

    let answer: ((question: Question) => Promise<Reply<unknown>>) | undefined;
    const take = messageReader((message) => {
      if (answer) {
        const { number } = message as Question;
        void answer(message as Question).then(
          (reply) => answers.destroyed || answers.write(encode({ number, reply })),
        );
        return;
      }
      clearTimeout(unclaimed);
      removeNames();
      const { version, catalog } = message as Greeting;
      const broker = this.host.brokerFor(catalog);
      questions.on("close", () => void broker.hangUp(null));
      answer = this.#answererFor(broker, version);
    });
    questions.on("data", (chunk: Buffer) => {
      try {
        take(chunk);
      } catch {
        questions.destroy();
      }
    });
    renameSync(from.answers, to.answers);
    renameSync(from.questions, to.questions);
  }

  #answererFor(broker: Broker, version: string): (question: Question) => Promise<Reply<unknown>> {
    return async ({ name, request }) => {
      if (version !== WARDEN_VERSION || !Object.hasOwn(broker, name)) {
        const cause = `this session runs warden ${WARDEN_VERSION}, and the call came from another version`;
        return {
          notes: [],
          failure: toFailure(usageError(cause, "use one version of warden throughout")),
        };
      }
      const reply = await broker[name](request as never);
      if (reply.failure?.code === "denied") this.host.doubtToken();
      return reply;
    };
  }
}
