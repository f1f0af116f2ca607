import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { parseSource } from "../../src/catalog/parse.js";

export const parse = (text: string | Buffer) =>
  parseSource(Buffer.from(text), "catalog.yaml").catalog;
export const catalogOf = (lanes: object[]) => parse(stringify({ version: 1, lanes }));

export const NPM = {
  id: "npm-publish",
  title: "Token that publishes our npm packages",
  keywords: ["npm", "publish", "release"],
  owner: "platform",
  path: "ci/npm",
  env: { NPM_TOKEN: "token" },
};

/** The error that `work` throws. */
export function failureOf(work: () => unknown) {
  try {
    work();
  } catch (error) {
    return error;
  }
  throw new Error("it did not fail");
}

export const lanesIn = async (sandbox) =>
  JSON.parse((await sandbox.person(["list", "--json"])).stdout);

/** The sandbox's audit log. */
export function auditIn({ home }) {
  const folder = join(home, ".local/state/warden/audit");
  const lines = readdirSync(folder).flatMap((name) =>
    readFileSync(join(folder, name), "utf8").trim().split("\n"),
  );
  return lines.map((line) => JSON.parse(line));
}
