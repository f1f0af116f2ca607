// Logs in to the real server. The password itself is never sent.
import { createHash } from "node:crypto";
import type { Socket } from "node:net";
import { resolve } from "node:path";
import { TLSSocket } from "node:tls";
import * as sasl from "pg/lib/crypto/sasl.js";
import { usageError, WardenError } from "../../model/errors.js";
import { formatHost } from "../../model/hosts/hosts.js";
import { systemAuthorities } from "../../network/authorities.js";
import { type Dialer, httpsUrlOf } from "../../network/dial.js";
import { isLoopback } from "../../network/proxy.js";
import type { TlsTerms } from "../../network/tls.js";
import { readIfPresent } from "../../os/files.js";
import { homeFolder } from "../../os/folders.js";
import { int32, readBytes } from "../reader.js";
import type { Whereabouts } from "../group.js";
import { AUTHENTICATION, encode, type PostgresMessage, readMessage, REQUESTS } from "./messages.js";
import type { ServerLogin, ConnectionTerms } from "./target.js";

const MOST_MESSAGES = 1000;

const md5 = (...parts: (string | Buffer)[]): string =>
  parts.reduce((hash, part) => hash.update(part), createHash("md5")).digest("hex");

/** As libpq does, it checks only the chain where the user names its root and asks for less than verify-full. */
function tlsTermsFor(
  { sslmode = "", sslrootcert }: ConnectionTerms,
  { env, folders = ["."] }: Whereabouts,
): TlsTerms {
  const hint =
    "get its root from the provider, and name that file in the URL's `sslrootcert` or in PGSSLROOTCERT";
  if (sslrootcert === "system") return { hint };
  const home = homeFolder(env);
  if (!sslrootcert) {
    // It may be meant for another server.
    const usual = readIfPresent(resolve(home, ".postgresql/root.crt"))?.toString();
    return { hint, onlyRoots: usual && [usual, ...systemAuthorities(env)].join("\n") };
  }
  const files = folders.map((folder) => resolve(folder, sslrootcert.replace(/^~(?=\/)/, home)));
  const onlyRoots = files.map((file) => readIfPresent(file)?.toString()).find(Boolean);
  if (!onlyRoots)
    throw usageError(
      "the file that `sslrootcert` or PGSSLROOTCERT names is missing",
      "give its whole path",
    );
  return { hint, onlyRoots, acceptsAnyName: ["require", "verify-ca"].includes(sslmode) };
}

/** With verified TLS. Only a server on this machine may do without, and only if `sslmode` does not ask for it. */
export async function connectTo(
  { host, terms }: Pick<ServerLogin, "host" | "terms">,
  dialer: Dialer,
  where: Whereabouts,
): Promise<Socket> {
  const mayBePlain =
    isLoopback(httpsUrlOf(host)) && !/^(?:require|verify)/.test(terms.sslmode ?? "");
  if (mayBePlain && terms.sslmode === "disable") return dialer.direct(host);
  const withoutTls = new WardenError(
    "refused",
    `${formatHost(host)} offers no TLS, so it cannot be verified`,
    "turn on `ssl` there",
  );
  const askForTls = async (): Promise<Socket> => {
    const socket = await dialer.direct(host);
    socket.write(encode("", int32(REQUESTS.tls)));
    const answer = await dialer.inTime(socket, readBytes(socket, 1));
    // Bytes that follow the answer would pass for ones that TLS has protected.
    if (answer.toString() === "S" && socket.readableLength === 0) return socket;
    socket.destroy();
    throw withoutTls;
  };
  return dialer.secure(askForTls, host, tlsTermsFor(terms, where)).catch((error: unknown) => {
    if (error !== withoutTls || !mayBePlain) throw error;
    return dialer.direct(host);
  });
}

/** Returns what the client is to see: all but the challenges, until the server is ready or gives an error. */
export async function logIn(
  server: Socket,
  { host, terms }: ServerLogin,
  user: string,
  password: string,
): Promise<PostgresMessage[]> {
  const secure = server instanceof TLSSocket ? server : undefined;
  const refusal = (cause: string): WardenError =>
    new WardenError("refused", `${formatHost(host)} ${cause}`, "have it use scram-sha-256");
  const forClient: PostgresMessage[] = [];
  let session: sasl.Session | undefined;
  let isUnproven = false;
  let isAccepted = false;
  const needsScram = terms.channel_binding === "require" || terms.require_auth === "scram-sha-256";
  for (let left = MOST_MESSAGES; left > 0; left--) {
    const message = await readMessage(server);
    if (message.type !== "R" || isAccepted) {
      forClient.push(message);
      if (message.type === "E" || (message.type === "Z" && isAccepted)) return forClient;
      continue;
    }
    const kind = message.body.readUInt32BE();
    const data = message.body.subarray(4);
    if (needsScram && !session && kind !== AUTHENTICATION.sasl)
      throw refusal("offers a weaker login than `channel_binding` or `require_auth` allows");
    if (kind === AUTHENTICATION.ok && isUnproven)
      throw refusal("did not prove that it knows the password");
    if (kind === AUTHENTICATION.ok) {
      isAccepted = true;
      forClient.push(message);
    } else if (kind === AUTHENTICATION.md5)
      server.write(encode("p", `md5${md5(md5(password, user), data)}\0`));
    else if (kind === AUTHENTICATION.sasl) {
      const mechanisms = data.toString().split("\0");
      session = sasl.startSession(mechanisms, secure);
      if (terms.channel_binding === "require" && !session.mechanism.endsWith("-PLUS"))
        throw refusal("offers no channel binding, which `channel_binding` requires");
      isUnproven = true;
      server.write(
        encode("p", `${session.mechanism}\0`, int32(session.response.length), session.response),
      );
    } else if (kind === AUTHENTICATION.saslContinue && session) {
      await sasl.continueSession(session, password, data.toString(), secure);
      server.write(encode("p", session.response));
    } else if (kind === AUTHENTICATION.saslFinal && session) {
      sasl.finalizeSession(session, data.toString());
      isUnproven = false;
    } else if (kind === AUTHENTICATION.cleartext)
      throw refusal("asks for the password in the clear");
    else throw refusal("asks for a kind of login that warden does not have");
  }
  throw new WardenError(
    "unreachable",
    `${formatHost(host)} does not finish the login`,
    "check that server's log",
  );
}
