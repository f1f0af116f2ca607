import { Secret } from "../../model/secret.js";
import { BadToken, type StoreUser } from "../../model/store.js";
import type { Env } from "../../os/folders.js";
import { explainFailure, ignoringStatus, NO_MESSAGE, rejected, Rejection } from "./failures.js";
import { hasLogin, loginFrom } from "./login.js";
import { OwnWrites } from "./own-writes.js";
import { LONG_LAG, retryWhileStale, withRetries } from "./retry.js";
import { type Connection, connectionFrom } from "./settings.js";
import { type Credential, findToken, logsInFirst } from "./token.js";
import { type Incoming, NoReply, Transport } from "./transport.js";

export interface ServerRequest {
  method: "GET" | "LIST" | "POST" | "PATCH" | "DELETE";
  /** Under /v1/, not yet encoded. */
  path: string;
  query?: Record<string, string | number | undefined>;
  /** May hold Secrets, and Maps of them. */
  body?: object;
  /** In place of the caller's own. Null sends none. */
  token?: Secret | null;
  wrapTtl?: number;
  /** For the few paths that exist only outside namespaces. */
  rootNamespace?: boolean;
  /** Safe to send twice. Listing and reading are, unless this says otherwise. */
  repeatable?: boolean;
  /** A read that a standby must not answer from its own copy. */
  fresh?: boolean;
  /** Some versions of OpenBao fail this on a standby, which is then passed over for the leader. */
  needsLeader?: boolean;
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

interface NodeState {
  ha_enabled?: boolean;
  is_self?: boolean;
  performance_standby?: boolean;
  leader_address?: string;
}

const LEADER_KNOWN_MS = 5000;

/** Requests to the server, as the caller. No error that it throws holds a token or a value. */
export class Client {
  readonly connection: Connection;
  readonly user: StoreUser;
  readonly ownWrites = new OwnWrites();
  readonly #transport: Transport;
  #credential: Promise<Credential | undefined> | undefined;
  #leader: { address: Promise<string | undefined>; until: number } | undefined;

  constructor(
    readonly env: Env,
    user: StoreUser,
  ) {
    this.user = logsInFirst(env, user) ? { ...user, prefersRoles: true } : user;
    this.connection = connectionFrom(env);
    this.#transport = new Transport(this.connection, env);
  }

  credential(): Promise<Credential | undefined> {
    return this.#credential ?? this.findCredentialAgain();
  }

  /** Looks for the token again, or logs in again. */
  findCredentialAgain(): Promise<Credential | undefined> {
    const { env, connection, user } = this;
    const find = async (): Promise<Credential | undefined> =>
      (logsInFirst(env, user) ? undefined : await findToken(env, connection, user)) ??
      (hasLogin(env) ? this.#logIn() : undefined);
    return (this.#credential = find());
  }

  async #logIn(): Promise<Credential> {
    const { path, body, source, variables } = loginFrom(this.env);
    try {
      const { auth } = await this.send({ method: "POST", path, body, token: null });
      if (!auth?.client_token) throw new Rejection(400);
      return { token: new Secret(auth.client_token), source, loginSeconds: auth.lease_duration };
    } catch (error) {
      const { connection, user } = this;
      if (!rejected(error, [400, 401, 403, 404]))
        throw explainFailure(error, { connection, user, tokenSource: source, action: "log in" });
      const hint = `whoever runs this job checks ${variables} and BAO_AUTH_MOUNT; the server's audit log has the cause`;
      throw new BadToken("denied", `the store at ${connection.address} refused ${source}`, hint);
    }
  }

  /** Fails with a Rejection or NoReply, so call it inside `withErrorContext`. */
  send<Data>(request: ServerRequest): Promise<ServerReply<Data>> {
    return withRetries(this.connection, isRepeatable(request), async () =>
      request.fresh && (await this.isStandby()) ? this.#readOnLeader(request) : this.sendOnce(request),
    );
  }

  /** The data at a path. Fails as `send` does. */
  async get<Data>(path: string, overrides?: Partial<ServerRequest>): Promise<Data> {
    return (await this.send<Data>({ method: "GET", path, ...overrides })).data;
  }

  /** Every name in a folder. A policy's `pagination_limit` cuts each reply, and does not say so. */
  async list(path: string, fresh?: boolean): Promise<string[]> {
    // A wrapped listing that is empty has a message.
    const whenEmpty = fresh ? /^$|unsupported path/ : NO_MESSAGE;
    const names = new Set<string>();
    for (let after: string | undefined; ;) {
      const request = { method: "LIST", query: { limit: 0, after }, fresh } as const;
      const { keys = [] } =
        (await this.get<{ keys?: string[] }>(path, request).catch(ignoringStatus(404, whenEmpty))) ?? {};
      // Vault has no pages, and sends the whole list again.
      if (keys.every((name) => names.has(name))) return [...names];
      for (const name of keys) names.add(name);
      after = keys.at(-1);
    }
  }

  /** A null `token` asks without the caller's. */
  async isStandby(token?: null): Promise<boolean> {
    return (await this.#leaderElsewhere(token)) !== undefined;
  }

  /** The leader's address, if the node that answers is a standby. */
  #leaderElsewhere(token?: null): Promise<string | undefined> {
    if (this.#leader && this.#leader.until > Date.now()) return this.#leader.address;
    const address = this.sendOnce({
      method: "GET",
      path: "sys/leader",
      token,
      rootNamespace: true,
    }).then(
      (reply) => {
        const node = reply as NodeState;
        // Vault's ordinary standbys answer nothing themselves.
        const answers = node.ha_enabled && !node.is_self && node.performance_standby !== false;
        return answers ? (node.leader_address ?? "") : undefined;
      },
      // The request that this is asked for reports what is wrong.
      () => undefined,
    );
    this.#leader = { address, until: Date.now() + LEADER_KNOWN_MS };
    return address;
  }

  /** A standby passes on each request for a wrapped reply, so this works where the leader's own address is out of reach. */
  async #readOnLeader<Data>(request: ServerRequest): Promise<ServerReply<Data>> {
    const wrapped = await this.sendOnce<Data>({ ...request, wrapTtl: 60, needsLeader: true }).catch(
      ignoringStatus(500),
    );
    if (!wrapped?.wrap_info) return wrapped ?? this.sendOnce(request);
    const token = new Secret(wrapped.wrap_info.token);
    const unwrap = (): Promise<ServerReply<Data>> =>
      this.sendOnce({
        method: "POST",
        path: "sys/wrapping/unwrap",
        token,
        parse: request.parse,
        needsLeader: true,
      });
    return retryWhileStale((error) => rejected(error, 400), unwrap, LONG_LAG);
  }

  async sendOnce<Data>(request: ServerRequest): Promise<ServerReply<Data>> {
    const { socketPath, url, address, followRedirect } = this.connection;
    try {
      return await this.#sendTo(socketPath ? url.origin : address, request);
    } catch (error) {
      const leader =
        request.needsLeader && followRedirect && rejected(error, 500) && (await this.#leaderElsewhere(null));
      // As with a redirect, the token never goes from TLS to plain text.
      if (!leader || !URL.canParse(leader) || !["https:", url.protocol].includes(new URL(leader).protocol))
        throw error;
      return this.#sendTo<Data>(new URL(leader).origin, request).catch((second: unknown) => {
        throw second instanceof NoReply ? error : second;
      });
    }
  }

  async #sendTo<Data>(address: string, request: ServerRequest): Promise<ServerReply<Data>> {
    const { method, path, body, token, wrapTtl, rootNamespace, parse } = request;
    const bearer = token === undefined ? (await this.credential())?.token : token;
    const { namespace } = this.connection;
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
    const query = Object.entries({ list: method === "LIST" ? "true" : undefined, ...request.query })
      .flatMap(([name, value]) => (value === undefined ? [] : `${name}=${encodeURIComponent(value)}`))
      .join("&");
    const reply = await this.#transport.send({
      method: method === "LIST" ? "GET" : method,
      url: new URL(`${address}/v1/${encodePath(path)}${query && `?${query}`}`),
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
