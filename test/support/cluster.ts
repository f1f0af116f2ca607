import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { apiOf, freePort, waitFor } from "./dev-server.js";

/** Passes connections on to `port`, each byte `lag.ms` late. */
async function slowLink(port: number, lag: { ms: number }) {
  const link = createServer((from) => {
    const to = connect(port, "127.0.0.1");
    let sent = Promise.resolve();
    from.on("data", (chunk) => {
      const due = sleep(lag.ms);
      sent = sent.then(() => due).then(() => void to.write(chunk));
    });
    to.pipe(from);
    for (const end of [from, to])
      end.on("error", () => {}).on("close", () => (from.destroy(), to.destroy()));
  });
  await once(link.listen(0, "127.0.0.1").unref(), "listening");
  return link.address().port;
}

/**
 * Three real Raft nodes on loopback, all of them voters, with KV v2 at secret/. The first is the leader. The last hears
 * from it `lag.ms` late.
 */
export async function startCluster(program: string) {
  const folder = mkdtempSync(join(tmpdir(), "warden-cluster-"));
  const nodes = [];
  const lag = { ms: 0 };
  const stop = async () => {
    for (const node of nodes) await node.kill();
    rmSync(folder, { recursive: true, force: true });
  };
  for (const id of ["n0", "n1", "n2"]) {
    const listen = `127.0.0.1:${await freePort()}`;
    const port = await freePort();
    const cluster = `127.0.0.1:${port}`;
    mkdirSync(join(folder, id));
    const config = {
      disable_mlock: true,
      api_addr: `http://${listen}`,
      cluster_addr: `https://127.0.0.1:${id === "n2" ? await slowLink(port, lag) : port}`,
      listener: [{ tcp: { address: listen, cluster_address: cluster, tls_disable: true } }],
      storage: { raft: { path: id, node_id: id } },
    };
    writeFileSync(join(folder, `${id}.json`), JSON.stringify(config));
    const child = spawn(program, ["server", `-config=${id}.json`], {
      cwd: folder,
      env: { HOME: folder },
      stdio: "ignore",
    });
    const exited = once(child, "exit");
    nodes.push({ address: config.api_addr, kill: () => (child.kill("SIGKILL"), exited) });
  }
  try {
    const call = (node, ...request) => apiOf(node.address, "")(...request);
    for (const node of nodes) await waitFor("a node", () => call(node, "GET", "sys/seal-status"));
    const [leader, ...others] = nodes;
    const { keys, root_token: rootToken } = await call(leader, "PUT", "sys/init", {
      secret_shares: 1,
      secret_threshold: 1,
    });
    const api = apiOf(leader.address, rootToken);
    await api("PUT", "sys/unseal", { key: keys[0] });
    await waitFor("a leader", async () => (await api("GET", "sys/health")).status === 200);
    for (const node of others) {
      await call(node, "POST", "sys/storage/raft/join", { leader_api_addr: leader.address });
      await call(node, "PUT", "sys/unseal", { key: keys[0] });
    }
    await api("POST", "sys/mounts/secret", { type: "kv", options: { version: "2" } });
    const voters = async () =>
      (await api("GET", "sys/storage/raft/configuration")).data.config.servers.filter(
        ({ voter }) => voter,
      );
    await waitFor("three voters", async () => (await voters()).length === 3, 120);
    return { nodes, api, rootToken, lag, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
