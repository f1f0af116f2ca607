import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { createServer } from "node:tls";
import { gzipSync } from "node:zlib";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { waitFor } from "../../support/dev-server.js";
import { listen } from "../../proxy/hosts.js";
import { token } from "../../proxy/support.js";
import { boundProject, certificate } from "./support.js";
import { TOOLS } from "./tools.js";

const KEYS = {
  AWS_ACCESS_KEY_ID: `AKIA${token("").toUpperCase().slice(0, 16)}`,
  AWS_SECRET_ACCESS_KEY: token(""),
};
const SETTINGS = {
  AWS_ENDPOINT_URL: "https://s3.example.test",
  AWS_DEFAULT_REGION: "us-east-1",
  AWS_EC2_METADATA_DISABLED: "true",
};
const S3_PORT = 8333;
const aws = TOOLS.aws();
let weed, front;

beforeAll(async () => {
  const folder = join(certificate.folder, "weed");
  mkdirSync(folder);
  const credentials = [
    { accessKey: KEYS.AWS_ACCESS_KEY_ID, secretKey: KEYS.AWS_SECRET_ACCESS_KEY },
  ];
  writeFileSync(
    join(folder, "s3.json"),
    JSON.stringify({ identities: [{ name: "app", credentials, actions: ["Admin"] }] }),
  );
  const flags =
    "server -dir=. -ip=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=64 -s3 -s3.config=s3.json";
  const env = { HOME: folder, TMPDIR: folder };
  weed = execa(TOOLS.weed(), flags.split(" "), {
    cwd: folder,
    env,
    extendEnv: false,
    reject: false,
    stdio: "ignore",
  });
  const withTls = (socket) =>
    socket.pipe(connect(S3_PORT, "127.0.0.1").on("error", () => socket.destroy())).pipe(socket);
  front = await listen(
    createServer(certificate.tls, (socket) => withTls(socket.on("error", () => {}))),
    443,
  );
  await waitFor("SeaweedFS", () => fetch(`http://127.0.0.1:${S3_PORT}/`));
});
afterAll(async () => {
  front?.stop();
  weed?.kill("SIGKILL");
  await weed;
});

test("the aws CLI's requests are signed again", async () => {
  const box = await boundProject(KEYS, { hosts: ["s3.example.test"] }, SETTINGS);
  const large = randomBytes(20_000_000);
  const packed = gzipSync("stored packed");
  box.write("large", large);
  box.write("packed", packed);
  const awkward = "s3://shop/a b+c/é~(1)&x=%2F.bin";
  const { stdout, stderr, exitCode } = await box.exec(`env > given; ${aws} s3 mb s3://shop
    ${aws} s3 cp --only-show-errors large '${awkward}'; ${aws} s3 cp --only-show-errors '${awkward}' copy
    ${aws} s3 cp --only-show-errors --content-encoding gzip packed s3://shop/; ${aws} s3 cp --only-show-errors s3://shop/packed packed-copy
    ${aws} s3 ls 's3://shop/a b+c/'`);
  expect(exitCode, stderr).toBe(0);
  expect(stdout).toContain("20000000 é~(1)&x=%2F.bin");
  expect(readFileSync(box.path("copy")).equals(large)).toBe(true);
  expect(readFileSync(box.path("packed-copy"))).toEqual(packed);
  for (const value of Object.values(KEYS)) expect(box.read("given")).not.toContain(value);
  expect(new Set((await box.uses()).map(({ outcome }) => outcome))).toEqual(new Set(["ok"]));
});

test("the server rejects the placeholders, and a key that is not one is not replaced", async () => {
  const box = await boundProject(KEYS, { hosts: ["s3.example.test"] }, SETTINGS);
  expect((await box.exec(`NO_PROXY='*' ${aws} s3 ls`)).stderr).toContain("InvalidAccessKeyId");
  expect((await box.exec(`AWS_SECRET_ACCESS_KEY=guess ${aws} s3 ls`)).stderr).toContain(
    "SignatureDoesNotMatch",
  );
});
