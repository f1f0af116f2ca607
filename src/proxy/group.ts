// What the proxies of one delivery share, and what has to go when it ends.
import { once } from "node:events";
import { lstatSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import type { AddressInfo, Server } from "node:net";
import { join, resolve } from "node:path";
import type { Duplex } from "node:stream";
import { WardenError } from "../model/errors.js";
import type { Protocol } from "../model/hosts/hosts.js";
import type { NamedSecret } from "../model/secret.js";
import { errorCode, isRunning } from "../os/files.js";
import type { Env } from "../os/folders.js";
import { Notes } from "./notes.js";
import { blockedBySandbox } from "./sandbox.js";

export const LOOPBACK = "127.0.0.1";

/** A socket's path may have about 100 bytes. */
const LONGEST_PARENT = 64;
/** How long a client gets to try again in another way. */
const RETRY_MS = 1000;
const REPORT_MS = 20;
const USE_KEYS = ["lane", "host", "method", "outcome", "status"] as const;

/** One request or login that asked for a value. It has no path, query or body. */
export interface Use {
  lane: string;
  protocol: Protocol;
  host: string;
  method: string;
  /** `denied` is the host's doing, and `refused` is warden's. */
  outcome: "ok" | "denied" | "refused" | "unreachable";
  status?: number;
}

export interface Whereabouts {
  /** The broker's own, which names the upstream roots and any proxy to go through. */
  env: Env;
  /** Where a file that a value names by a relative path may be. */
  folders?: string[];
  /** Those that the lanes stand for, the weakest first. */
  dotenvFiles?: string[];
}

export interface GroupContext extends Whereabouts {
  /** A folder that the command's processes cannot reach, if there is one. */
  hiddenFolder?: string;
  /** `times` is how many in a row were alike. */
  onUse(use: Use, times: number): void;
}

/** One listener serves them all, since Node warns of more than ten. */
const cleanUpsAtExit = new Set<() => void>();
process.once("exit", () => cleanUpsAtExit.forEach((cleanUp) => cleanUp()));

export class ProxyGroup {
  /** To be set for the command. */
  readonly variables: Record<string, string> = {};
  /** The listeners' passwords, to be masked in its output. */
  readonly passwords: NamedSecret[] = [];
  /** The ports and sockets that it has to reach. */
  readonly endpoints: (number | string)[] = [];
  readonly notes = new Notes();
  readonly #sockets = new Set<Duplex>();
  readonly #cleanUps: (() => unknown)[] = [];
  readonly #unreported: { use: Use; times: number }[] = [];
  #folder: string | undefined;
  #isClosed = false;

  constructor(readonly context: GroupContext) {
    cleanUpsAtExit.add(this.#cleanUp);
  }

  note(message: string): void {
    this.notes.add(message);
  }

  /** For a failure that some clients get over by themselves. */
  noteUnless(hasRecovered: () => boolean, message: string): void {
    const check = (): void => {
      if (!hasRecovered()) this.note(message);
    };
    setTimeout(check, RETRY_MS).unref();
    this.onClose(check);
  }

  /** A moment later, so that no reply waits for the log, and a burst takes one write. */
  report(use: Use): void {
    const last = this.#unreported.at(-1);
    if (last && USE_KEYS.every((key) => last.use[key] === use[key])) last.times++;
    else this.#unreported.push({ use, times: 1 });
    if (!last) setTimeout(() => this.#flush(), REPORT_MS);
  }

  #flush(): void {
    for (const { use, times } of this.#unreported.splice(0)) this.context.onUse(use, times);
  }

  /** Private to this user. It never holds a value, and nothing is read back from it. */
  get folder(): string {
    const parent = resolve(this.context.env.TMPDIR || "/tmp");
    return (this.#folder ??= this.makeFolder(
      Buffer.byteLength(parent) > LONGEST_PARENT ? "/tmp" : parent,
    ));
  }

  makeFolder(parent: string): string {
    try {
      // A process's number means nothing in another namespace that shares the folder.
      const namespace = statSync("/proc/self/ns/pid", { throwIfNoEntry: false })?.ino ?? 0;
      const prefix = `warden-${namespace.toString(36)}-`;
      const folder = mkdtempSync(join(parent, `${prefix}${process.pid}-`));
      removeAbandoned(parent, prefix);
      this.onClose(() => rmSync(folder, { recursive: true, force: true }));
      return folder;
    } catch (error) {
      const message = `could not make a private folder in ${parent} (${errorCode(error) ?? "unknown cause"})`;
      throw new WardenError("unexpected", message, "set TMPDIR to a folder that you can write to");
    }
  }

  /** Returns the file's path. */
  write(name: string, content: string | Buffer): string {
    const file = join(this.folder, name);
    writeFileSync(file, content, { mode: 0o600, flag: "wx" });
    return file;
  }

  /** On a free port of loopback, which it returns. */
  async listenOnPort(server: Server): Promise<number> {
    await this.#listening(server.listen(0, LOOPBACK), "port");
    const { port } = server.address() as AddressInfo;
    this.endpoints.push(port);
    return port;
  }

  /** Returns the socket's path. */
  async listenOnSocket(server: Server, name: string): Promise<string> {
    const path = join(this.folder, name);
    await this.#listening(server.listen(path), "socket");
    this.endpoints.push(path);
    return path;
  }

  async #listening(server: Server, kind: "port" | "socket"): Promise<void> {
    this.onClose(() => server.close());
    await once(server, "listening").catch((error: unknown) => {
      throw blockedBySandbox(`warden may not listen on a local ${kind}`, error, kind);
    });
    // Running out of descriptors fails one connection, and must not end a session.
    server.on("connection", (socket) => this.hold(socket)).on("error", () => undefined);
  }

  /** Has the socket closed with the rest. Its errors show as its closing. */
  hold<Socket extends Duplex>(socket: Socket): Socket {
    this.#sockets.add(socket);
    socket.on("error", () => undefined).on("close", () => this.#sockets.delete(socket));
    if (this.#isClosed) socket.destroy();
    return socket;
  }

  /** `cleanUp` also runs if the process ends first. */
  onClose(cleanUp: () => unknown): void {
    this.#cleanUps.push(cleanUp);
  }

  readonly #cleanUp = (): void => {
    for (const cleanUp of this.#cleanUps.splice(0).reverse()) cleanUp();
    this.#flush();
  };

  /** Resolves once the requests that it cut off have been reported. */
  async close(): Promise<void> {
    this.#isClosed = true;
    cleanUpsAtExit.delete(this.#cleanUp);
    this.#cleanUp();
    for (const socket of this.#sockets) socket.destroy();
    for (let turn = 0; turn < 2; turn++) await new Promise(setImmediate);
    this.#flush();
  }
}

/** The folders of calls that were killed. */
function removeAbandoned(parent: string, prefix: string): void {
  try {
    for (const name of readdirSync(parent).filter((each) => each.startsWith(prefix))) {
      const [, pid] = /^(\d+)-\w{6}$/.exec(name.slice(prefix.length)) ?? [];
      const folder = join(parent, name);
      if (pid && !isRunning(Number(pid)) && lstatSync(folder).uid === process.getuid?.())
        rmSync(folder, { recursive: true, force: true });
    }
  } catch {
    // They hold no secret, and the next call tries again.
  }
}

/** Joins two connections. Each may finish sending while the other goes on. */
export function splice(one: Duplex, other: Duplex): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from.pipe(to);
    if (from.destroyed) to.destroy();
    from.on("close", () => to.end(() => to.destroy()));
  }
}
