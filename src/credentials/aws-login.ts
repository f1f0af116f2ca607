// The AWS credentials that a harness signs with, which the session needs to sign a masked request.
import { join } from "node:path";
import { WardenError } from "../model/errors.js";
import { Secret } from "../model/secret.js";
import { readIfPresent } from "../os/files.js";
import { type Env, homeFolder } from "../os/folders.js";
import { parseJson } from "../text/text.js";

export interface AwsLogin {
  accessKeyId: string;
  secretKey: Secret;
  token?: Secret;
  expiresAt: number;
}

/** They choose a login, and name no file or command. */
export const AWS_LOGIN_VARIABLES = [
  "AWS_PROFILE",
  "AWS_ACCESS_KEY_ID",
  "AWS_SECRET_ACCESS_KEY",
  "AWS_SESSION_TOKEN",
];

/** It knows each kind of profile: SSO, roles, processes, and a machine's own. */
export const ASK_AWS_CLI = "aws configure export-credentials --format process";

const COMMAND_MS = 60_000;

function loginOf(id?: string, key?: string, token?: string, expiry?: string): AwsLogin | undefined {
  if (!id || !key) return undefined;
  return {
    accessKeyId: id,
    secretKey: new Secret(key),
    token: token ? new Secret(token) : undefined,
    expiresAt: Date.parse(expiry ?? "") || Infinity,
  };
}

/** The login with this very id, if the environment or one of AWS's two files spells it out. */
export function writtenLogin(accessKeyId: string, env: Env): AwsLogin | undefined {
  const folder = join(homeFolder(env), ".aws");
  const sections = [
    env.AWS_SHARED_CREDENTIALS_FILE || join(folder, "credentials"),
    env.AWS_CONFIG_FILE || join(folder, "config"),
  ].flatMap(
    (file) =>
      readIfPresent(file)
        ?.toString()
        .split(/^\s*\[/m) ?? [],
  );
  const profiles = sections.map((section): Env => {
    const pairs = [...section.matchAll(/^[ \t]*(\w+)[ \t]*=[ \t]*(\S+)/gm)];
    return Object.fromEntries(pairs.map(([, name = "", value]) => [name.toUpperCase(), value]));
  });
  const found = [env, ...profiles].find((each) => each.AWS_ACCESS_KEY_ID === accessKeyId);
  return loginOf(accessKeyId, found?.AWS_SECRET_ACCESS_KEY, found?.AWS_SESSION_TOKEN);
}

/** `command` is a shell's, and prints credentials as the AWS CLI does. */
export async function printedLogin(command: string, env: Env): Promise<AwsLogin> {
  const { startHelper } = await import("../os/helper-programs.js");
  const options = { env, stdin: "ignore", stderr: "ignore", timeout: COMMAND_MS } as const;
  const { stdout } = await startHelper("/bin/sh", ["-c", command], options);
  const printed = parseJson(stdout) as (Env & { Credentials?: Env }) | undefined;
  const fields = printed?.Credentials ?? printed ?? {};
  const { AccessKeyId, SecretAccessKey, SessionToken, Expiration } = fields;
  const login = loginOf(AccessKeyId, SecretAccessKey, SessionToken, Expiration);
  if (login) return login;
  const source = command === ASK_AWS_CLI ? `\`${command}\`` : "the harness's command for them";
  throw new WardenError(
    "refused",
    `a masked request has to be signed again, and ${source} gave no AWS credentials`,
    "install version 2 of the AWS CLI and log in, as by `aws sso login`, or use a Bedrock API key",
  );
}
