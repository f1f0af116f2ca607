import { relative } from "node:path";
import type { Broker, OperationName, RequestOf, ResultOf } from "../broker/broker.js";
import type { Binding } from "../broker/call.js";
import type { Whereabouts } from "../catalog/dotenv/nearest.js";
import { nearestCatalog } from "../catalog/load.js";
import { AGENT_MARKERS } from "../harness/harnesses.js";
import type { Caller } from "../model/caller.js";
import { toError } from "../model/errors.js";
import { type Env, findFolders, type Folders } from "../os/folders.js";
import { realPath } from "../os/paths.js";
import { isTerminal } from "../os/terminal.js";
import { canAnswerPrompts, identifyCaller } from "../rules/caller.js";
import { findSession } from "../session/locate.js";
import { Io } from "./io.js";

/** What a command is given: its streams and arguments, and a broker to ask. */
export class Cli implements Binding {
  readonly io: Io;
  readonly folders: Folders;
  readonly caller: Caller;
  /** The folder of the session that this runs in. Its parent then answers, and decides who the caller is. */
  readonly sessionFolder: string | undefined;
  /** The global options, set once the arguments are parsed. */
  options: { catalog?: string; json?: boolean } = {};
  /** What follows `--exec` or `--from-exec`, or the `--` of `run` and `session`. */
  childCommand: readonly string[] = [];
  #broker: Promise<Broker> | undefined;

  constructor(
    public env: Env,
    readonly buildCache: string,
  ) {
    this.io = new Io(env);
    this.folders = findFolders(env);
    this.sessionFolder = findSession(env, this.folders);
    this.caller = identifyCaller(env, () => isTerminal(0), AGENT_MARKERS);
  }

  get namedCatalog(): string | undefined {
    return this.options.catalog;
  }

  get json(): boolean {
    return this.options.json === true;
  }

  cwd(): string {
    return process.cwd();
  }

  /** A file's name for a message: relative to the working directory. */
  nameOf(file: string): string {
    return relative(this.cwd(), file);
  }

  /** From now on, it is as if the caller had not set these variables. */
  forget(names: readonly string[]): void {
    this.env = Object.fromEntries(
      Object.entries(this.env).filter(([name]) => !names.includes(name)),
    );
  }

  /** For choosing the lane of the nearest dotenv files. `environment` is from --env. */
  whereabouts(environment: string | undefined): Whereabouts {
    return { cwd: this.cwd(), environment, nodeEnv: this.env.NODE_ENV };
  }

  /** Prints the reply's notes, then returns its result or throws its failure. */
  async ask<Name extends OperationName>(
    name: Name,
    request: RequestOf<Name>,
  ): Promise<ResultOf<Name>> {
    this.#broker ??= this.#openBroker();
    const broker = await this.#broker;
    const reply = await broker[name](request);
    for (const note of reply.notes) this.io.note(...note);
    if (reply.failure) throw toError(reply.failure);
    return reply.result;
  }

  async #openBroker(): Promise<Broker> {
    if (this.sessionFolder === undefined)
      return (await import("../broker/broker.js")).createBroker(this);
    const catalog = nearestCatalog(this, this.cwd());
    const { connectToSession } = await import("../session/pipes/client.js");
    return connectToSession(this.sessionFolder, catalog && realPath(catalog));
  }

  /** Asks a yes-or-no question. Where nobody can answer, the answer is no. */
  async confirm(question: string): Promise<boolean> {
    if (!this.canPrompt) return false;
    const { ask } = await import("./input/prompt.js");
    return /^y(es)?$/i.test(await ask(`${question} [y/N]`));
  }

  /** Whether someone is at the terminal to answer a question. */
  get canPrompt(): boolean {
    return (
      canAnswerPrompts(this.caller) &&
      this.sessionFolder === undefined &&
      !this.json &&
      isTerminal(0)
    );
  }
}
