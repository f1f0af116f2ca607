import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { findFolders } from "../../../src/os/folders.js";
import { LocalStore } from "../../../src/stores/local/store.js";
import { ServerClient } from "../../../src/stores/openbao/connection/client.js";
import { OpenBaoStore } from "../../../src/stores/openbao/store.js";
import { Stores } from "../../../src/stores/stores.js";

export const WHY = ["--message", "a reason of some length"];
export const API = { id: "api", path: "api", env: { TOKEN: "token" } };
export const DB = { id: "db", path: "db", env: { DB_USER: "user", DB_PASSWORD: "password" } };

export const json = async (running) => JSON.parse((await running).stdout);
export const status = async (running) => (await running).exitCode;
export const idIn = ({ stderr }) => /w-[0-9a-f]{10}/.exec(stderr)?.[0];

export function storeOf({ env }) {
  if (!env.VAULT_ADDR) return new LocalStore(findFolders(env));
  return new OpenBaoStore(new ServerClient(env, { name: "tester" }), { lanes: [] });
}

export const refOf = (box, path) => ({ engine: "kv2", mount: box.mount ?? "secret", path });

/** What the store holds, read without the CLI. Undefined when it is missing or deleted. */
export async function stored(box, path, ref = refOf(box, path)) {
  try {
    const { fields } = await storeOf(box).read(ref);
    return Object.fromEntries([...fields].map(([name, value]) => [name, value.reveal()]));
  } catch (error) {
    if (error.code !== "missing") throw error;
  }
}

/** The secret with all that the ledger remembers of it, in a sandbox with the local store. */
export function rememberedOf(box, path) {
  const access = { env: box.env, folders: findFolders(box.env), user: { name: "tester" } };
  const stores = new Stores(access, async () => ({ store: "local", lanes: [] }));
  return stores.current(refOf(box, path));
}

export function setConfig({ env }, config) {
  const folder = findFolders(env).config;
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "config.yaml"), stringify(config));
}

export const auditFolderOf = ({ env }) => join(findFolders(env).state, "audit");

export function auditOf(box) {
  const folder = auditFolderOf(box);
  const text = readdirSync(folder)
    .map((day) => readFileSync(join(folder, day), "utf8"))
    .join("");
  return text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

/** The bytes of every file under the sandbox's home, as one text. */
export function everyFile({ home }) {
  const files = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  return files
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"))
    .join("\n");
}

/** A script for `--from-exec` that leaves a file named ran. The value comes from the environment. */
export const issuing = (script = 'echo "$NEW"') => [
  "--from-exec",
  "--",
  "sh",
  "-c",
  `touch ran; ${script}`,
];
