// The ways into the filter: a base URL that a harness is given in place of its model's, or a proxy.
// Each request goes through the filter's step, and then to the real address.
import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { usageError } from "../../model/errors.js";
import { Secret } from "../../model/secret.js";
import type { OpenProxy, ProxyTerms } from "../../model/session.js";
import { Dialer } from "../../network/dial.js";
import { answer, http1Exchange } from "../../network/exchange.js";
import type { Step } from "../../network/forward.js";
import { isFromOtherUser } from "../../network/peer.js";
import type { Env } from "../../os/folders.js";
import { listCallsStep } from "./listed-calls.js";
import { type Filtering, Provider } from "./provider.js";
import type { SigningTerms } from "./signing.js";

/** The password, the provider, and the rest. The provider is a number, or `SCHEME/HOST`. */
const PATH = /^\/([\da-f]{32})\/(\d+|https?\/[^/?@]+)([/?].*)?$/;
/** After this answer, a harness falls back from a WebSocket to plain requests. */
const NO_UPGRADE =
  "HTTP/1.1 426 Upgrade Required\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";

export class FilterServer implements Filtering {
  readonly refusals = new Map<string, number>();
  /** Only the session's processes are told this, as the first part of each base URL's path. */
  readonly #password = randomBytes(16).toString("hex");
  /** Another one, since a base URL may end up among arguments, and the proxy can sign requests. */
  readonly #proxyPassword = randomBytes(16).toString("hex");
  readonly #numbered: Provider[] = [];
  /** Absent until `openRelay` is called. */
  #byOrigin: Map<string, Provider> | undefined;
  readonly #isFromOtherUser = new WeakMap<Socket, Promise<boolean>>();
  readonly #server = createServer(
    { keepAliveTimeout: 0 },
    (message, response) => void this.#serve(message, response),
  );

  constructor(
    private readonly env: Env,
    private readonly filter: Step,
  ) {}

  readonly step: Step = (request, next) =>
    listCallsStep(request, (each) => this.filter(each, next));

  get passwords(): Secret[] {
    return [new Secret(this.#password), new Secret(this.#proxyPassword)];
  }

  get #address(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/${this.#password}`;
  }

  async listen(): Promise<void> {
    this.#server.on("upgrade", (_, socket) => socket.on("error", () => undefined).end(NO_UPGRADE));
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
  }

  baseUrlFor(upstream: string, env: Env = this.env): string {
    if (!/^https?:\/\//i.test(upstream) || !URL.canParse(upstream))
      throw usageError(
        "the model's base URL is not an http:// or https:// address",
        "correct it, or unset it",
      );
    this.#numbered.push(this.#provider(upstream, env));
    return `${this.#address}/${this.#numbered.length - 1}`;
  }

  /** A base URL under which each request names its own provider, as `/https/HOST/PATH`. */
  openRelay(): string {
    this.#byOrigin ??= new Map();
    return this.#address;
  }

  /** `signer.env` also names the next proxy, and the roots that vouch for the real hosts. */
  async openProxy(terms: ProxyTerms, signer: SigningTerms): Promise<OpenProxy> {
    const { startModelProxy } = await import("./proxy.js");
    return startModelProxy(terms, signer, this, this.#proxyPassword);
  }

  /** Other users can read a process's arguments. If the password is among them, check the user too. */
  guardAgainstReadersOf(args: readonly string[]): void {
    if (!args.some((arg) => arg.includes(this.#password))) return;
    this.#server.on("connection", (socket) =>
      this.#isFromOtherUser.set(socket, isFromOtherUser(socket)),
    );
  }

  #provider(base: string, env: Env): Provider {
    return new Provider(new URL(base), new Dialer(env), this, { env });
  }

  #providerNamed(name: string): Provider | undefined {
    if (!name.includes("/")) return this.#numbered[Number(name)];
    const origin = name.replace("/", "://");
    if (URL.canParse(origin) && !this.#byOrigin?.has(origin))
      this.#byOrigin?.set(origin, this.#provider(origin, this.env));
    return this.#byOrigin?.get(origin);
  }

  async #serve(message: IncomingMessage, response: ServerResponse): Promise<void> {
    const exchange = http1Exchange(message, response);
    const [, password = "", name = "", rest = ""] = PATH.exec(exchange.request.path) ?? [];
    const hasPassword =
      password !== "" && timingSafeEqual(Buffer.from(password), Buffer.from(this.#password));
    const provider = hasPassword && this.#providerNamed(name);
    if (!provider || (await this.#isFromOtherUser.get(message.socket))) {
      answer(exchange, 404, "", [["connection", "close"]]);
      return;
    }
    await provider.serve(exchange, rest);
  }
}
