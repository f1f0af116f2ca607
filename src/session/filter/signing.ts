// Masking breaks the signature of a request to Bedrock, so this step makes it again.
import { createHash } from "node:crypto";
import { type AwsLogin, printedLogin, writtenLogin } from "../../credentials/aws-login.js";
import { WardenError } from "../../model/errors.js";
import { authorizationFor, PAYLOAD_HASH, signatureIn } from "../../network/aws-signature.js";
import type { Step } from "../../network/forward.js";
import { type Header, headerIn, without } from "../../network/headers.js";
import type { Env } from "../../os/folders.js";

/** Anything in the session can reach this step, so it lends the login to nothing but models. */
const MODEL_SERVICE = /^(bedrock|bedrock-mantle|aws-external-anthropic)$/;
const MODEL_PATH =
  /\/model\/[^?]+\/(invoke|converse|count-tokens)[\w-]*($|\?)|\/v1\/(messages|responses|chat|models)\b/;

const TOKEN = "x-amz-security-token";
const MADE_AGAIN = /^(authorization|content-length|x-amz-(security-token|content-sha256))$/i;
const RENEW_BEFORE_MS = 60_000;

export interface SigningTerms {
  /** The harness's. */
  env: Env;
  /** Prints credentials that are written nowhere. Absent if the parent may run no command for that. */
  awsCommand?: string;
}

const refusal = (cause: string, hint: string): WardenError =>
  new WardenError("refused", cause, hint);

export function signingStep(terms: SigningTerms): Step {
  let held: { usedId: string; login: AwsLogin } | undefined;
  return async (request, next) => {
    const signed = signatureIn(request.headers);
    if (!signed || !MODEL_SERVICE.test(signed.service) || !MODEL_PATH.test(request.path))
      throw refusal(
        "the request is signed, and masking would break its signature",
        "warden signs again only for Bedrock's models; nothing was sent",
      );
    const usedId = signed.accessKeyId;
    if (held?.usedId !== usedId || held.login.expiresAt < Date.now() + RENEW_BEFORE_MS) {
      const isTemporary = headerIn(request.headers, TOKEN) !== undefined;
      held = { usedId, login: await loginBehind(usedId, isTemporary, terms) };
    }
    const { accessKeyId, secretKey, token } = held.login;
    const body = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
    const headers: Header[] = [
      ...without(request.headers, MADE_AGAIN),
      [PAYLOAD_HASH, createHash("sha256").update(body).digest("hex")],
    ];
    if (token) headers.push([TOKEN, token.reveal()]);
    const headerNames = [...new Set([...signed.headerNames, PAYLOAD_HASH, TOKEN])];
    const scope = { ...signed, headerNames };
    const authorization = authorizationFor(
      { ...request, headers },
      scope,
      accessKeyId,
      secretKey.reveal(),
    );
    const reply = await next({
      ...request,
      headers: [...headers, ["Authorization", authorization]],
    });
    // The person may log in again, and the harness will then repeat its request.
    if (reply.status === 401 || reply.status === 403) held = undefined;
    return reply;
  };
}

/** Each request for temporary credentials gets a new id. A lasting key has to be the same one. */
async function loginBehind(
  usedId: string,
  isTemporary: boolean,
  { env, awsCommand }: SigningTerms,
): Promise<AwsLogin> {
  const written = writtenLogin(usedId, env);
  if (written) return written;
  if (awsCommand === undefined)
    throw refusal(
      "an isolated session runs no command for AWS credentials, since the agent could change it",
      'start it after `eval "$(aws configure export-credentials --format env)"`, or use a Bedrock API key',
    );
  const printed = await printedLogin(awsCommand, env);
  if (printed.accessKeyId === usedId || (isTemporary && printed.token)) return printed;
  throw refusal(
    "the request is signed with an AWS key that warden cannot find, so it cannot be signed again",
    "put that key in a profile, and name it in AWS_PROFILE",
  );
}
