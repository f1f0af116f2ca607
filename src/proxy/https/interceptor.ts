// Ends the TLS of a client's connections to one bound host. They are handed over, so no further port is open.
import { createServer, type Server } from "node:http";
import type { Http2Server } from "node:http2";
import type { Duplex } from "node:stream";
import tls, { type TLSSocket } from "node:tls";
import type { ProxyGroup } from "../group.js";
import { type Downstream, http1Client, http2Client, upgradingClient } from "./downstream.js";
import type { BoundHost } from "./exchange.js";
import { MAX_HEADER_BYTES } from "./upstream.js";

const WINDOW_BYTES = 1024 * 1024;

export class Interceptor {
  readonly #tls: tls.Server;
  readonly #http1 = this.#newHttp1();
  readonly #http2 = this.#newHttp2();
  readonly #distrust: string;
  #hasRequests = false;

  constructor(
    private readonly host: BoundHost,
    identity: { cert: string; key: string },
    private readonly scope: ProxyGroup,
  ) {
    this.#distrust =
      `a client would not trust warden's certificate for ${host.name}: it has roots of its own, ` +
      "as Stripe's libraries and Java do, and Go on macOS; point it at $SSL_CERT_FILE";
    // Without `ca`, Node would parse all of its own roots, for nothing.
    this.#tls = tls.createServer(
      { ...identity, ca: [], ALPNProtocols: ["h2", "http/1.1"] },
      (socket) => this.#accept(scope.hold(socket)),
    );
    host.prepare();
    this.#tls.on("tlsClientError", (error: NodeJS.ErrnoException, socket) => {
      if (/ALERT_(?:UNKNOWN_CA|\w*CERTIFICATE)/.test(error.code ?? "")) scope.note(this.#distrust);
      socket.destroy();
    });
    scope.onClose(() => this.#hasRequests || scope.note(this.#distrust));
  }

  take(socket: Duplex): void {
    // Some clients check the certificate late, and then just hang up.
    if (!this.#hasRequests)
      socket.once("close", () => this.scope.noteUnless(() => this.#hasRequests, this.#distrust));
    this.#tls.emit("connection", socket);
  }

  #accept(socket: TLSSocket): void {
    (socket.alpnProtocol === "h2" ? this.#http2 : this.#http1).emit("connection", socket);
  }

  #serve(client: Downstream): void {
    this.#hasRequests = true;
    void this.host.serve(client);
  }

  #newHttp1(): Server {
    return createServer({ keepAliveTimeout: 0, maxHeaderSize: MAX_HEADER_BYTES })
      .on("request", (message, response) => this.#serve(http1Client(message, response)))
      .on("upgrade", (message, socket, early) =>
        this.#serve(upgradingClient(message, socket, early)),
      );
  }

  #newHttp2(): Http2Server {
    const options = { settings: { initialWindowSize: WINDOW_BYTES }, maxSessionMemory: 100 };
    return process
      .getBuiltinModule("node:http2")
      .createServer(options)
      .on("session", (session) => session.setLocalWindowSize(4 * WINDOW_BYTES))
      .on("stream", (stream, headers) => {
        if (headers.expect === "100-continue") stream.additionalHeaders({ ":status": 100 });
        this.#serve(http2Client(stream, headers));
      });
  }
}
