import type { ClientRequest } from "node:http";
import type { Socket } from "node:net";

/**
 * The open HTTP/1.1 connections to one host, as `http.request` takes an agent. Node's own agent
 * works out the host and its options for each request, which is a tenth of the proxy's work.
 */
export class Pool {
  readonly keepAlive = true;
  readonly #idle: Socket[] = [];

  constructor(private readonly connect: () => Promise<Socket>) {}

  /** Takes a connection that was opened for another purpose. */
  adopt(socket: Socket): void {
    this.#idle.push(this.#watch(socket));
  }

  closeIdle(): void {
    for (const socket of this.#idle.splice(0)) socket.destroy();
  }

  addRequest(request: ClientRequest): void {
    let socket = this.#idle.pop();
    while (socket && !socket.writable) socket = this.#idle.pop();
    if (socket) {
      request.reusedSocket = true;
      request.onSocket(socket);
      return;
    }
    this.connect().then(
      (opened) => request.onSocket(this.#watch(opened)),
      (error: unknown) => request.emit("error", error),
    );
  }

  #watch(socket: Socket): Socket {
    return socket.on("free", () => this.#idle.push(socket));
  }
}
