import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { stripVTControlCharacters } from "node:util";
import { finderFor, Masker } from "../../src/mask/masker.js";
import { Secret } from "../../src/model/secret.js";

/** Made-up letters and digits, the same for the same seed. */
export const letters = (length: number, seed: string) =>
  createHash("shake256", { outputLength: 2 * length + 16 })
    .update(seed)
    .digest("base64")
    .replace(/\W/g, "")
    .slice(0, length);

/** The values are named A, B and so on. */
export const finderOf = (...values: string[]) =>
  finderFor(
    values.map((value, at) => ({ name: String.fromCharCode(65 + at), secret: new Secret(value) })),
  );

export const PAUSE = Symbol("pause");

export function maskChunks(finder, chunks: (Buffer | string | typeof PAUSE)[]): Buffer {
  const masker = new Masker(finder);
  const output = chunks.map((chunk) =>
    chunk === PAUSE ? masker.pause() : masker.write(Buffer.from(chunk)),
  );
  return Buffer.concat([...output, masker.end()]);
}

export const mask = (text: string | Buffer, ...values: string[]) =>
  maskChunks(finderOf(...values), [text]).toString();

/** What bash prints with the value in $S. */
export const printed = (script: string, value: string): Buffer =>
  execFileSync("bash", ["--norc", "-c", script], {
    env: { PATH: process.env.PATH, LANG: "C.UTF-8", S: value },
  });

const squeezed = (text: string) => stripVTControlCharacters(text).replace(/[\s\0]/g, "");

/** The longest stretch of `hidden` that a reader could see in `output`. */
export function longestShown(output: string | Buffer, hidden: string | Buffer): string {
  const visible = squeezed(output.toString()).replace(/\[warden:masked\w+\]/g, "\0");
  const secret = squeezed(hidden.toString());
  let longest = "";
  for (let at = 0; at + longest.length < secret.length;) {
    const longer = secret.slice(at, at + longest.length + 1);
    if (visible.includes(longer)) longest = longer;
    else at++;
  }
  return longest;
}

export const LOG = Buffer.from(
  Array.from(
    { length: 900 },
    (_, line) => `12:${line % 60} INFO GET /items/${line}?q=a%20b "ok\\n" ${line * 7919}\n`,
  ).join(""),
);
