import { chmodSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { freePort, waitFor } from "./dev-server.js";
import { madeUp } from "./sandbox.js";
import { UNPRIVILEGED } from "./unprivileged.js";

/** A real PostgreSQL on loopback, which asks for passwords. `tls` is its certificate and key, in PEM. */
export async function startPostgres(initdb: string, tls?: { cert: string; key: string }) {
  const folder = mkdtempSync(join(tmpdir(), "warden-postgres-"));
  const program = (name: string) => join(dirname(realpathSync(initdb)), name);
  const port = await freePort();
  const password = madeUp();
  chmodSync(folder, 0o777);
  const run = (...command: string[]) => {
    const [first, ...rest] = [...UNPRIVILEGED, ...command];
    return execa(first, rest, { cwd: folder, env: { PATH: process.env.PATH }, extendEnv: false });
  };
  await run("sh", "-c", `echo ${password} > password`);
  await run(
    program("initdb"),
    "-D",
    "data",
    "-U",
    "admin",
    "-A",
    "scram-sha-256",
    "--pwfile=password",
    "--no-sync",
  );
  if (tls) {
    const files = 'umask 077; echo "$1" > data/server.crt; echo "$2" > data/server.key';
    await run(
      "sh",
      "-c",
      `${files}; echo 'ssl = on' >> data/postgresql.conf`,
      "sh",
      tls.cert,
      tls.key,
    );
  }
  const server = run(
    program("postgres"),
    "-D",
    "data",
    "-F",
    "-h",
    "127.0.0.1",
    "-p",
    String(port),
    "-k",
    "",
  );
  const exited = server.catch(() => {});
  await waitFor("PostgreSQL", () =>
    execa(program("pg_isready"), ["-h", "127.0.0.1", "-p", String(port)]),
  );
  return {
    port,
    password,
    program,
    /** Puts a line first in pg_hba.conf. It counts once the settings are reloaded. */
    addRule: (line: string) =>
      run(
        "sh",
        "-c",
        'rules=$(cat data/pg_hba.conf); printf "%s\\n" "$1" "$rules" > data/pg_hba.conf',
        "sh",
        line,
      ),
    psql: [program("psql"), "-XAt", "-w", "-h", "127.0.0.1", "-p", String(port), "-d", "postgres"],
    async stop() {
      server.kill("SIGQUIT");
      await exited;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
