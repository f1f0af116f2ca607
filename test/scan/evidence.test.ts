import { createPublicKey, generateKeyPairSync } from "node:crypto";
import { expect, test } from "vitest";
import { partsOf } from "../../src/mask/forms/forms.js";
import { Secret } from "../../src/model/secret.js";
import { Evidence } from "../../src/scan/evidence.js";
import { letters } from "../mask/support.js";

function accused(text: string, ...values: string[]): string {
  const evidence = new Evidence(
    partsOf(values.map((value, at) => ({ name: "ABC"[at], secret: new Secret(value) }))),
  );
  const bytes = Buffer.from(text);
  const sightings = evidence.finder
    .find(bytes)
    .flatMap((match) => evidence.sightings(match, bytes));
  return [...new Set(sightings.flatMap(({ names, certain }) => (certain ? names : [])))]
    .sort()
    .join("");
}

const encode = (data: object) => Buffer.from(JSON.stringify(data)).toString("base64url");
const pem = (type, options, format = "pkcs8") =>
  generateKeyPairSync(type, options).privateKey.export({ type: format, format: "pem" });
const account = (seed: string) =>
  JSON.stringify({
    type: "service_account",
    private_key_id: letters(40, "id"),
    private_key: letters(60, seed),
  });
const sized = (bytes: Buffer) => Buffer.concat([Buffer.from([0, 0, 0, bytes.length]), bytes]);
const publicSsh = Buffer.concat([
  sized(Buffer.from("ssh-ed25519")),
  sized(Buffer.from(letters(32, "public"))),
]);
const sshKey = (seed: string) => {
  const header = Buffer.from("openssh-key-v1\0\0\0\0\x04none\0\0\0\x04none\0\0\0\0\0\0\0\x01");
  const pair = sized(Buffer.from(letters(32, seed) + letters(32, "public")));
  const body = Buffer.concat([
    header,
    sized(publicSsh),
    sized(
      Buffer.concat([
        Buffer.alloc(8, 7),
        publicSsh,
        pair,
        sized(Buffer.from("deploy@build.example.com")),
      ]),
    ),
  ]);
  return `-----BEGIN OPENSSH PRIVATE KEY-----\n${body.toString("base64").replace(/.{70}/g, "$&\n")}\n-----END OPENSSH PRIVATE KEY-----\n`;
};

test.each(
  Object.entries({
    "a prefix that looks random": (seed) => `pypi-AgEIcHlwaS5vcmcCJ${letters(30, seed)}`,
    "a vendor prefix": (seed) => `sk-ant-api03-${letters(40, seed)}`,
    "a prefix with account numbers": (seed) =>
      `xoxb-123456789012-1234567890123-${letters(24, seed)}`,
    "an encoded prefix": (seed) => `pypi-AgEIcHlwaS5vcmcCJD${letters(90, seed)}`,
    "a JWT's header and claims": (seed) =>
      `${encode({ alg: "RS256" })}.${encode({ iss: "https://login.example.com" })}.${letters(43, seed)}`,
    "a URL's host": (seed) =>
      `postgres://reporting:${letters(16, seed)}@db.internal.example.com/orders`,
    "most of a phrase": (seed) => `production-database-password-${seed}`,
    "a key's id": account,
    "the fields of base64 JSON": (seed) => Buffer.from(account(seed)).toString("base64"),
    "an RSA header": () => pem("rsa", { modulusLength: 2048 }),
    "an Ed25519 header": () => pem("ed25519", {}),
    "a curve's name": () => pem("ec", { namedCurve: "P-256" }),
    "a curve's name in SEC 1": () => pem("ec", { namedCurve: "P-256" }, "sec1"),
    "an SSH key's public half": sshKey,
  }),
)("%s is no evidence, and the value is", (_, make) => {
  const ours = make("ours");
  const other = make("other");
  for (const render of [
    String,
    JSON.stringify,
    encodeURIComponent,
    btoa,
    (text) => Buffer.from(text).toString("hex"),
  ]) {
    expect(accused(render(other), ours)).toBe("");
    expect(accused(render(ours), ours)).toBe("A");
    expect(accused(render(other), ours, other)).toBe("B");
  }
});

test("a public key does not accuse its private key, but a line from the secret half does", () => {
  const key = pem("rsa", { modulusLength: 2048 }, "pkcs1");
  expect(accused(createPublicKey(key).export({ type: "spki", format: "pem" }), key)).toBe("");
  expect(accused(key.split("\n")[12], key)).toBe("A");
});

test("a fragment counts, unless another value in the catalog has it too", () => {
  const [shared, a, b] = ["shared", "a", "b"].map((seed) => letters(20, seed));
  expect(accused(`${a.slice(0, 12)}...`, `tok_${a}`)).toBe("A");
  expect(accused(shared, shared + a, shared + b)).toBe("");
});

test("every lane that holds the value is named", () => {
  const password = letters(20, "same");
  expect(accused(password, password, `mysql://app:${password}@db/app`, `${password}-longer`)).toBe(
    "AB",
  );
});

test("the opening of a value is a hit where the rest was cut off or crossed out", () => {
  const value = letters(40, "opening");
  for (const rest of ["...", "x".repeat(20), " and so on"])
    expect(accused(value.slice(0, 20) + rest, value)).toBe("A");
});

test("part of a password is a hit although its value holds it twice", () => {
  const password = `${letters(24, "twice")}/x`;
  expect(
    accused(password.slice(2, 20), `postgres://app:${encodeURIComponent(password)}@db.example.com`),
  ).toBe("A");
});

test("a field that is masked only for want of proof is no evidence", () => {
  const fields = {
    team: "payments-platform",
    unit: "PaymentsPlatform",
    note: "changed every month",
    project_id: "shop-x48q213a9f",
  };
  const value = JSON.stringify({
    ...fields,
    user: "postgres",
    password: "postgres",
    bitbucket: letters(20, "b"),
  });
  expect(accused(`${JSON.stringify(fields)} user: postgres, password: postgres`, value)).toBe("");
  expect(accused(letters(20, "b"), value)).toBe("A");
});

test("a value that is stored encoded is found decoded, but not by its host", () => {
  const password = letters(20, "decoded");
  const document = JSON.stringify({
    host: "db.internal.example.com",
    auth: btoa(`ci:${password}`),
  });
  for (const value of [btoa(document), Buffer.from(document).toString("hex")]) {
    expect(accused(password, value)).toBe("A");
    expect(accused('{"host":"db.internal.example.com"}', value)).toBe("");
  }
});

test("a long number under a neutral key is found, and an account's id is not", () => {
  const value = JSON.stringify({
    token: letters(30, "token"),
    card: 4821397755120934,
    account: 210987654321,
  });
  expect([accused("paid by 4821397755120934", value), accused("in 210987654321", value)]).toEqual([
    "A",
    "",
  ]);
});
