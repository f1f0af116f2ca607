// curl signs and aws4 checks here. The aws CLI and a real S3 server are in clients/.
import { text } from "node:stream/consumers";
import aws4 from "aws4";
import { expect, test } from "vitest";
import { certificateForFile, proxyFor, startInternet, token } from "./support.js";

const certificate = certificateForFile();
const URL = "https://sts.example.test/";
const SIGNED =
  'curl -sS --aws-sigv4 aws:amz:eu-west-1:sts -u "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY"';

async function setUp(requests?) {
  const { api, env } = await startInternet(certificate);
  const keys = {
    AWS_ACCESS_KEY_ID: `ASIA${token("").toUpperCase().slice(0, 16)}`,
    AWS_SECRET_ACCESS_KEY: token(""),
    AWS_SESSION_TOKEN: token(""),
  };
  const values = Object.entries(keys).map(([name, value]) => [
    name,
    { value, hosts: ["*.example.test"], requests },
  ]);
  return { api, keys, ...(await proxyFor(Object.fromEntries(values), env)) };
}

test("a body without a hash is signed again, together with the session's token", async () => {
  const { api, keys, sh } = await setUp();
  api.handle = async (request, response) => response.end(await text(request));
  const { stdout } = await sh(
    `${SIGNED} -H "X-Amz-Security-Token: $AWS_SESSION_TOKEN" -d Action=Who ${URL}`,
  );
  expect(stdout).toBe("Action=Who");
  const { authorization, "x-amz-date": date } = api.seen[0].headers;
  const headers = { "x-amz-date": date, "x-amz-security-token": keys.AWS_SESSION_TOKEN };
  const request = {
    host: "sts.example.test",
    service: "sts",
    region: "eu-west-1",
    body: stdout,
    headers,
  };
  const signer = new aws4.RequestSigner(
    { ...request, doNotModifyHeaders: true },
    { accessKeyId: keys.AWS_ACCESS_KEY_ID, secretAccessKey: keys.AWS_SECRET_ACCESS_KEY },
  );
  expect(authorization).toBe(Object.assign(signer, { datetime: date }).authHeader());
  expect(api.seen[0].headers).toMatchObject(headers);
});

test("a secret key only signs, and only the requests that are listed", async () => {
  const { api, sh, variables } = await setUp(["GET /*"]);
  expect((await sh(`${SIGNED} -d Action=Delete ${URL}`)).stdout).toContain(
    "not among the `requests`",
  );
  await sh(`curl -s -H "Authorization: $AWS_SECRET_ACCESS_KEY" ${URL}`);
  expect(api.seen.map(({ headers }) => headers.authorization)).toEqual([
    variables.AWS_SECRET_ACCESS_KEY,
  ]);
});

test("signatures that cannot be made again are refused by name", async () => {
  const { api, sh, variables } = await setUp();
  const { headers } = aws4.sign(
    {
      host: "sts.example.test",
      service: "s3",
      headers: { "X-Amz-Content-Sha256": "STREAMING-AWS4-HMAC-SHA256-PAYLOAD" },
    },
    { accessKeyId: variables.AWS_ACCESS_KEY_ID, secretAccessKey: variables.AWS_SECRET_ACCESS_KEY },
  );
  const chunked = Object.entries(headers).map((header) => `-H '${header.join(": ")}'`);
  expect((await sh(`curl -s ${chunked.join(" ")} ${URL}`)).stdout).toContain(
    "a signature for each chunk",
  );
  expect(
    (await sh(`curl -s -H 'Authorization: AWS4-ECDSA-P256-SHA256 x' ${URL}`)).stdout,
  ).toContain("SigV4a");
  expect(api.seen).toEqual([]);
});
