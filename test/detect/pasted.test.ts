import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { kindOfSecretIn } from "../../src/detect/find.js";
import { sampleLanes } from "../catalog/sample/index.js";

const random = (seed: unknown, encoding) =>
  createHash("sha256").update(String(seed)).digest(encoding);
const tail = random(0, "hex").slice(0, 24);

test.each([
  `ghp_${tail}`,
  `sk_live_${tail}`,
  `AKIA${"QZ".repeat(8)}`,
  "postgres://app:hunter2@db.example.com/orders",
  `https://example.com/hook?token=${tail}`,
  "# the password is hunter22",
  "# password: hunter22",
  "# try DB_PASSWORD=hunter22",
  random(1, "hex"),
  "3f2b8c1e-9d4a-4e7b-8a6c-5f0e1d2c3b4a",
])("flags %s", (text) => expect(kindOfSecretIn(`    title: ${text}`)).toBeDefined());

test("flags at least 95% of random keys of 32 characters", () => {
  const keys = Array.from({ length: 1000 }, (_, seed) => random(seed, "base64url").slice(0, 32));
  expect(keys.filter((key) => kindOfSecretIn(key)).length).toBeGreaterThanOrEqual(950);
});

test("passes names, links and the whole sample catalog", () => {
  const lines = [
    ...stringify(sampleLanes).split("\n"),
    "AWS_S3_EU_WEST_1_B2B_OAUTH2_CLIENT_ID: awsS3EuWest1ClientId",
    "K8S_E2E_I18N_TOKEN: k8s-e2e-i18n-token",
    "PASSWORD: password_v2",
    "API_TOKEN: token2024",
    "# set TOKEN_TTL=900000 first",
    "path: teams/platform/ci/npm_publish_token_for_releases",
    `route: https://docs.example.com/document/d/${random(2, "base64url")}/edit`,
    "route: postgres://app:${PASSWORD}@db",
    "# ------------------------------------------------",
  ];
  expect(lines.filter((line) => kindOfSecretIn(line))).toEqual([]);
});
