import { Secret } from "../../model/secret.js";
import type { StoreUser } from "../../model/store.js";
import type { Env } from "../../os/folders.js";
import { explainFailure, Rejection } from "./failures.js";
import { withRetries } from "./retry.js";
import { type Connection, connectionFrom } from "./settings.js";
import { type Credential, findToken } from "./token.js";
import { type Incoming, NoReply, Transport } from "./transport.js";

export interface ServerRequest {
  method: "GET" | "LIST" | "POST" | "PATCH" | "DELETE";
  /** Under /v1/, not yet encoded. */
  path: string;
  version?: number;
  /** May hold Secrets, and Maps of them. */
  body?: object;
  /** In place of the caller's own. Null sends none. */
  token?: Secret | null;
  wrapTtl?: number;
  /** For the few paths that exist only outside namespaces. */
  rootNamespace?: boolean;
  /** Safe to send twice. Listing and reading are, unless this says otherwise. */
  repeatable?: boolean;
  /** In place of JSON.parse. */
  parse?: (text: string) => unknown;
}

export interface ServerReply<Data = unknown> {
  data: Data;
  auth?: { client_token: string; lease_duration: number };
  wrap_info?: { token: string };
  lease_id?: string;
  lease_duration?: number;
  renewable?: boolean;
}

/** Requests to the server, as the caller. No error that it throws holds a token or a value. */
export class Client {
  readonly connection: Connection;
  readonly #transport: Transport;
  #credential: Promise<Credential | undefined> | undefined;

  constructor(
    readonly env: Env,
    readonly user: StoreUser,
  ) {
    this.connection = connectionFrom(env);
    this.#transport = new Transport(this.connection, env);
  }

  credential(): Promise<Credential | undefined> {
    return (this.#credential ??= findToken(this.env, this.connection));
  }

  /** Looks for the token again, and keeps the one that it has unless there is a new login. */
  findCredentialAgain(): Promise<Credential | undefined> {
    return (this.#credential = findToken(this.env, this.connection));
  }

  /** Fails with a Rejection or NoReply, so call it inside `withErrorContext`. */
  send<Data>(request: ServerRequest): Promise<ServerReply<Data>> {
    return withRetries(this.connection, isRepeatable(request), () => this.sendOnce(request));
  }

  /** The data at a path. Fails as `send` does. */
  async get<Data>(path: string, overrides?: Partial<ServerRequest>): Promise<Data> {
    return (await this.send<Data>({ method: "GET", path, ...overrides })).data;
  }

  async sendOnce<Data>(request: ServerRequest): Promise<ServerReply<Data>> {
    const { method, path, version, body, token, wrapTtl, rootNamespace, parse } = request;
    const bearer = token === undefined ? (await this.credential())?.token : token;
    const { namespace, socketPath, url, address } = this.connection;
    const headers = {
      "X-Vault-Request": "true",
      ...(namespace && !rootNamespace && { "X-Vault-Namespace": namespace }),
      ...(bearer && { "X-Vault-Token": bearer.reveal() }),
      ...(wrapTtl && { "X-Vault-Wrap-TTL": `${wrapTtl}s` }),
      ...(body && {
        "Content-Type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
      }),
    };
    // Proxies and Node's own parser know no LIST.
    const query = method === "LIST" ? "?list=true" : version === undefined ? "" : `?version=${version}`;
    const reply = await this.#transport.send({
      method: method === "LIST" ? "GET" : method,
      url: new URL(`${socketPath ? url.origin : address}/v1/${encodePath(path)}${query}`),
      headers,
      body: body && toJson(body),
    });
    const content = bodyOf(reply, parse);
    if (reply.status === 200 || reply.status === 204) return content as ServerReply<Data>;
    const reason = Array.isArray(content.errors) ? content.errors.join("\n") : "";
    const retryAfterMs = (Number(reply.headers["retry-after"]) || 0) * 1000;
    throw new Rejection(reply.status, reason, content.data, retryAfterMs);
  }

  /** Turns what goes wrong in `work` into a WardenError. `action` completes "the token may not ...". */
  async withErrorContext<T>(action: string, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      const tokenSource = (await this.#credential)?.source;
      throw explainFailure(error, { connection: this.connection, user: this.user, tokenSource, action });
    }
  }
}

export function repeatablePost(path: string, body?: object, token?: Secret): ServerRequest {
  return { method: "POST", path, body, token, repeatable: true };
}

export function isRepeatable({ method, repeatable }: ServerRequest): boolean {
  return repeatable ?? (method === "GET" || method === "LIST");
}

function encodePath(path: string): string {
  const segments = path.split("/");
  // The catalog refuses these, but a listing or an argument could still bring one.
  if (segments.some((segment) => /^\.{0,2}$/.test(segment))) throw new Rejection(404, "invalid path");
  return segments.map(encodeURIComponent).join("/");
}

function bodyOf(
  { status, text }: Incoming,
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
  if (value instanceof Secret) return value.isJson ? value.reveal() : JSON.stringify(value.reveal());
  if (typeof value !== "object" || value === null || Array.isArray(value)) return JSON.stringify(value);
  const entries: [unknown, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  const members = entries.filter(([, member]) => member !== undefined);
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}:${toJson(member)}`).join(",")}}`;
}
