// Plays a served host's part in a client's TLS. The proxy hands it each connection, so it opens no
// port of its own.
import { createServer, type Server } from "node:http";
import { createServer as createHttp2Server, type Http2Server } from "node:http2";
import type { Duplex } from "node:stream";
import tls, { type TLSSocket } from "node:tls";
import {
  type Exchange,
  http1Exchange,
  http2Exchange,
  upgradeExchange,
} from "../../network/exchange.js";
import { MAX_HEADER_BYTES } from "../../network/messages.js";
import type { ProxyGroup } from "../group.js";

const WINDOW_BYTES = 1024 * 1024;

export interface ServedHost {
  name: string;
  /** False for one that speaks plain HTTP, which some clients also send through a tunnel. */
  isSecure: boolean;
  /** Does the slow work that the first request would otherwise wait for. */
  prepare?(): void;
  serve(exchange: Exchange): Promise<void>;
}

export class Interceptor {
  readonly #tls: tls.Server;
  readonly #http1 = this.#newHttp1();
  readonly #http2 = this.#newHttp2();
  readonly #distrustNote: string;
  #hasRequests = false;

  constructor(
    private readonly host: ServedHost,
    identity: { cert: string; key: string },
    private readonly group: ProxyGroup,
  ) {
    this.#distrustNote =
      `a client would not trust warden's certificate for ${host.name}: it has roots of its own, ` +
      "as Stripe's libraries and Java do, and Go on macOS; point it at $SSL_CERT_FILE";
    // Without `ca`, Node would parse all of its own roots, for nothing.
    this.#tls = tls.createServer(
      { ...identity, ca: [], ALPNProtocols: ["h2", "http/1.1"] },
      (socket) => this.#accept(group.hold(socket)),
    );
    host.prepare?.();
    this.#tls.on("tlsClientError", (error: NodeJS.ErrnoException, socket) => {
      if (/ALERT_(?:UNKNOWN_CA|\w*CERTIFICATE)/.test(error.code ?? ""))
        group.note(this.#distrustNote);
      socket.destroy();
    });
    group.onClose(() => {
      if (!this.#hasRequests) group.note(this.#distrustNote);
    });
  }

  take(socket: Duplex): void {
    // Some clients check the certificate late, and then just hang up.
    if (!this.#hasRequests)
      socket.once("close", () =>
        this.group.noteUnless(() => this.#hasRequests, this.#distrustNote),
      );
    (this.host.isSecure ? this.#tls : this.#http1).emit("connection", socket);
  }

  #accept(socket: TLSSocket): void {
    const server = socket.alpnProtocol === "h2" ? this.#http2 : this.#http1;
    server.emit("connection", socket);
  }

  #serve(exchange: Exchange): void {
    this.#hasRequests = true;
    void this.host.serve(exchange);
  }

  #newHttp1(): Server {
    return createServer({ keepAliveTimeout: 0, maxHeaderSize: MAX_HEADER_BYTES })
      .on("request", (message, response) => this.#serve(http1Exchange(message, response)))
      .on("upgrade", (message, socket, early) =>
        this.#serve(upgradeExchange(message, socket, early)),
      );
  }

  #newHttp2(): Http2Server {
    const options = { settings: { initialWindowSize: WINDOW_BYTES }, maxSessionMemory: 100 };
    return createHttp2Server(options)
      .on("session", (session) => session.setLocalWindowSize(4 * WINDOW_BYTES))
      .on("stream", (stream, headers) => {
        if (headers.expect === "100-continue") stream.additionalHeaders({ ":status": 100 });
        this.#serve(http2Exchange(stream, headers));
      });
  }
}
