import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export async function freePort() {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address() as { port: number };
  await once(listener.close(), "close");
  return port;
}

export async function waitFor(what: string, ready: () => unknown, seconds = 60) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(50)) {
    if (
      await Promise.resolve()
        .then(ready)
        .catch(() => false)
    )
      return;
  }
  throw new Error(`gave up waiting for ${what}`);
}

/** Calls a server's API. Resolves to the JSON reply with its `status`, whatever that is. */
export function apiOf(address: string, defaultToken: string) {
  return async (method: string, path: string, body?: object, token = defaultToken) => {
    const headers = {
      "X-Vault-Token": token,
      "Content-Type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
    };
    const response = await fetch(`${address}/v1/${path}`, {
      method,
      headers,
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    return { ...(text ? JSON.parse(text) : {}), status: response.status };
  };
}

/** A real dev server on loopback, with KV v2 at secret/. `config` is further HCL, such as a listener. */
export async function startDevServer(program: string, config = "") {
  const folder = mkdtempSync(join(tmpdir(), "warden-server-"));
  const listen = `127.0.0.1:${await freePort()}`;
  const address = `http://${listen}`;
  const rootToken = `root-${randomUUID()}`;
  // OpenBao takes audit devices from the API only when told to.
  const allowAudit = program.endsWith("bao") ? "unsafe_allow_api_audit_creation = true\n" : "";
  writeFileSync(join(folder, "server.hcl"), allowAudit + config);
  const args = [
    "server",
    "-dev",
    "-dev-no-store-token",
    `-dev-listen-address=${listen}`,
    "-config=server.hcl",
  ];
  const env = { HOME: folder, PATH: process.env.PATH, VAULT_DEV_ROOT_TOKEN_ID: rootToken };
  const child = spawn(program, args, { cwd: folder, env, stdio: "ignore" });
  const exited = once(child, "exit");
  const api = apiOf(address, rootToken);
  await waitFor("the server", async () => (await api("GET", "secret/config")).status === 200);

  /** A token with the named policies, and `default`. */
  const createToken = async (policies: string[], options = {}): Promise<string> =>
    (await api("POST", "auth/token/create", { policies, ...options })).auth.client_token;

  return {
    program,
    folder,
    address,
    rootToken,
    api,
    createToken,
    /** The variables that point warden, or the server's own CLI, at it. */
    env: (token = rootToken) => ({ VAULT_ADDR: address, VAULT_TOKEN: token }),
    async tokenWith(rules: string) {
      const name = `test-${randomUUID()}`;
      await api("PUT", `sys/policies/acl/${name}`, { policy: rules });
      return createToken([name]);
    },
    /** A new KV mount, so that tests can share the server. */
    async mountKv(version = 2, mount = `kv-${randomUUID().slice(0, 8)}`) {
      await api("POST", `sys/mounts/${mount}`, {
        type: "kv",
        options: { version: String(version) },
      });
      if (version === 2)
        await waitFor(
          "the mount",
          async () => (await api("GET", `${mount}/config`)).status === 200,
        );
      return mount;
    },
    /** The entries of the server's own audit log for the requests that `work` made. */
    async audited(work: () => Promise<unknown>) {
      const name = randomUUID();
      const file = join(folder, `${name}.log`);
      await api("PUT", `sys/audit/${name}`, { type: "file", options: { file_path: file } });
      await work();
      await api("DELETE", `sys/audit/${name}`);
      const entries = readFileSync(file, "utf8")
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line));
      return entries.filter(
        ({ type, request }) => type === "response" && !request.path.startsWith("sys/audit"),
      );
    },
    async stop() {
      child.kill("SIGKILL");
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
