import { expect, test } from "vitest";
import { secretsOfFile } from "../../src/credentials/secrets.js";
import { isSecret } from "../../src/detect/is-secret.js";
import { filledIn, labelled } from "./labelled.js";

test("the labelled secrets are found, however they are filled in", () => {
  expect(labelled("secrets").length).toBeGreaterThan(150);
  const missed = Array.from({ length: 25 }, (_, seed) => labelled("secrets", seed)).flatMap((all) =>
    all.filter((field) => !isSecret(field)).map(({ line }) => line),
  );
  expect([...new Set(missed)]).toEqual([]);
});

test("at most 3 in 100 of the labelled settings are called secret", () => {
  const wrong = labelled("settings").filter(isSecret);
  expect(
    wrong.length / labelled("settings").length,
    wrong.map(({ line }) => line).join("\n"),
  ).toBeLessThanOrEqual(0.03);
});

test.each([
  "PAYMENT_GATEWAY=stripe",
  "APP_NAME=My Shop",
  "REDIS_URL=redis://localhost:6379/0",
  "EMAIL_TRANSPORT=console",
  "KEYCLOAK_CLIENT_ID=frontend",
  "OAUTH_CLIENT_ID=<alnum:24>",
  "WORKER_IMAGE=ghcr.io/shop/worker:1.24.3-alpine",
  "ANYTHING=/var/lib/shop/uploads",
  "ANYTHING=db1.eu-west-1.example.com",
  "ANYTHING=86400000",
  "PASSWORD_FILE=/run/secrets/db",
  "PASSWORD_MIN_LENGTH=12",
  "MAX_TOKENS=4096",
  "NEXT_PUBLIC_MAPS_KEY=<alnum:32>",
  "GIT_COMMIT=<hex:40>",
  "LINK_ALPHABET=abcdefghkmnpqrstuvwxyzABCDEFGHKLMNPQRSTUVWXYZ23456789",
  "_authToken=${NPM_TOKEN}",
  "DATABASE_URL=postgres://app:${DB_PASS}@db/shop",
])("%s is a setting", (line) => {
  const [name, value] = filledIn(line).split(/=(.*)/);
  expect(isSecret({ name, value })).toBe(false);
});

test.each([
  "DB_PASSWORD=shop",
  "ANYTHING=GfKnGVps-zaceMeLPbdw",
  "HOOK_URL=https://example.com/hooks/abcdef/go",
  "HOOK_URL=https://eo1x7q2lm9vt4.example.com",
  "API_URL=https://example.com/?key=a",
  "DB_USER=v7q2lm9vt4",
  "ADMIN_PIN=4821",
  "SMTP_PASS=a&b; c",
  "DB_USER=shop:tigerlily",
  "ANYTHING=<alnum:20>",
  "ANYTHING=r7(K;x}2Qe<4",
  "ANYTHING=orange tiger lamp river velvet anchor tissue border noble crisp gadget swamp",
  "CACHE_URL=redis://:tigerlily@cache",
  "NEXT_PUBLIC_KEY=sk_live_<alnum:24>",
])("%s is a secret", (line) => {
  const [name, value] = filledIn(line).split(/=(.*)/);
  expect(isSecret({ name, value })).toBe(true);
});

test("a comment is a secret only for a secret in it", () => {
  const plain = `# NOTE: quote any value\n# See https://docs.example.com/d/${filledIn("<alnum:30>")}\nPORT=80 # TODO: 443\n`;
  expect(secretsOfFile(plain, "dotenv")).toEqual([]);
  const old = filledIn("<alnum:20>");
  expect(secretsOfFile(`${plain}# OLD_API_KEY=${old}\n`, "dotenv")).toMatchObject([{ value: old }]);
});
