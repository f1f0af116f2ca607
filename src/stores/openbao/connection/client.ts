import { Secret } from "../../../model/secret.js";
import type { StoreUser } from "../../../model/store.js";
import type { WholeReply } from "../../../network/client.js";
import { type Header, headerIn } from "../../../network/headers.js";
import type { Env } from "../../../os/folders.js";
import { explainFailure, ignoringStatus, NO_MESSAGE, Rejection } from "./failures.js";
import { hasLogin, logIn } from "./login.js";
import { OwnWrites } from "./own-writes.js";
import { isRepeatable, type ServerReply, type ServerRequest } from "./request.js";
import { withRetries } from "./retry.js";
import { type Connection, connectionFrom } from "./settings.js";
import { Standby } from "./standby.js";
import { type FoundToken, findToken, logsInFirst } from "./token.js";
import { NoReply, Transport } from "./transport.js";

/** Requests to the server, as the caller. No error that it throws holds a token or a value. */
export class ServerClient {
  readonly connection: Connection;
  readonly user: StoreUser;
  readonly ownWrites = new OwnWrites();
  readonly standby: Standby;
  readonly #transport: Transport;
  #credential: Promise<FoundToken | undefined> | undefined;

  constructor(
    readonly env: Env,
    user: StoreUser,
  ) {
    this.user = logsInFirst(env, user) ? { ...user, prefersRoles: true } : user;
    this.connection = connectionFrom(env);
    this.#transport = new Transport(this.connection, env);
    this.standby = new Standby(this.connection, (address, request) =>
      this.#sendTo(address, request),
    );
  }

  credential(): Promise<FoundToken | undefined> {
    return this.#credential ?? this.findCredentialAgain();
  }

  /** Looks for the token again, or logs in again. */
  findCredentialAgain(): Promise<FoundToken | undefined> {
    const { env, connection, user } = this;
    const find = async (): Promise<FoundToken | undefined> => {
      if (logsInFirst(env, user)) return logIn(this);
      const found = await findToken(env, connection, user);
      return !found && hasLogin(env) ? logIn(this) : found;
    };
    this.#credential = find();
    return this.#credential;
  }

  /** Fails with a Rejection or NoReply, so call it inside `withErrorContext`. */
  send<Data>(request: ServerRequest): Promise<ServerReply<Data>> {
    return withRetries(this.connection, isRepeatable(request), () =>
      request.fresh ? this.standby.readFresh(request) : this.sendOnce(request),
    );
  }

  /** The data at a path. Fails as `send` does. */
  async get<Data>(path: string, overrides?: Partial<ServerRequest>): Promise<Data> {
    return (await this.send<Data>({ method: "GET", path, ...overrides })).data;
  }

  /** Every name in a folder, page by page: a policy's `pagination_limit` silently cuts a reply. */
  async list(path: string, fresh?: boolean): Promise<string[]> {
    // A fresh listing may be wrapped, and then the 404 for an empty folder has a message.
    const whenEmpty = fresh ? /^$|unsupported path/ : NO_MESSAGE;
    const names = new Set<string>();
    let after: string | undefined;
    for (;;) {
      const request = { method: "LIST", query: { limit: 0, after }, fresh } as const;
      const page = await this.get<{ keys?: string[] }>(path, request).catch(
        ignoringStatus(404, whenEmpty),
      );
      const keys = page?.keys ?? [];
      // Vault has no pages, and sends the whole list again.
      if (keys.every((name) => names.has(name))) return [...names];
      for (const name of keys) names.add(name);
      after = keys.at(-1);
    }
  }

  /** Fails as `send` does, and tries nothing twice. */
  sendOnce<Data>(request: ServerRequest): Promise<ServerReply<Data>> {
    return this.standby.send(request);
  }

  async #sendTo<Data>(address: string, request: ServerRequest): Promise<ServerReply<Data>> {
    const { method, body } = request;
    const headers = await this.#headersFor(request);
    const reply = await this.#transport.send(urlOf(address, request), {
      // Proxies and Node's own parser know no LIST, so the URL says it.
      method: method === "LIST" ? "GET" : method,
      headers,
      body: body && Buffer.from(toJson(body)),
    });
    const content = bodyOf(reply, request.parse);
    if (reply.status === 200 || reply.status === 204) return content as ServerReply<Data>;
    const reason = Array.isArray(content.errors) ? content.errors.join("\n") : "";
    const retryAfterMs = (Number(headerIn(reply.headers, "retry-after")) || 0) * 1000;
    throw new Rejection(reply.status, reason, content.data, retryAfterMs);
  }

  async #headersFor(request: ServerRequest): Promise<Header[]> {
    const { method, body, wrapTtl, rootNamespace } = request;
    const token = request.token === undefined ? (await this.credential())?.token : request.token;
    const { namespace } = this.connection;
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const headers: Header[] = [["X-Vault-Request", "true"]];
    if (namespace && !rootNamespace) headers.push(["X-Vault-Namespace", namespace]);
    if (token) headers.push(["X-Vault-Token", token.reveal()]);
    if (wrapTtl) headers.push(["X-Vault-Wrap-TTL", `${wrapTtl}s`]);
    if (body) headers.push(["Content-Type", type]);
    return headers;
  }

  /** Turns what goes wrong in `work` into a WardenError. `action` completes "the token may not ...". */
  async withErrorContext<T>(action: string, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      const tokenSource = (await this.#credential)?.source;
      throw explainFailure(error, {
        connection: this.connection,
        user: this.user,
        tokenSource,
        action,
      });
    }
  }
}

function urlOf(address: string, { method, path, query }: ServerRequest): URL {
  const pairs = method === "LIST" ? ["list=true"] : [];
  for (const [name, value] of Object.entries(query ?? {}))
    if (value !== undefined) pairs.push(`${name}=${encodeURIComponent(value)}`);
  const url = new URL(`${address}/v1/${encodePath(path)}`);
  url.search = pairs.join("&");
  return url;
}

function encodePath(path: string): string {
  const segments = path.split("/");
  // The catalog refuses these, but a listing or an argument could still bring one.
  if (segments.some((segment) => /^\.{0,2}$/.test(segment)))
    throw new Rejection(404, "invalid path");
  return segments.map(encodeURIComponent).join("/");
}

function bodyOf(
  { status, text }: WholeReply,
  parse: (text: string) => unknown = JSON.parse,
): { errors?: unknown; data?: unknown } {
  if (status === 204) return {};
  try {
    const body = parse(text);
    if (typeof body === "object" && body !== null) return body;
  } catch {
    // The parser's message would quote the reply.
  }
  // The store's own refusals are JSON, though a 404 may be empty.
  if ([401, 403, 407].includes(status)) throw new NoReply("PROXY");
  if (status === 200 || (status === 404 && text)) throw new NoReply("NOT_JSON");
  return { errors: text ? [text] : [] };
}

function toJson(value: unknown): string {
  if (value instanceof Secret)
    return value.isJson ? value.reveal() : JSON.stringify(value.reveal());
  if (typeof value !== "object" || value === null || Array.isArray(value))
    return JSON.stringify(value);
  const entries: [unknown, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  const members = entries.filter(([, member]) => member !== undefined);
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}:${toJson(member)}`).join(",")}}`;
}
