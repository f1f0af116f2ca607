// An unattended agent logs in as itself, by AppRole or JWT.
import { usageError } from "../../../model/errors.js";
import { Secret } from "../../../model/secret.js";
import { BadToken, type StoreUser } from "../../../model/store.js";
import { trimSlashes } from "../../../text/text.js";
import type { Env } from "../../../os/folders.js";
import { explainFailure, rejected, Rejection } from "./failures.js";
import type { ServerReply, ServerRequest } from "./request.js";
import { type Connection, readNamed, setting } from "./settings.js";

interface Login {
  path: string;
  body: object;
  /** Names it in messages. */
  source: string;
  /** The variables to correct if it is refused. */
  variables: string;
}

export const hasLogin = (env: Env): boolean =>
  ["ROLE_ID", "JWT", "JWT_FILE"].some((suffix) => setting(env, suffix));

/** A JWT's file is read anew each time, since its platform replaces it. */
function loginFrom(env: Env): Login {
  const roleId = setting(env, "ROLE_ID");
  const jwt = setting(env, "JWT");
  const jwtFile = setting(env, "JWT_FILE");
  const token = jwt ?? jwtFile;
  if (roleId && token)
    throw usageError(
      `both ${roleId.name} and ${token.name} are set`,
      "unset one: each is a way to log in",
    );
  const mount = setting(env, "AUTH_MOUNT")?.value.trim() ?? (roleId ? "approle" : "jwt");
  const at = trimSlashes(mount).replace(/^auth\//, "");
  const path = `auth/${at}/login`;
  const secretOf = (text: string | undefined): Secret | undefined =>
    text ? new Secret(text.trim()) : undefined;
  if (roleId) {
    const secretId = setting(env, "SECRET_ID");
    const body = { role_id: secretOf(roleId.value), secret_id: secretOf(secretId?.value) };
    const variables = `${roleId.name}, ${secretId?.name ?? "BAO_SECRET_ID"}`;
    return { path, body, source: `the AppRole login at auth/${at}`, variables };
  }
  const role = setting(env, "ROLE");
  const body = {
    jwt: secretOf(jwt?.value ?? (jwtFile && readNamed(jwtFile))),
    role: role?.value.trim(),
  };
  const variables = `${token?.name ?? "BAO_JWT"}, ${role?.name ?? "BAO_ROLE"}`;
  return { path, body, source: `the JWT login at auth/${at}`, variables };
}

interface Sender {
  env: Env;
  connection: Connection;
  user: StoreUser;
  send(request: ServerRequest): Promise<ServerReply>;
}

export async function logIn(
  client: Sender,
): Promise<{ token: Secret; source: string; loginSeconds: number }> {
  const { env, connection, user } = client;
  const { path, body, source, variables } = loginFrom(env);
  try {
    const { auth } = await client.send({ method: "POST", path, body, token: null });
    if (!auth?.client_token) throw new Rejection(400);
    return { token: new Secret(auth.client_token), source, loginSeconds: auth.lease_duration };
  } catch (error) {
    if (!rejected(error, [400, 401, 403, 404]))
      throw explainFailure(error, { connection, user, tokenSource: source, action: "log in" });
    const hint = `whoever runs this job checks ${variables} and BAO_AUTH_MOUNT; the server's audit log has the cause`;
    throw new BadToken("denied", `the store at ${connection.address} refused ${source}`, hint);
  }
}
