import { expect, test } from "vitest";
import { isHarmless } from "../../src/mask/classifier.js";
import { tokensIn } from "../../src/mask/token-formats.js";
import { filledIn, labelled } from "./labelled.js";

const calledHarmless = (file: string, seed = 0) =>
  labelled(file, seed).filter(({ name, value }) => isHarmless(name, value));

test.each(["secrets", "fresh-secrets"])(
  "nothing in %s is called harmless, however it is filled in",
  (file) => {
    expect(labelled(file).length).toBeGreaterThan(40);
    for (let seed = 0; seed < 25; seed++) expect(calledHarmless(file, seed)).toEqual([]);
  },
);

test.each([
  ["settings", 0.06],
  ["fresh-settings", 0.34],
])("of %s, a share of at most %d is called secret", (file, most) => {
  expect(1 - calledHarmless(file).length / labelled(file).length).toBeLessThanOrEqual(most);
});

test.each([
  ["S3_BUCKET", "uploads", true],
  ["bitbucket", "uploads", false],
  ["dbHost_2", "db.example.com", true],
  ["ghost", "db.example.com", false],
  ["DB_USER", "shop", true],
  ["DB_USER", "shop:tigerlily", false],
  ["PASSWORD_USER", "shop", false],
  ["PASSWORD_FILE", "/run/secrets/db", true],
  ["PASSWORD_FILE", "tigerlily", false],
  ["REDIS_DB", "2", true],
  ["REDIS_DB", "48213977", false],
  ["region", "orange tiger lamp river", false],
  ["bucket", "orange-tiger-lamp-river", false],
  ["_authToken", "${NPM_TOKEN}", true],
  ["_authToken", "$ecret", false],
])("%s=%s is harmless: %s", (name, value, expected) => {
  expect(isHarmless(name, value)).toBe(expected);
});

test.each([
  "ghp_<alnum:36>",
  "github_pat_<alnum:22>_<alnum:59>",
  "glpat-<base64url:20>",
  "sk-ant-api03-<base64url:95>",
  "SG.<base64url:22>.<base64url:43>",
  "xoxb-<digits:12>-<digits:13>-<alnum:24>",
  "AKIA<upper:16>",
  "<jwt>",
])("a token like %s is found whole, and with nothing around it", (template) => {
  const token = filledIn(template);
  expect(tokensIn(`said "${token}", twice`)[0]).toMatchObject({ text: token, start: 6 });
});

test("names that begin like tokens are none", () => {
  expect(tokensIn("npm_config_registry npm_package_version hf_hub_download sk-learn-tutorial")).toEqual([]);
});
