import nodeVault from "node-vault";
import type { Context } from "../../context.js";
import { Secret } from "../../model/secret.js";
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

/** What node-vault hands to its transport: the options of `request`, with the address added. */
interface Prepared extends Pick<ServerRequest, "method" | "parse"> {
  uri: string;
  headers: Record<string, string>;
  text: string | undefined;
}

interface NodeVaultError {
  response?: { statusCode: number; body: { errors?: unknown; data?: unknown; retryAfter: number } };
}

/** node-vault on a transport of ours: its own leaks tokens through errors, debug output and redirects. */
export class Client {
  readonly connection: Connection;
  readonly #vault: nodeVault.client;
  #credential: Promise<Credential | undefined> | undefined;

  constructor(private readonly context: Pick<Context, "env" | "caller">) {
    const connection = (this.connection = connectionFrom(context.env));
    const transport = new Transport(connection, context.env);
    const send = async ({ method, uri, headers, text, parse }: Prepared): Promise<object> => {
      const reply = await transport.send({ method, url: new URL(uri), headers, body: text });
      // The empty path stops node-vault from taking any failure under a name like sys/health for success.
      return { statusCode: reply.status, body: bodyOf(reply, parse), request: { path: "" } };
    };
    const endpoint = connection.socketPath ? connection.url.origin : connection.address;
    const options = { endpoint, commands: {}, "request-promise": { defaults: () => send } };
    // Given as options, empty ones would fall back to VAULT_* variables that BAO_* ones hide.
    const own = { token: "", pathPrefix: "", namespace: "" };
    this.#vault = Object.assign(nodeVault(options), own);
  }

  credential(): Promise<Credential | undefined> {
    return (this.#credential ??= findToken(this.context.env, this.connection));
  }

  /** Fails with a Rejection or NoReply, so call it inside `withErrorContext`. */
  send<Data>(request: ServerRequest): Promise<ServerReply<Data>> {
    return withRetries(this.connection, isRepeatable(request), () => this.sendOnce(request));
  }

  async sendOnce<Data>({
    method,
    path,
    version,
    body,
    token,
    wrapTtl,
    rootNamespace,
    parse,
  }: ServerRequest): Promise<ServerReply<Data>> {
    const bearer = token === undefined ? (await this.credential())?.token : token;
    const { namespace } = this.connection;
    const headers = {
      "X-Vault-ServerRequest": "true",
      ...(namespace && !rootNamespace && { "X-Vault-Namespace": namespace }),
      ...(bearer && { "X-Vault-Token": bearer.reveal() }),
      ...(wrapTtl && { "X-Vault-Wrap-TTL": `${wrapTtl}s` }),
      ...(body && {
        "Content-Type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
      }),
    };
    // Proxies and Node's own parser know no LIST.
    const query = method === "LIST" ? "?list=true" : version === undefined ? "" : `?version=${version}`;
    const options = {
      method: method === "LIST" ? "GET" : method,
      path: `/${encodePath(path)}${query}`,
      headers,
      text: body && toJson(body),
      parse,
    };
    try {
      return (await this.#vault.request(options)) as ServerReply<Data>;
    } catch (error) {
      const { response } = error as NodeVaultError;
      if (!response) throw error;
      const { errors, data, retryAfter } = response.body;
      throw new Rejection(
        response.statusCode,
        Array.isArray(errors) ? errors.join("\n") : "",
        data,
        retryAfter * 1000,
      );
    }
  }

  /** Turns what goes wrong in `work` into a WardenError. `action` completes "the token may not ...". */
  async withErrorContext<T>(action: string, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      const tokenSource = (await this.#credential)?.source;
      throw explainFailure(error, {
        connection: this.connection,
        caller: this.context.caller,
        tokenSource,
        action,
      });
    }
  }
}

export function isRepeatable({ method, repeatable }: ServerRequest): boolean {
  return repeatable ?? (method === "GET" || method === "LIST");
}

function encodePath(path: string): string {
  const segments = path.split("/");
  // The catalog refuses these, but a listing or an argument could still bring one.
  if (segments.some((segment) => /^\.{0,2}$/.test(segment)))
    throw new Rejection(404, "invalid path", undefined, 0);
  return segments.map(encodeURIComponent).join("/");
}

function bodyOf({ status, text, headers }: Incoming, parse: (text: string) => unknown = JSON.parse): object {
  const retryAfter = Number(headers["retry-after"]) || 0;
  if (status === 204) return {};
  try {
    const body = parse(text);
    if (typeof body === "object" && body !== null) return { ...body, retryAfter };
  } catch {
    // The parser's message would quote the reply.
  }
  // The store's own refusals are JSON, though a 404 may be empty.
  if ([401, 403, 407].includes(status)) throw new NoReply("PROXY", false);
  if (status === 200 || (status === 404 && text)) throw new NoReply("NOT_JSON", false);
  return { errors: text ? [text] : [], retryAfter };
}

function toJson(value: unknown): string {
  if (value instanceof Secret) return value.isJson ? value.reveal() : JSON.stringify(value.reveal());
  if (typeof value !== "object" || value === null || Array.isArray(value)) return JSON.stringify(value);
  const entries: [unknown, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  const members = entries.filter(([, member]) => member !== undefined);
  return `{${members.map(([key, member]) => `${JSON.stringify(key)}:${toJson(member)}`).join(",")}}`;
}
