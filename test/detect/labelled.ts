// Reads the model-labelled names and values in labelled/. A line is NAME=value. `<kind:length>` stands for
// made-up characters, filled in here so that no committed line looks like a live token.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

const LOWER = "abcdefghijklmnopqrstuvwxyz";
const UPPER = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const DIGITS = "0123456789";
const ALPHABETS = {
  lower: LOWER,
  letters: LOWER + UPPER,
  upper: UPPER + DIGITS,
  digits: DIGITS,
  hex: `${DIGITS}abcdef`,
  alnum: LOWER + UPPER + DIGITS,
  base64: `${LOWER}${UPPER}${DIGITS}+/`,
  base64url: `${LOWER}${UPPER}${DIGITS}-_`,
};
const SHORTHANDS = {
  uuid: "<hex:8>-<hex:4>-<hex:4>-<hex:4>-<hex:12>",
  jwt: `${btoa('{"alg":"HS256"}')}.eyJ<base64url:40>.<base64url:43>`,
  pem: ["BEGIN", "END"]
    .map((edge) => `-----${edge} PRIVATE KEY-----`)
    .join("\n<base64:64>\n<base64:64>\n"),
};

/** The same for the same template and seed. */
export function filledIn(template: string, seed: string | number = 0): string {
  return template
    .replace(/<(uuid|jwt|pem)>/g, (_, kind) => SHORTHANDS[kind])
    .replace(/<(\w+):(\d+)>/g, (_, kind, length, at) => {
      const hash = createHash("shake256", { outputLength: Number(length) }).update(
        `${seed} ${at} ${template}`,
      );
      return [...hash.digest()]
        .map((byte) => ALPHABETS[kind][byte % ALPHABETS[kind].length])
        .join("");
    });
}

export function labelled(file: string, seed = 0): { line: string; name: string; value: string }[] {
  return readFileSync(new URL(`labelled/${file}.txt`, import.meta.url), "utf8")
    .split("\n")
    .filter((line) => line && !line.startsWith("#"))
    .map((line) => {
      const [name, template] = line.split(/=(.*)/);
      return { line, name, value: filledIn(template, seed) };
    });
}
