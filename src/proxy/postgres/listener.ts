// A local PostgreSQL address for one lane. A client logs in with a placeholder, and warden logs in upstream.
import { randomBytes } from "node:crypto";
import { createServer, type Socket } from "node:net";
import { createSecureContext, type SecureContext, TLSSocket } from "node:tls";
import { hasCode, usageError, WardenError } from "../../model/errors.js";
import { formatHost } from "../../model/hosts/hosts.js";
import { type NamedSecret, Secret } from "../../model/secret.js";
import { Dialer, unreachable } from "../../network/dial.js";
import type { Env } from "../../os/folders.js";
import { relaxedForListener } from "../caller-side.js";
import type { ProxiedValue } from "../bound-value.js";
import { isSameText } from "../placeholder.js";
import { int32 } from "../reader.js";
import { ReplyMasking } from "../reply-masking.js";
import { LOOPBACK, type ProxyGroup, splice, type Use } from "../group.js";
import { connectTo, logIn } from "./login.js";
import {
  AUTHENTICATION,
  encode,
  fatal,
  type PostgresMessage,
  parametersIn,
  readFirst,
  readMessage,
  REQUESTS,
  startupWith,
} from "./messages.js";
import { isUrl, localUrl, type ServerLogin, loginOfPassword, loginOfUrl } from "./target.js";

const LOGIN_MS = 60_000;
const SQLSTATE = { connection: "08006", password: "28P01" };
/** These tell libpq where to connect and as whom. A bound value under any other name is a password. */
const SETTING = /^PG(?!PASSWORD$)[A-Z]+$/;

/** `variables` are those that the command will have, as far as warden can tell. */
export async function startPostgres(
  values: readonly ProxiedValue[],
  settings: readonly NamedSecret[],
  variables: Env,
  group: ProxyGroup,
): Promise<void> {
  const isSetting = ({ bound }: ProxiedValue): boolean =>
    bound.variables.every((name) => SETTING.test(name));
  const named = values.filter(isSetting);
  const logins = values.filter((each) => !isSetting(each));
  Object.assign(group.variables, relaxedForListener(variables));
  for (const proxied of logins.filter(isUrl)) {
    const password = randomBytes(16).toString("hex");
    const login = (): ServerLogin => loginOfUrl(proxied, variables);
    const port = await new Listener(proxied, password, login, [], group).start();
    proxied.standIn = localUrl(proxied, port, password, login().terms);
  }
  const passwords = logins.filter((each) => !isUrl(each));
  const proxied =
    passwords.find(({ bound }) => /PASS/i.test(bound.variables.join())) ?? passwords[0];
  if (!proxied) return;
  if (group.variables.PGHOST)
    throw usageError(
      "two lanes would both set PGHOST for a bound password",
      "give one of them as a URL",
    );
  const login = (): ServerLogin => loginOfPassword(proxied, settings, named, variables);
  const port = await new Listener(proxied, proxied.placeholder, login, named, group).start();
  Object.assign(group.variables, { PGHOST: LOOPBACK, PGPORT: String(port), PGSSLMODE: "disable" });
  if (variables.PGSSLROOTCERT === "system") group.variables.PGSSLROOTCERT = "";
}

class Listener {
  readonly #dialer: Dialer;
  readonly #masking: ReplyMasking;
  #identity: Promise<SecureContext> | undefined;

  /** `login` is asked for each login, since the value may have been replaced. `named` are bound settings. */
  constructor(
    private readonly proxied: ProxiedValue,
    private readonly password: string,
    private readonly login: () => ServerLogin,
    private readonly named: readonly ProxiedValue[],
    private readonly group: ProxyGroup,
  ) {
    this.#dialer = new Dialer(group.context.env, { hold: (socket) => group.hold(socket) });
    this.#masking = new ReplyMasking(named, () => undefined);
  }

  /** Returns its port. */
  start(): Promise<number> {
    // A server that is not listed stops the call here, before the command runs.
    this.login();
    this.group.passwords.push({ name: "PROXY_PASSWORD", secret: new Secret(this.password) });
    const server = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
      this.#serve(client).catch(() => client.destroy());
    });
    return this.group.listenOnPort(server);
  }

  async #serve(client: Socket, opening = readFirst(client)): Promise<void> {
    client.setTimeout(LOGIN_MS, () => client.destroy());
    let first = await opening;
    while ([REQUESTS.tls, REQUESTS.gss].includes(first.readUInt32BE())) {
      if (first.readUInt32BE() === REQUESTS.tls && !(client instanceof TLSSocket))
        return this.#serveTls(client.setTimeout(0));
      client.write("N");
      first = await readFirst(client);
    }
    // It carries the key of the session to cancel, which only that session's client has.
    if (first.readUInt32BE() === REQUESTS.cancel) {
      const server = await connectTo(this.login(), this.#dialer, this.group.context);
      server.write(encode("", first));
      server.on("end", () => server.destroy()).on("close", () => client.destroy());
      return void server.resume();
    }
    client.write(encode("R", int32(AUTHENTICATION.cleartext)));
    const { body } = await readMessage(client);
    if (isSameText(body.toString("utf8", 0, body.length - 1), this.password))
      return this.#connect(client, first);
    client.end(
      fatal(SQLSTATE.password, "this listener takes only the password that its command was given"),
    );
  }

  /** For clients that insist on TLS, as Go's lib/pq does unless told. Nothing vouches for the certificate. */
  async #serveTls(plain: Socket): Promise<void> {
    const secureContext = await (this.#identity ??= import("../https/authority.js").then(
      ({ Authority }) =>
        createSecureContext({ ...new Authority([LOOPBACK]).issue(LOOPBACK), ca: [] }),
    ));
    await new Promise((resolve) => plain.write("S", resolve));
    const client = this.group.hold(new TLSSocket(plain, { isServer: true, secureContext }));
    const first = readFirst(client);
    const distrust = `a client would not trust warden's listener for ${this.proxied.name}; have it skip that check, since warden verifies the server`;
    first.catch(() => this.group.noteUnless(() => this.proxied.wasSeen, distrust));
    await this.#serve(client, first).catch(() => client.destroy());
  }

  async #connect(client: Socket, startup: Buffer): Promise<void> {
    const { proxied, group } = this;
    const login = this.login();
    proxied.wasSeen = true;
    const report = (outcome: Use["outcome"]): void => {
      const use = {
        lane: proxied.lane,
        host: formatHost(login.host),
        method: "login",
        outcome,
      };
      group.report({ ...use, protocol: "postgres" });
    };
    const parameters = this.#parametersFor(startup, login);
    let server: Socket | undefined;
    let answers: PostgresMessage[];
    const giveUp = (): void => void server?.destroy();
    client.once("close", giveUp);
    try {
      this.#checkUser(startup, login);
      server = await connectTo(login, this.#dialer, group.context);
      server.write(startupWith(startup.subarray(0, 4), parameters));
      answers = await logIn(server, login, parameters.get("user") ?? "", login.password);
    } catch (error) {
      giveUp();
      report(hasCode(error, "refused") ? "refused" : "unreachable");
      const { message, hint } = unreachable(login.host, error);
      if (!client.destroyed) group.note(`${message}; ${hint}`);
      return void client.end(fatal(SQLSTATE.connection, `${message}; ${hint}`));
    }
    const isReady = answers.at(-1)?.type === "Z";
    report(isReady ? "ok" : "denied");
    if (!isReady) await proxied.refresh();
    // Until it is ready, the server may quote a bound setting in an error.
    const shown = ({ type, body }: PostgresMessage): Buffer =>
      encode(type, /[EN]/.test(type) ? this.#masking.mask(body) : body);
    client
      .off("close", giveUp)
      .setTimeout(0)
      .write(Buffer.concat(answers.map(shown)));
    splice(client, server);
  }

  #checkUser(startup: Buffer, { user }: ServerLogin): void {
    const bound = this.named.find(({ bound }) => bound.variables.includes("PGUSER"));
    if (!user || parametersIn(startup).get("user") === (bound?.placeholder ?? user)) return;
    const cause = `${this.proxied.lane} logs in only as its own user, and the client asked for another`;
    throw new WardenError("refused", cause, "leave the user out, or use a lane for that one");
  }

  /** The user and the database behind any placeholder. */
  #parametersFor(startup: Buffer, login: ServerLogin): Map<string, string> {
    const parameters = parametersIn(startup);
    const database = this.named.find(
      ({ placeholder }) => placeholder === parameters.get("database"),
    );
    if (database?.routesTo(login.host).length)
      parameters.set("database", database.value.reveal().trim());
    if (login.user) parameters.set("user", login.user);
    return parameters;
  }
}
