import { describe, expect, test } from "vitest";
import { createSandbox } from "../support/sandbox.js";
import { filledIn } from "./labelled.js";
import { seenByModel } from "./support.js";

describe("a stored value that could turn up by chance", () => {
  test.each([
    ["PAYMENT_GATEWAY", "stripe", 'import stripe from "stripe";'],
    ["EMAIL_TRANSPORT", "console", "console.log(order)"],
    ["KEYCLOAK_CLIENT_ID", "frontend", "backend\nfrontend\n"],
    ["DB_PASSWORD", "password123", "password authentication failed"],
    ["DB_PASSWORD", "database_user_password", "database/users.sql has a user_password column"],
    ["LINKEDIN_SECRET", "linkedin-secret", "Sign in with LinkedIn"],
  ])("%s=%s is masked after its name, and spares %j", (name, value, spared) => {
    expect(seenByModel(spared, { [name]: value })).toBe(spared);
    expect(seenByModel(`${name}=${value}`, { [name]: value })).toBe(`${name}=#`);
  });

  test("a stock password is masked in its own URL, and not in a manual's", () => {
    const stored = { DATABASE_URL: "postgres://user:pass@localhost/shop" };
    const text = "postgres://user:pass@localhost/shop, or user:pass@example.com";
    expect(seenByModel(text, stored)).toBe(
      "postgres://user:#@localhost/shop, or user:pass@example.com",
    );
  });

  test("the words of a JSON web key pass", () => {
    const key = filledIn("<base64url:43>");
    const stored = { JWK: JSON.stringify({ kty: "oct", key_ops: ["sign", "verify"], k: key }) };
    expect(seenByModel(`func Verify() // Sign in with ${key}`, stored)).toBe(
      "func Verify() // Sign in with #",
    );
  });

  test("a short password costs no picture", () => {
    const picture = filledIn("<base64:20000000>");
    expect(seenByModel(picture, { DB_PASSWORD: "x7Kp2", ADMIN_PIN: "4821" }) === picture).toBe(
      true,
    );
  });
});

test.each(["k7Qm2xW9pL4v", "Tigerlily42", "orange tiger lamp river"])(
  "%s is masked anywhere",
  (value) => {
    expect(seenByModel(`saw ${value}, ${btoa(value)}`, { ANYTHING: value })).toMatch(
      /^saw #, #=*$/,
    );
  },
);

test.each(["sunflowerseeds", "appleseed", "gofishing", "yourmomrocks"])(
  "the password %s is too",
  (value) => {
    expect(seenByModel(`saw ${value}.`, { DB_PASSWORD: value })).toBe("saw #.");
  },
);

test("a password that is a word is masked under another password's name, and not as a project's key", () => {
  expect(seenByModel("projectKey: kutt\nsmtp_password: kutt", { DB_PASSWORD: "kutt" })).toBe(
    "projectKey: kutt\nsmtp_password: #",
  );
});

test("the public part of a token passes, and a piece of the rest does not", () => {
  const account = filledIn("51<alnum:15>");
  const secret = filledIn("<alnum:82>");
  const text = `acct_${account.slice(1)} pk_test_${account}${filledIn("<alnum:80>")} ${secret.slice(20, 40)}`;
  expect(seenByModel(text, { KEY: `sk_test_${account}${secret}` })).toMatch(
    /^acct_\w{16} pk_test_\w{97} #$/,
  );
});

test("what the project's tracked files hold spares a plain word, and never a key", async () => {
  const box = createSandbox();
  const key = filledIn("<alnum:20>");
  box.write("README.md", `Shopfront is in shopfront/, and the old key was ${key}.\n`);
  box.write(".env", `POSTGRES_PASSWORD=shopfront\nADMIN_PASSWORD=tigerlily\nAPI_KEY=${key}\n`);
  await box.run("sh", ["-c", "git init -q && git add README.md"]);
  await box.person(["import", "--remove"]);
  const script = "cat README.md; echo saw $ADMIN_PASSWORD; env | grep POSTGRES";
  expect((await box.agent(["run", "--", "sh", "-c", script])).stdout).toBe(
    "Shopfront is in shopfront/, and the old key was [warden:masked API_KEY].\n" +
      "saw [warden:masked ADMIN_PASSWORD]\nPOSTGRES_PASSWORD=[warden:masked POSTGRES_PASSWORD]\n",
  );
});
