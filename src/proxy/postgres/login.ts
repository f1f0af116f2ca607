// Logs in to the real server. The password itself is never sent.
import { createHash } from "node:crypto";
import type { Socket } from "node:net";
import { TLSSocket } from "node:tls";
import * as sasl from "pg/lib/crypto/sasl.js";
import { WardenError } from "../../model/errors.js";
import { formatHost } from "../../model/hosts.js";
import { type Dialer, isOnLoopback } from "../../network/dial.js";
import { int32, readBytes } from "../reader.js";
import { AUTHENTICATION, encode, type Message, readMessage, REQUESTS } from "./messages.js";
import type { Target } from "./target.js";

const MOST_MESSAGES = 1000;

const md5 = (...parts: (string | Buffer)[]): string =>
  parts.reduce((hash, part) => hash.update(part), createHash("md5")).digest("hex");

/** With verified TLS. Only a server on this machine may do without, and only if `sslmode` does not ask for it. */
export async function connectTo({ host, sslMode }: Target, dialer: Dialer): Promise<Socket> {
  const mayBePlain = isOnLoopback(host) && !/^(?:require|verify)/.test(sslMode ?? "");
  if (mayBePlain && sslMode === "disable") return dialer.direct(host);
  const withoutTls = new WardenError(
    "refused",
    `${formatHost(host)} offers no TLS, so it cannot be verified`,
    "turn on `ssl` there",
  );
  const askForTls = async (): Promise<Socket> => {
    const socket = await dialer.direct(host);
    socket.write(encode("", int32(REQUESTS.tls)));
    // Bytes that follow the answer would pass for ones that TLS has protected.
    if ((await readBytes(socket, 1)).toString() === "S" && socket.readableLength === 0) return socket;
    socket.destroy();
    throw withoutTls;
  };
  return dialer.secure(askForTls, host).catch((error: unknown) => {
    if (error !== withoutTls || !mayBePlain) throw error;
    return dialer.direct(host);
  });
}

/** Returns what the client is to see: all but the challenges, until the server is ready or gives an error. */
export async function logIn(
  server: Socket,
  { host }: Target,
  user: string,
  password: string,
): Promise<Message[]> {
  const secure = server instanceof TLSSocket ? server : undefined;
  const refusal = (cause: string): WardenError =>
    new WardenError("refused", `${formatHost(host)} ${cause}`, "have it use scram-sha-256");
  const forClient: Message[] = [];
  let session: sasl.Session | undefined;
  let isUnproven = false;
  let isAccepted = false;
  for (let left = MOST_MESSAGES; left > 0; left--) {
    const message = await readMessage(server);
    if (message.type !== "R" || isAccepted) {
      forClient.push(message);
      if (message.type === "E" || (message.type === "Z" && isAccepted)) return forClient;
      continue;
    }
    const [kind, data] = [message.body.readUInt32BE(), message.body.subarray(4)];
    if (kind === AUTHENTICATION.ok && isUnproven) throw refusal("did not prove that it knows the password");
    if (kind === AUTHENTICATION.ok) {
      isAccepted = true;
      forClient.push(message);
    } else if (kind === AUTHENTICATION.md5)
      server.write(encode("p", `md5${md5(md5(password, user), data)}\0`));
    else if (kind === AUTHENTICATION.sasl) {
      const mechanisms = data.toString().split("\0");
      session = sasl.startSession(mechanisms, secure);
      isUnproven = true;
      server.write(encode("p", `${session.mechanism}\0`, int32(session.response.length), session.response));
    } else if (kind === AUTHENTICATION.saslContinue && session) {
      await sasl.continueSession(session, password, data.toString(), secure);
      server.write(encode("p", session.response));
    } else if (kind === AUTHENTICATION.saslFinal && session) {
      sasl.finalizeSession(session, data.toString());
      isUnproven = false;
    } else if (kind === AUTHENTICATION.cleartext) throw refusal("asks for the password in the clear");
    else throw refusal("asks for a kind of login that warden does not have");
  }
  throw new WardenError(
    "unreachable",
    `${formatHost(host)} does not finish the login`,
    "check that server's log",
  );
}
