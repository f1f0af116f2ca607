// The project of someone who reads the docs: it has every lane and file that an example names.
import { chmodSync, cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { generateIdentity, identityToRecipient } from "age-encryption";
import { parse } from "yaml";
import { EXIT } from "../../../src/model/errors.js";
import { token } from "../../proxy/support.js";
import { createSandbox, madeUp } from "../../support/sandbox.js";
import { onPath } from "../../support/tools.js";
import { idIn, WHY } from "../../broker/write/support.js";

const lane = (id, env) => ({ id, owner: "web", path: id, env });
const MORE_LANES = [
  lane("api", { API_TOKEN: "token", API_URL: "url" }),
  lane("db", { DB_USER: "user", DB_PASSWORD: "password" }),
  lane("tls", { TLS_KEY: "key", TLS_CERT: "cert" }),
  lane("git-token", { GIT_TOKEN: "token" }),
  ...["session-key", "deploy", "old-deploy-key"].map((id) => lane(id, { KEY: "key" })),
];

/** Installs warden and a shell's tools. Nothing that could reach a network is on the PATH. */
export function withShell(box) {
  box.install();
  box.install("node", process.execPath);
  for (const tool of ["sh", "base64", "cat", "printenv"]) box.install(tool, onPath(tool));
  for (const standIn of ["npm", "git", "curl", "psql", "pg_dump", "deploy", "claude", "codex"])
    box.install(standIn, onPath("true"));
  const shell = (script, env = {}) =>
    box.run(onPath("bash"), ["--norc", "-o", "pipefail", "-c", `exec 2>&1; ${script}`], {
      env: { PATH: join(box.root, "installed"), ...env },
      input: madeUp(),
    });
  return { ...box, shell };
}

/** Builds the project once. The result runs one example in a fresh copy of it. */
export async function readersProject(server) {
  const original = createSandbox(undefined, server?.env());
  const { person, write } = original;
  const example = parse(readFileSync("catalog.yaml", "utf8"));
  const lanes = [...example.lanes, ...MORE_LANES];
  original.setCatalog({ ...example, store: server ? "openbao" : "local", lanes });
  for (const { id, env, files } of lanes)
    for (const field of Object.values({ ...env, ...files }))
      await original.put(id, madeUp(), "--field", field);
  // Old versions, for `rollback --to`.
  for (let version = 2; version <= 4; version++) await original.put("npm-publish", madeUp());

  for (const name of ["key.txt", "pw.txt", "build.log", "logs/today.log"]) write(name, madeUp());
  write("issue-key.sh", `#!/bin/sh\necho ${madeUp()}\n`);
  chmodSync(original.path("issue-key.sh"), 0o700);
  for (const name of [".env", ".env.production"])
    write(name, `API_KEY=${madeUp()}\nDB_HOST=db\nDB_USER=shop\n`);
  await person(["import"]);
  await person([
    "catalog",
    "add",
    "--id",
    "team/new",
    "--owner",
    "web",
    "--route",
    "the wiki",
    "--draft",
  ]);
  write("token.txt", (await person(["access", "npm-publish", "--wrap"])).stdout);
  const identity = await generateIdentity();
  const recipient = await identityToRecipient(identity);
  write("age-key.txt", identity);
  const placeholders = {
    "age1...": recipient,
    "w-1f0c9a7b42": idIn(await original.agent(["put", "git-token", "--generate", ...WHY])),
    "fp:...": (await person(["fingerprint"], { input: original.read("pw.txt") })).stdout.trim(),
  };

  return async (command) => {
    const box = withShell(createSandbox(undefined, server?.env()));
    for (const folder of ["home", "project"])
      cpSync(original[folder], box[folder], { recursive: true, preserveTimestamps: true });
    // What these examples take for granted.
    if (command.startsWith("warden init")) rmSync(box.path("catalog.yaml"));
    if (command.includes("--from-file key.pem")) box.write("key.pem", madeUp());
    if (command.startsWith("warden allow")) {
      box.write("test/fixtures/keys.json", JSON.stringify({ password: madeUp("x7") }));
      box.write(".env.local", `MAP_TILES_KEY=${madeUp()}\n`);
      if (command.includes("--remove")) await box.shell("warden allow MAP_TILES_KEY");
    }
    if (command.includes("--share")) await box.shell("warden set DEBUG_TOKEN --local --generate");
    if (command === "warden bind GITHUB_TOKEN")
      await box.person(["set", "GITHUB_TOKEN"], { input: token("ghp_") });
    if (command.startsWith("warden setup --always --")) await box.shell("warden setup --always");
    else if (command.startsWith("warden setup"))
      await box.shell(
        `warden setup --harness claude ${command.includes("--user") ? "--user" : ""}`,
      );
    if (/import.*\.age/.test(command))
      await box.shell(`warden export --out team.age --to ${recipient}`);
    const result = await box.shell(
      command.replace(
        /w-1f0c9a7b42|fp:\.\.\.|age1\.\.\./,
        (placeholder) => placeholders[placeholder],
      ),
    );
    // A request that waits has done its job.
    return command.startsWith("warden request") && result.exitCode === EXIT.queued
      ? { ...result, exitCode: 0 }
      : result;
  };
}
