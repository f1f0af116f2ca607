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
import { Masking } from "../reply-masker.js";
import { LOOPBACK, type ProxyGroup, splice, type Use } from "../group.js";
import { connectTo, logIn } from "./login.js";
import {
  AUTHENTICATION,
  encode,
  fatal,
  type Message,
  parametersIn,
  readFirst,
  readMessage,
  REQUESTS,
  startupWith,
} from "./messages.js";
import { isUrl, localUrl, type Target, targetOfPassword, targetOfUrl } from "./target.js";

const LOGIN_MS = 60_000;
const SQLSTATE = { connection: "08006", password: "28P01" };
/** These tell libpq where to connect and as whom. A bound value under any other name is a password. */
const SETTING = /^PG(?!PASSWORD$)[A-Z]+$/;

/** `variables` are those that the command will have, as far as warden can tell. */
export async function startPostgres(
  credentials: readonly ProxiedValue[],
  settings: readonly NamedSecret[],
  variables: Env,
  scope: ProxyGroup,
): Promise<void> {
  const isSetting = ({ bound }: ProxiedValue): boolean =>
    bound.variables.every((name) => SETTING.test(name));
  const named = credentials.filter(isSetting);
  const logins = credentials.filter((each) => !isSetting(each));
  Object.assign(scope.variables, relaxedForListener(variables));
  for (const credential of logins.filter(isUrl)) {
    const password = randomBytes(16).toString("hex");
    const target = (): Target => targetOfUrl(credential, variables);
    const port = await new Listener(credential, password, target, [], scope).start();
    credential.standIn = localUrl(credential, port, password, target().terms);
  }
  const passwords = logins.filter((each) => !isUrl(each));
  const credential =
    passwords.find(({ bound }) => /PASS/i.test(bound.variables.join())) ?? passwords[0];
  if (!credential) return;
  if (scope.variables.PGHOST)
    throw usageError(
      "two lanes would both set PGHOST for a bound password",
      "give one of them as a URL",
    );
  const target = (): Target => targetOfPassword(credential, settings, named, variables);
  const port = await new Listener(credential, credential.placeholder, target, named, scope).start();
  Object.assign(scope.variables, { PGHOST: LOOPBACK, PGPORT: String(port), PGSSLMODE: "disable" });
  if (variables.PGSSLROOTCERT === "system") scope.variables.PGSSLROOTCERT = "";
}

class Listener {
  readonly #dialer: Dialer;
  readonly #masking: Masking;
  #identity: Promise<SecureContext> | undefined;

  /** `target` is asked for each login, since the value may have been replaced. `named` are bound settings. */
  constructor(
    private readonly credential: ProxiedValue,
    private readonly password: string,
    private readonly target: () => Target,
    private readonly named: readonly ProxiedValue[],
    private readonly scope: ProxyGroup,
  ) {
    this.#dialer = new Dialer(scope.surroundings.env, (socket) => scope.hold(socket));
    this.#masking = new Masking(named, () => undefined);
  }

  /** Returns its port. */
  start(): Promise<number> {
    // A server that is not listed stops the call here, before the command runs.
    this.target();
    this.scope.passwords.push({ name: "PROXY_PASSWORD", secret: new Secret(this.password) });
    const server = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
      this.#serve(client).catch(() => client.destroy());
    });
    return this.scope.listenOnPort(server);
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
      const server = await connectTo(this.target(), this.#dialer, this.scope.surroundings);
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
    const client = this.scope.hold(new TLSSocket(plain, { isServer: true, secureContext }));
    const first = readFirst(client);
    const distrust = `a client would not trust warden's listener for ${this.credential.name}; have it skip that check, since warden verifies the server`;
    first.catch(() => this.scope.noteUnless(() => this.credential.wasSeen, distrust));
    await this.#serve(client, first).catch(() => client.destroy());
  }

  async #connect(client: Socket, startup: Buffer): Promise<void> {
    const { credential, scope } = this;
    const target = this.target();
    credential.wasSeen = true;
    const report = (outcome: Use["outcome"]): void => {
      const use = {
        lane: credential.lane,
        host: formatHost(target.host),
        method: "login",
        outcome,
      };
      scope.report({ ...use, protocol: "postgres" });
    };
    const parameters = this.#parametersFor(startup, target);
    let server: Socket | undefined;
    let answers: Message[];
    const giveUp = (): void => void server?.destroy();
    client.once("close", giveUp);
    try {
      this.#checkUser(startup, target);
      server = await connectTo(target, this.#dialer, scope.surroundings);
      server.write(startupWith(startup.subarray(0, 4), parameters));
      answers = await logIn(server, target, parameters.get("user") ?? "", target.password);
    } catch (error) {
      giveUp();
      report(hasCode(error, "refused") ? "refused" : "unreachable");
      const { message, hint } = unreachable(target.host, error);
      if (!client.destroyed) scope.note(`${message}; ${hint}`);
      return void client.end(fatal(SQLSTATE.connection, `${message}; ${hint}`));
    }
    const isReady = answers.at(-1)?.type === "Z";
    report(isReady ? "ok" : "denied");
    if (!isReady) await credential.refresh();
    // Until it is ready, the server may quote a bound setting in an error.
    const shown = ({ type, body }: Message): Buffer =>
      encode(type, /[EN]/.test(type) ? this.#masking.whole(body) : body);
    client
      .off("close", giveUp)
      .setTimeout(0)
      .write(Buffer.concat(answers.map(shown)));
    splice(client, server);
  }

  #checkUser(startup: Buffer, { user }: Target): void {
    const bound = this.named.find(({ bound }) => bound.variables.includes("PGUSER"));
    if (!user || parametersIn(startup).get("user") === (bound?.placeholder ?? user)) return;
    const cause = `${this.credential.lane} logs in only as its own user, and the client asked for another`;
    throw new WardenError("refused", cause, "leave the user out, or use a lane for that one");
  }

  /** The user and the database behind any placeholder. */
  #parametersFor(startup: Buffer, target: Target): Map<string, string> {
    const parameters = parametersIn(startup);
    const database = this.named.find(
      ({ placeholder }) => placeholder === parameters.get("database"),
    );
    if (database?.routesTo(target.host).length)
      parameters.set("database", database.value.reveal().trim());
    if (target.user) parameters.set("user", target.user);
    return parameters;
  }
}
