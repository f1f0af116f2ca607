// One secret from a real server into `true`, beside the peers and the floors.
import { generateKeyPairSync, randomBytes } from "node:crypto";
import { readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { freePort } from "../../test/support/dev-server.js";
import { loopbackCertificate } from "../certificate.js";
import { compare, type Job, target } from "../measure.js";
import { withServer } from "../server.js";
import { type RunningSession, startSession } from "../session.js";
import { PEER_FOLDER, type Workbench } from "../workbench.js";

const FLOOR = `
const { VAULT_ADDR, VAULT_TOKEN } = process.env;
require("node:http").get(VAULT_ADDR + "/v1/secret/data/lab", { headers: { "X-Vault-Token": VAULT_TOKEN } }, (reply) => {
  let text = "";
  reply.on("data", (chunk) => (text += chunk)).on("end", () => {
    require("node:child_process").spawn("true", { env: { ...process.env, ...JSON.parse(text).data.data }, stdio: "inherit" });
  });
});`;

const VARLOCK_SCHEMA = `# @plugin(@varlock/hashicorp-vault-plugin)
# @initHcpVault(url=$VAULT_ADDR, token=$VAULT_TOKEN)
# ---
# @sensitive=false
VAULT_ADDR=
# @type=vaultToken @sensitive={allowShortValue=true} @internal
VAULT_TOKEN=
# @type=string @sensitive
API_TOKEN=vaultSecret("secret/lab")
`;

export async function run(workbench: Workbench): Promise<void> {
  const tls = await tlsListener(workbench.folder);
  await withServer(async (server) => {
    const project = workbench.project(
      { store: "openbao", lanes: [{ id: "lab", path: "lab", env: { API_TOKEN: "API_TOKEN" } }] },
      server.env(),
    );
    const { cwd, env } = project;
    const store = (value: string): string =>
      project.run(["put", "lab", "--force", "--message", "for the benchmark"], value);
    store(`demo_${randomBytes(20).toString("hex")}`);
    project.run(["policy", "apply"]);
    const bounded = {
      VAULT_TOKEN: await server.createToken(["agent-high-risk-boundary", "warden-agent"]),
    };
    const varlock = workbench.peer("varlock");
    const dotenvx = workbench.peer("dotenvx");
    symlinkSync(join(PEER_FOLDER, "node_modules"), join(cwd, "node_modules"));
    writeFileSync(join(cwd, "floor.cjs"), FLOOR);
    writeFileSync(join(cwd, ".env.schema"), VARLOCK_SCHEMA);
    writeFileSync(
      join(cwd, "dotenvx.txt"),
      `API_TOKEN="$(${server.program} kv get -field=API_TOKEN secret/lab)"\n`,
    );

    const job = (name: string, ...command: string[]): Job => ({ name, command, cwd, env });
    const access = ["access", "lab", "--exec", "--", "true"];
    const cache = join(cwd, "cache");
    const quiet = ["--no-armor", "--no-native", "--no-1password", "--no-bitwarden"];
    const core = [
      job("`vault kv get -field`", server.program, "kv", "get", "-field=API_TOKEN", "secret/lab"),
      project.agent("warden, with a token that may read", access),
      project.agent("warden, through the delivery role", access, { env: bounded }),
      job("`varlock run`", varlock, "run", "--", "true"),
    ];
    const others = [
      job(
        "`dotenvx run --redact`",
        dotenvx,
        "run",
        "-q",
        "--redact",
        ...quiet,
        "-f",
        "dotenvx.txt",
        "--",
        "true",
      ),
      project.agent("warden, with a cold cache", access, {
        env: { XDG_CACHE_HOME: cache },
        prepare: () => rmSync(cache, { recursive: true, force: true }),
      }),
      project.agent("warden, with no cache that it can write", access, {
        env: { XDG_CACHE_HOME: join(cwd, "floor.cjs") },
      }),
      job("floor: a bare HTTP read, then spawn", "node", "floor.cjs"),
      workbench.emptyScript,
    ];
    const session = await startSession(workbench, project);
    const sessionOverTls = await startSession(workbench, project, tls.env);
    const inside = (running: RunningSession): Job => ({
      ...project.agent("warden, inside a session", access),
      env: running.env,
    });
    const plain = compare("A 45-byte token into `true`", [...core, inside(session), ...others], 31);
    report(plain);
    target(
      "a delivery in a session against `vault kv get`",
      (plain[4] ?? NaN) / (plain[0] ?? NaN),
      {
        atMost: 0.45,
      },
    );

    const overTls = core.slice(0, 2).map((each) => ({ ...each, env: { ...each.env, ...tls.env } }));
    const roots = join(env.HOME ?? "", ".cache/warden/tls-roots");
    const firstContact = project.agent("warden, before it knows the server's root", access, {
      env: tls.env,
      prepare: () => rmSync(roots, { recursive: true, force: true }),
    });
    const [vault = NaN, , , held = NaN] = compare(
      "The same over TLS, trusted by the system's bundle",
      [...overTls, firstContact, inside(sessionOverTls)],
    );
    target("that in a session against `vault kv get`", held / vault, { atMost: 0.45 });
    await Promise.all([session.end(), sessionOverTls.end()]);

    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 4096 });
    store(privateKey.export({ type: "pkcs8", format: "pem" }).toString());
    report(compare("A 3 KB key into `true`", core));
  }, tls.config);
}

/** A second listener, whose certificate is one among the system's many. */
async function tlsListener(
  folder: string,
): Promise<{ config: string; env: Record<string, string> }> {
  const { key, certificate } = loopbackCertificate(folder);
  const bundle = join(folder, "bundle.pem");
  writeFileSync(bundle, [...rootCertificates, readFileSync(certificate, "utf8")].join("\n"));
  const address = `127.0.0.1:${await freePort()}`;
  return {
    config: `listener "tcp" {\naddress = "${address}"\ncluster_address = "127.0.0.1:0"\ntls_cert_file = "${certificate}"\ntls_key_file = "${key}"\n}\n`,
    env: { VAULT_ADDR: `https://${address}`, SSL_CERT_FILE: bundle },
  };
}

function report([vault = NaN, direct = NaN, role = NaN, varlock = NaN]: number[]): void {
  target("a delivery against `vault kv get`", direct / vault, { atMost: 0.52 });
  target("varlock against a delivery", varlock / direct, { atLeast: 4.4 });
  target("a delivery through the role against a direct one", role / direct, { atMost: 1.15 });
}
