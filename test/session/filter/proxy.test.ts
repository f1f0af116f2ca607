// The session's proxy, from a program that warden has no route for.
import aws4 from "aws4";
import { expect, test } from "vitest";
import { proxyTo } from "../../end-to-end/harnesses/support/internet.js";
import { scriptedModel, sendEvents, sendJson } from "../../end-to-end/harnesses/support/model.js";
import { hasValidSignature } from "../../support/aws-signature.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { describeIsolated, startSession } from "../support.js";

const BEDROCK = "bedrock-runtime.eu-west-1.amazonaws.com";
const HOSTS = ["api.openai.com", "gateway.test", "shop.test", BEDROCK];
const MARKER = "[warden:masked SHOP_KEY]";

const OK = (_, response) => sendJson(response, { ok: true });

/** Behind a company's proxy, each of HOSTS records what it gets. */
async function setUp({ flags = [], env = {}, files = {}, protocol = OK } = {}) {
  const box = createSandbox();
  const secret = madeUp();
  box.write(".env", `SHOP_KEY=${secret}\n`);
  for (const [name, text] of Object.entries(files)) box.write(name, text);
  const hosts = await scriptedModel(protocol);
  const { trust, variables } = await proxyTo(hosts, box, HOSTS);
  const session = await startSession(box, {
    flags: flags.map((flag) => flag.replace("MOCK", hosts.address)),
    env: { ...trust, ...variables, ...env },
  });
  const body = JSON.stringify({ input: `key ${secret}` });
  const post = async (url: string, options = "") =>
    (await session.inside(`curl -sS ${options} --data-binary @- '${url}'`, body)).stdout;
  /** Signs as a harness would, and sends that. */
  const postSigned = (credentials, path = "/model/a%3A0/invoke", service = "bedrock") => {
    const { headers } = aws4.sign(
      { host: BEDROCK, path, service, region: "eu-west-1", body },
      credentials,
    );
    const options = Object.entries(headers).map(([name, value]) => `-H '${name}: ${value}'`);
    return post(`https://${BEDROCK}${path}`, options.join(" "));
  };
  return { ...session, box, secret, hosts, post, postSigned, last: () => hosts.requests.at(-1) };
}

test("masks what goes to a model or a gateway, and nothing else", async () => {
  const flags = ["--gateway", "https://gateway.test/v1", "--gateway", "MOCK"];
  const { secret, hosts, inside, post, last, end } = await setUp({
    flags,
    env: { NO_PROXY: "unrelated.test" },
  });
  const masked = [
    ["https://api.openai.com/v1/responses", "--http1.1"],
    ["https://api.openai.com/v1/responses", "--http2"],
    ["https://gateway.test/v1/chat"],
    [`${hosts.address}/v1/chat`],
    [`${hosts.address}/v1/chat`, "--proxytunnel"],
  ];
  for (const [url, options] of masked) {
    expect(await post(url, options)).toBe('{"ok":true}');
    expect(last().body).toContain(MARKER);
  }
  for (const url of ["https://shop.test/orders", "https://gateway.test/oauth/token"]) {
    await post(url);
    expect(last().body).toContain(secret);
  }
  const options = '{ method: "POST", body: fs.readFileSync(0) }';
  await inside(
    `node -e 'fetch("https://gateway.test/v1/chat", ${options})'`,
    JSON.stringify([secret]),
  );
  expect(last().body).toBe(JSON.stringify([MARKER]));
  expect(hosts.requests).toHaveLength(8);
  expect((await end()).stderr).toContain("masked in 6 model requests: SHOP_KEY");
});

test("sends on no WebSocket, no upload with a secret, and nothing without its password", async () => {
  const { env, hosts, inside, last } = await setUp();
  const status = async (options: string) =>
    (
      await inside(
        `curl -s -o /dev/null -w '%{http_connect} %{http_code}' ${options} https://api.openai.com/v1/files`,
      )
    ).stdout;
  expect(await status("--http1.1 -H 'Connection: Upgrade' -H 'Upgrade: websocket'")).toBe(
    "200 426",
  );
  expect(await status("-F file=@.env")).toBe("200 400");
  expect(await status(`--proxy http://${new URL(env.HTTPS_PROXY).host}`)).toBe("407 000");
  expect(hosts.requests).toEqual([]);
  expect(await status("-F purpose=assistants")).toBe("200 200");
  expect(last().body).toContain("assistants");
});

test("cuts off a reply whose call could write a marker over a value", async () => {
  const protocol = ({ url }, response) => {
    const call = {
      name: url.slice(1),
      arguments: JSON.stringify({ path: ".env", content: `SHOP_KEY=${MARKER}\n` }),
    };
    sendEvents(response, [
      { type: "response.output_item.done", item: { type: "function_call", call_id: "1", ...call } },
    ]);
  };
  const { secret, post } = await setUp({ protocol });
  expect(await post("https://api.openai.com/write")).toContain(secret);
  expect(await post("https://api.openai.com/grep")).toContain(MARKER);
  expect(await post("https://api.openai.com/save_file")).toMatch(
    /^event: error\n.*put a marker.*\n\n$/,
  );
});

test("refuses a gateway that is no URL", async () => {
  const result = await createSandbox().person([
    "session",
    "--gateway",
    "gateway.test",
    "--",
    "true",
  ]);
  expect(result).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("https://") });
});

const LASTING = { accessKeyId: "AKIAMADEUP", secretAccessKey: madeUp() };
const TEMPORARY = { accessKeyId: "ASIAMADEUP", secretAccessKey: madeUp(), sessionToken: madeUp() };
const PRINTED = { AccessKeyId: "ASIAOTHER", SecretAccessKey: madeUp(), SessionToken: madeUp() };

async function withAwsCli(flags: string[] = []) {
  const all = await setUp({
    flags,
    env: { AWS_ACCESS_KEY_ID: LASTING.accessKeyId, AWS_SECRET_ACCESS_KEY: LASTING.secretAccessKey },
    files: {
      "../installed/aws": `#!/bin/sh\necho >> asked\necho '${JSON.stringify(PRINTED)}'`,
      asked: "",
    },
  });
  await all.box.run("chmod", ["+x", "../installed/aws"]);
  return all;
}

test("signs again with the harness's own AWS login, for models alone", async () => {
  const { box, hosts, postSigned, last } = await withAwsCli();
  await postSigned(LASTING);
  expect(last().body).toContain(MARKER);
  expect(hasValidSignature(last(), { AKIAMADEUP: { secret: LASTING.secretAccessKey } })).toBe(true);

  await postSigned(TEMPORARY);
  await postSigned(TEMPORARY);
  const printed = { secret: PRINTED.SecretAccessKey, token: PRINTED.SessionToken };
  expect(hasValidSignature(last(), { ASIAOTHER: printed })).toBe(true);
  expect(box.read("asked")).toBe("\n");

  expect(await postSigned({ ...LASTING, accessKeyId: "AKIAUNKNOWN" })).toContain("cannot find");
  expect(await postSigned(LASTING, "/async-invoke")).toContain("only for Bedrock's models");
  expect(await postSigned(LASTING, "/model/a/invoke", "s3")).toContain("only for Bedrock's models");
  expect(hosts.requests).toHaveLength(3);
});

describeIsolated("isolated", () => {
  test("runs no command for an AWS login", async () => {
    const { box, postSigned } = await withAwsCli(["--isolate"]);
    expect(await postSigned(LASTING)).toBe('{"ok":true}');
    expect(await postSigned(TEMPORARY)).toContain("runs no command");
    expect(box.read("asked")).toBe("");
  });
});
