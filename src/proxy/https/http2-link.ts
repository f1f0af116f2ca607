// One HTTP/2 connection to a host. It takes no more requests once one has stalled or ended badly: it may have
// gone silent, and a Node host counts an unsent reply against it for good.
import type { ClientHttp2Session, ClientHttp2Stream } from "node:http2";
import type { TLSSocket } from "node:tls";
import { addressOf, type Host } from "../../model/hosts/hosts.js";

const WINDOW_BYTES = 4 * 1024 * 1024;
const MOST_ORIGINS = 1000;
/** How long a reply may take before the host is pinged, and then how long its answer may. */
const SILENCE_MS = 2000;

export class Http2Link {
  readonly #session: ClientHttp2Session;
  #isRetired = false;
  #hasAnswered = false;
  #streams = 0;

  constructor(host: Host, socket: TLSSocket) {
    const session = process.getBuiltinModule("node:http2").connect(`https://${addressOf(host)}`, {
      createConnection: () => socket,
      settings: { enablePush: false, initialWindowSize: WINDOW_BYTES },
      maxSessionMemory: 100,
    });
    session.once(
      "connect",
      () => session.destroyed || session.setLocalWindowSize(4 * WINDOW_BYTES),
    );
    // Node keeps every origin that a host announces.
    session.on(
      "origin",
      () => (session.originSet?.length ?? 0) > MOST_ORIGINS && session.destroy(),
    );
    this.#session = session.on("error", () => undefined);
  }

  get isUsable(): boolean {
    return !this.#isRetired && !this.#session.closed && !this.#session.destroyed;
  }

  /** `onSilence` is called if a connection that used to work answers neither the request nor a ping. */
  request(
    args: Parameters<ClientHttp2Session["request"]>,
    onSilence?: () => void,
  ): ClientHttp2Stream {
    const stream = this.#session.request(...args);
    this.#streams++;
    let timer: NodeJS.Timeout | undefined;
    const ping = (): void => {
      timer = setTimeout(() => {
        this.#isRetired = true;
        onSilence?.();
      }, SILENCE_MS);
      if (!this.#session.destroyed) this.#session.ping(() => clearTimeout(timer));
    };
    if (onSilence && this.#hasAnswered) timer = setTimeout(ping, SILENCE_MS);
    stream.once("response", () => {
      this.#hasAnswered = true;
      clearTimeout(timer);
    });
    // Its client may be gone, which Node does not always notice.
    stream.once("pause", () => (this.#isRetired = true));
    return stream.once("close", () => {
      clearTimeout(timer);
      if (stream.rstCode || !stream.readableEnded) this.#isRetired = true;
      if (--this.#streams === 0 && this.#isRetired) this.#session.close();
    });
  }
}
