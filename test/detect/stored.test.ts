import { expect, test } from "vitest";
import { holdsCredential, kindOfValue } from "../../src/detect/stored.js";
import { finderFor } from "../../src/mask/masker.js";
import { Secret } from "../../src/model/secret.js";
import { filledIn } from "./labelled.js";
import { maskChunks } from "../mask/support.js";

// What stands between « and » is a credential.
test.each([
  "redis://:«hunter22»@localhost:6379",
  "postgres://postgres:«postgres»@localhost/app",
  "https://«<hex:40>»@git.example.com/shop.git",
  "https://api.example.com/v1?api_key=«<alnum:20>»",
  "https://hooks.slack.com/services/«T<upper:8>/B<upper:8>/<alnum:24>»",
  "app:«tigerlily»@tcp(db:3306)/shop",
  "Server=db;Password=«tigerlily»;Theme=sepia",
  '{"greeting":"hello there","token":"«<alnum:20>»"}',
  "--greeting hello --password «tigerlily»",
  "«ghp_<alnum:36>»",
  "deployed with «ghp_<alnum:36>» on Friday",
  "-----BEGIN PRIVATE KEY-----\n«<base64:64>»\n-----END PRIVATE KEY-----",
  "redis://localhost:6379",
  "postgres://app:${DB_PASS}@db/shop",
  "https://docs.example.com/document/d/<alnum:40>/edit",
  "pk_live_<alnum:24>",
  '{"publicKey":"<alnum:32>","theme":"sepia"}',
  "-----BEGIN CERTIFICATE-----\n<base64:64>\n-----END CERTIFICATE-----",
  "<uuid>",
  "Corner Shop",
  "3000",
])("a credential in the public value %j is noticed, and masked", (template) => {
  const marked = filledIn(template);
  const value = marked.replace(/[«»]/g, "");
  const secret = new Secret(value);
  expect(holdsCredential(secret)).toBe(marked !== value);
  const [, credential] = /«(.*)»/s.exec(marked) ?? [];
  const output = maskChunks(finderFor([{ name: "A", secret }]), [value]).toString();
  if (credential)
    expect(output.split(credential).length).toBeLessThan(value.split(credential).length);
});

test.each([
  ["-----BEGIN PRIVATE KEY-----\nmade-up\n-----END PRIVATE KEY-----", "private key"],
  ['{"key": "made-up"}', "document"],
  ["https://user:made-up@example.com", "URL http"],
  ["made-up-word", ""],
  ["hunter2://rest", "URL other"],
])("the kind of %j is %j, which repeats nothing of it", (text, kind) => {
  expect(kindOfValue(new Secret(text))).toBe(kind);
});
